"""Going from one machine to several, and restoring a backup, as the operations guide describes them."""

import shutil
import sqlite3
import subprocess
from contextlib import closing

from tests.support.installation import TINY, Installation
from tests.support.postgres import find_binaries


def make_history(installation, photos):
    with installation.client() as cutline:
        done = cutline.wait(cutline.submit(photos, title="Stoneware mug", key="mug", **TINY))
        return done, cutline.submit(photos, queue=True, **TINY)


def assert_carries_on(installation, photos, done, waiting):
    installation.start("worker", "--slots", 1)
    with installation.client() as cutline:
        assert cutline.submit(photos, title="Stoneware mug", key="mug", **TINY) == done
        assert cutline.download(done, installation.folder / "mug.mp4").stat().st_size == done.output.bytes
        assert [hit.job_id for hit in cutline.search("stoneware").items] == [done.id]
        assert cutline.wait(waiting).state == "succeeded"
    assert installation.json("audit", "verify")["jobs"] == 2


def test_a_home_moves_to_postgresql_and_s3(embedded, photos, postgres, s3_url, tmp_path):
    """Keys, videos, search and waiting jobs all come along, and a second import is refused."""
    history = make_history(embedded, photos)
    (tmp_path / "new").mkdir()

    with Installation(tmp_path / "new", database_url=postgres.create_database(), storage_url=s3_url) as moved:
        assert moved.json("import-home", embedded.home)["files"] == len(embedded.stored_keys("default"))
        assert "already in use" in moved.run("import-home", embedded.home, expect=2).stderr
        assert_carries_on(moved, photos, *history)


def test_a_backup_can_be_restored(installation, photos, tmp_path, request):
    """The database is copied while it is open, and then the files."""
    history = make_history(installation, photos)
    (tmp_path / "new" / "home").mkdir(parents=True)
    url = installation.settings["database_url"]

    if url:
        dump, binaries = tmp_path / "cutline.dump", find_binaries()
        subprocess.run([binaries / "pg_dump", "--format=custom", f"--file={dump}", url], check=True)
        url = request.getfixturevalue("postgres").create_database()
        subprocess.run([binaries / "pg_restore", "--no-owner", "--dbname", url, dump], check=True)
    else:
        old, new = (
            sqlite3.connect(home / "cutline.db") for home in (installation.home, tmp_path / "new/home")
        )
        with closing(old), closing(new):
            old.backup(new)
    shutil.copytree(installation.home / "media", tmp_path / "new/home/media")

    with Installation(tmp_path / "new", database_url=url) as restored:
        assert_carries_on(restored, photos, *history)
