"""One installation of Cutline for a test: its settings, its commands as real processes, and its backend."""

import json
import os
import subprocess
import sys
from contextlib import ExitStack, suppress
from functools import cached_property

import psutil

from cutline import Cutline
from cutline.core.access.caller import Caller
from cutline.core.backend import Backend
from cutline.core.settings import Settings
from cutline.core.store.jobs import get_job
from cutline.core.store.trail import read_events
from tests.support.waiting import wait_for

# Render options that make a video in a fraction of a second.
TINY = {"preset": "tiny", "seconds": 1}
TINY_FLAGS = ("--preset", "tiny", "--seconds", "1")


class Installation:
    """Change `settings` before first using `backend`, `client()` or a command."""

    def __init__(self, folder, **settings):
        self.folder = folder
        self.home = folder / "home"
        self.caller = Caller.local()
        self.settings = {
            "home": str(self.home),
            "fetch_allow": "127.0.0.1",
            "lease_seconds": 60,  # A busy test machine must not look like a lost worker.
            "presets": {"tiny": {"width": 180, "height": 320, "fps": 10}},
            "tagging": {"analyses": []},
            **settings,
        }
        self._cleanup = ExitStack()
        self._started = 0

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._cleanup.close()

    @cached_property
    def backend(self):
        return self.open_backend()

    def open_backend(self, **options):
        return self._cleanup.enter_context(Backend(Settings(**self.settings), **options))

    def client(self, **options):
        """The Python API, for a `with` block."""
        return Cutline(Settings(**self.settings), **options)

    def environment(self, **changes):
        """The same settings, for a process."""
        values = {name: value for name, value in (self.settings | changes).items() if value is not None}
        return os.environ | {
            f"CUTLINE_{name.upper()}": value if isinstance(value, str) else json.dumps(value)
            for name, value in values.items()
        }

    def run(self, *arguments, expect=0, **changes):
        """Run a command to its end, and check its exit code."""
        done = subprocess.run(
            _command(arguments),
            env=self.environment(**changes),
            cwd=self.folder,
            capture_output=True,
            text=True,
        )
        assert done.returncode == expect, f"exit {done.returncode}\n{done.stdout}\n{done.stderr}"
        return done

    def json(self, *arguments, expect=0, **changes):
        return json.loads(self.run(*arguments, "--json", expect=expect, **changes).stdout)

    def start(self, *arguments, **changes):
        """Start a command. Its output is in the files `process.stdout_path` and `process.stderr_path`."""
        self._started += 1
        paths = [self.folder / f"process-{self._started}.{stream}" for stream in ("out", "err")]
        with paths[0].open("w") as out, paths[1].open("w") as err:
            process = subprocess.Popen(
                _command(arguments), env=self.environment(**changes), cwd=self.folder, stdout=out, stderr=err
            )
        process.stdout_path, process.stderr_path = paths
        self._cleanup.callback(_end, process)
        return process

    def job(self, job_id):
        with self.backend.database.read() as tx:
            return get_job(tx, job_id)

    def events(self, job_id):
        with self.backend.database.read() as tx:
            return read_events(tx, job_id)

    def wait_until_ended(self, job_id):
        wait_for(lambda: self.job(job_id).state.is_terminal, f"{job_id} to end")
        return self.job(job_id)

    def stored_keys(self, prefix="default/jobs"):
        return self.backend.storage.keys(prefix)

    def scratch_folders(self):
        return list(self.home.glob("scratch/*"))


def children_of(process):
    return psutil.Process(process.pid).children(recursive=True)


def is_gone(process):
    """Whether a `psutil` process has ended; an orphan may stay a zombie where nothing reaps it."""
    with suppress(psutil.NoSuchProcess):
        return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
    return True


def _command(arguments):
    return [sys.executable, "-m", "cutline", *map(str, arguments)]


def _end(process):
    process.kill()
    process.wait()
