"""A throwaway PostgreSQL cluster on loopback."""

import itertools
import os
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import psycopg

from tests.support.ports import free_port


def find_binaries():
    """The folder with `initdb`: on the path, or where Debian keeps it."""
    on_path = shutil.which("initdb")
    found = [Path(on_path).resolve()] if on_path else sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    return found[-1].parent if found else None


class Cluster:
    """*durable* keeps fsync on, as benchmarks should. One in a *folder* stays there, to be started again."""

    def __init__(self, *, durable=False, folder=None):
        self._binaries = find_binaries()
        self._is_kept = folder is not None
        self._folder = folder or Path(tempfile.mkdtemp(prefix="cutline-postgres-"))
        self._user = "postgres" if os.geteuid() == 0 else None  # The server refuses to run as root.
        self._names = (f"test_{number}" for number in itertools.count())
        self._port = free_port()
        self.log = self._folder / "server.log"
        self._folder.mkdir(parents=True, exist_ok=True)
        if self._user:
            shutil.chown(self._folder, self._user)
        if not (self._folder / "data").exists():
            self._run(
                "initdb", "--auth=trust", "--username=cutline", "--encoding=UTF8", "--locale=C", "--no-sync"
            )
        with (self._folder / "data" / "postgresql.conf").open("a") as config:
            config.write(
                f"port = {self._port}\nlisten_addresses = '127.0.0.1'\nunix_socket_directories = ''\n"
                f"fsync = {'on' if durable else 'off'}\nmax_connections = 300\n"
            )

    def __enter__(self):
        self._run("pg_ctl", "start", "--wait", "--log=server.log")
        return self

    def __exit__(self, *_):
        self._run("pg_ctl", "stop", f"--mode={'fast' if self._is_kept else 'immediate'}")
        if not self._is_kept:
            shutil.rmtree(self._folder)

    @contextmanager
    def stopped(self):
        """As in a crash: connections are cut, and afterwards the server recovers from its log."""
        self._run("pg_ctl", "stop", "--mode=immediate")
        try:
            yield
        finally:
            self.__enter__()

    def create_database(self, like=None):
        """An empty one, or a copy of the one at the URL *like*."""
        template = like.rpartition("/")[2] if like else "template1"
        name = next(self._names)
        with psycopg.connect(self.url("postgres"), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name} TEMPLATE {template}")
        return self.url(name)

    def drop_database(self, url):
        with psycopg.connect(self.url("postgres"), autocommit=True) as connection:
            connection.execute(f"DROP DATABASE {url.rpartition('/')[2]} WITH (FORCE)")

    def url(self, name):
        return f"postgresql://cutline@127.0.0.1:{self._port}/{name}"

    def _run(self, program, *arguments):
        command = [self._binaries / program, "--pgdata=data", *arguments]
        done = subprocess.run(command, cwd=self._folder, user=self._user, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
