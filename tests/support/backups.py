"""Backing up and restoring an installation's database, with the tools that the manual names."""

import sqlite3
import subprocess
from contextlib import closing

import psycopg

from tests.support.postgres import find_binaries


def back_up(installation):
    backup = installation.folder / "backup"
    if url := installation.settings.get("database_url"):
        subprocess.run([find_binaries() / "pg_dump", "--format=custom", f"--file={backup}", url], check=True)
    else:
        _copy(installation.home / "cutline.db", backup)
    return backup


def restore(installation, backup):
    """Stop every process first. Storage is left as it is, so it holds files that the backup does not name."""
    installation.backend.database.close()
    if url := installation.settings.get("database_url"):
        with psycopg.connect(url, autocommit=True) as connection:
            connection.execute("DROP SCHEMA IF EXISTS dbos, public CASCADE; CREATE SCHEMA public")
        subprocess.run([find_binaries() / "pg_restore", "--no-owner", f"--dbname={url}", backup], check=True)
    else:
        _copy(backup, installation.home / "cutline.db")


def _copy(source, target):
    with closing(sqlite3.connect(source, timeout=60)) as old, closing(sqlite3.connect(target)) as new:
        old.backup(new)
