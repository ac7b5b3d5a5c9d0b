"""Clears the copies of deleted text that a database keeps for itself."""

from __future__ import annotations

import sqlalchemy as sa

from cutline.base.errors import Unavailable
from cutline.core.hooks import all_hooks
from cutline.core.store.database import Database, Transaction
from cutline.core.store.inventory import running_executions
from cutline.core.store.transfer import all_tables

# Rewriting a larger file could hold up the renewal of leases for too long.
REWRITE_AT_ONCE_BYTES = 200_000_000
LOCK_SECONDS = 3

# Large tables that hold none of a user's text. Every other table is assumed to.
_WITHOUT_TEXT = {"events", "executions", "objects", "job_sources", "assets", "tallies", "timings", "webhooks"}

_SAMPLED = sa.text(
    "SELECT c.oid, c.relname, pg_has_role(c.relowner, 'USAGE') AS is_ours FROM pg_class c"
    " WHERE c.relname = ANY(:names) AND c.relkind = 'r' AND pg_table_is_visible(c.oid) AND EXISTS"
    " (SELECT 1 FROM pg_stats s WHERE s.tablename = c.relname AND s.schemaname = ANY(current_schemas(false)))"
)
_TEXT_COLUMNS_IF_EMPTY = sa.text(
    "SELECT a.attname, format_type(a.atttypid, a.atttypmod) AS type"
    " FROM pg_attribute a JOIN pg_class c ON c.oid = a.attrelid WHERE c.oid = :oid AND c.reltuples <= 0"
    " AND format_type(a.atttypid, NULL) IN ('text', 'json', 'tsvector') AND a.attname <> 'tenant'"
    " AND NOT EXISTS (SELECT 1 FROM pg_constraint k"
    "  WHERE k.conrelid = c.oid AND k.contype IN ('p', 'f') AND a.attnum = ANY(k.conkey))"
    " AND NOT EXISTS (SELECT 1 FROM pg_depend d"
    "  WHERE d.classid = CAST('pg_trigger' AS regclass) AND d.refobjid = c.oid AND d.refobjsubid = a.attnum)"
)


class Obstructed(Unavailable):
    """The message says what has to end or change first."""


def scrub(database: Database) -> None:
    """Call `empty_log` afterwards. It costs the same for one erasure as for many."""
    if database.url.get_backend_name() == "postgresql":
        _resample(database)
        return
    empty_log(database)  # Or each try would add a copy of the whole file to a log that cannot be emptied.
    with database.read() as tx:
        size = tx.scalar(sa.text("SELECT page_count * page_size FROM pragma_page_count, pragma_page_size"))
        if size > REWRITE_AT_ONCE_BYTES and running_executions(tx):
            raise Obstructed("a moment when no job is running, to rewrite the large database file")
    for hooks in all_hooks():
        hooks.scrub(database)
    with database.write() as tx:
        if tx.scalar(sa.text("SELECT 1 FROM sqlite_master WHERE name = 'sqlite_stat4'")):
            tx.execute(sa.text("DELETE FROM sqlite_stat4"))  # Samples of indexes, if someone ran ANALYZE.
    # `secure_delete` is not enough: when rows move between pages, old copies stay in the pages' unused space.
    database.rewrite_file()


def empty_log(database: Database) -> None:
    if not database.truncate_log():
        raise Obstructed("another program to finish reading the database, whose log holds old pages")


def _resample(database: Database) -> None:
    """The planner's statistics quote values of columns and expressions until they are gathered again."""
    names = [table.name for table in all_tables() if table.name not in _WITHOUT_TEXT]
    names += [name for hooks in all_hooks() for name in hooks.text_indexes]
    with database.read() as tx:
        sampled = tx.execute(_SAMPLED, {"names": names}).all()
    for table in sampled:
        if not table.is_ours:  # ANALYZE would only warn.
            raise Obstructed(f"a process whose database user owns the table {table.relname}, to analyze it")
        try:
            with database.write() as tx:
                _resample_table(tx, table.oid, table.relname)
        except sa.exc.NotSupportedError as error:
            raise Obstructed(
                f"a new row in the empty table {table.relname}: a view on it keeps its statistics in place"
            ) from error


def _resample_table(tx: Transaction, oid: int, name: str) -> None:
    quote = tx.connection.dialect.identifier_preparer.quote
    tx.execute(sa.text(f"SET LOCAL lock_timeout = '{LOCK_SECONDS}s'"))
    tx.execute(sa.text(f"ANALYZE {quote(name)}"))
    # ANALYZE leaves an empty table's statistics as they were. Giving a column its own type drops them, with
    # those of the indexes and extended statistics that use it, and needs no superuser.
    columns = tx.execute(_TEXT_COLUMNS_IF_EMPTY, {"oid": oid})
    if changes := ", ".join(f"ALTER {quote(column.attname)} TYPE {column.type}" for column in columns):
        tx.execute(sa.text(f"ALTER TABLE {quote(name)} {changes}"))
