"""The migrations, against the schema that the code expects."""

from concurrent.futures import ThreadPoolExecutor

import pytest
import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory

from cutline.base.errors import Conflict
from cutline.core.migrations.migrate import MIGRATIONS, latest_revision
from cutline.core.store.transfer import all_tables


def test_migrations_build_the_declared_schema(backend):
    """Apart from the full-text index, which each database does in its own way."""
    options = {"include_name": lambda name, *_: "_fts" not in (name or "")}
    metadata = all_tables()[0].metadata
    with backend.database.read() as tx:
        assert compare_metadata(MigrationContext.configure(tx.connection, opts=options), metadata) == []


def test_revisions_form_one_line_in_the_order_of_their_files():
    """Start-up relies on the file names to know that there is nothing to do."""
    revisions = [script.revision for script in ScriptDirectory(str(MIGRATIONS)).walk_revisions()]

    assert revisions == [f"{number:04}" for number in range(int(latest_revision()), 0, -1)]


def test_many_processes_may_open_a_new_database_at_once(installation):
    """One migrates, and the others wait for it."""
    with ThreadPoolExecutor(3) as threads:
        listings = list(threads.map(lambda _: installation.json("jobs", "list")["items"], range(3)))

    assert listings == [[], [], []]


def test_a_newer_database_is_left_alone(embedded):
    """An older Cutline says so instead of misreading it."""
    with embedded.backend.database.write() as tx:
        tx.execute(sa.text("UPDATE alembic_version SET version_num = '9999'"))

    with pytest.raises(Conflict, match="Upgrade Cutline"):
        embedded.open_backend()
