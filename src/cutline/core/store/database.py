"""Connections and transactions, the same on SQLite and PostgreSQL."""

from __future__ import annotations

import sqlite3
import threading
import time
import zlib
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext, suppress
from datetime import UTC, datetime
from functools import cached_property
from importlib import import_module
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import sqlalchemy as sa

from cutline.base.errors import CutlineError, InvalidInput, Unavailable
from cutline.core.jobs.record import Job

BUSY_TIMEOUT_SECONDS = 30
CHECKPOINT_SECONDS = 0.25
POOL_SIZE = 8
POOL_OVERFLOW = 12

Condition = sa.ColumnElement[bool]
Moment = sa.ColumnElement[datetime]
Clock = Callable[[sa.Connection], datetime]
Enqueue = Callable[[sa.Connection, Job, float], None]
"""Adds a job's offer, after a delay in seconds, to the connection's transaction."""


class DatabaseUnavailable(Unavailable):
    """The transaction did not get an answer. If that was at its commit, it may have committed."""

    code = "database_unavailable"


def database_clock(connection: sa.Connection) -> datetime:
    if connection.dialect.name == "sqlite":
        return datetime.now(UTC)  # SQLite runs in this process, on this clock.
    now: datetime = connection.scalar(sa.select(sa.func.clock_timestamp()))
    return now.astimezone(UTC)


class Transaction:
    """What the store's queries run in."""

    def __init__(self, connection: sa.Connection, clock: Clock, enqueue: Enqueue | None) -> None:
        self.connection = connection
        self.execute = connection.execute
        self.scalar = connection.scalar
        self.scalars = connection.scalars
        self.enqueue = enqueue
        self._clock = clock

    @property
    def is_postgresql(self) -> bool:
        return self.connection.dialect.name == "postgresql"

    @cached_property
    def now(self) -> datetime:
        """The database's time, as first asked for in this transaction."""
        return self._clock(self.connection)

    @property
    def start_of_day(self) -> datetime:
        """Midnight in UTC, from which daily ceilings count."""
        return self.now.replace(hour=0, minute=0, second=0, microsecond=0)

    def upsert(self, table: sa.Table) -> Any:
        """An INSERT with `on_conflict_do_nothing` and `on_conflict_do_update`."""
        return import_module(f"sqlalchemy.dialects.{self.connection.dialect.name}").insert(table)

    def serialize(self, name: str) -> None:
        """Wait for other write transactions that gave this *name*. On SQLite, all writers take turns."""
        if self.is_postgresql:
            self.execute(sa.select(sa.func.pg_advisory_xact_lock(zlib.crc32(name.encode()))))


class Database:
    """Never open a write transaction inside another: on SQLite it would wait for itself."""

    def __init__(self, url: str | Path, *, lease_seconds: float, clock: Clock = database_clock) -> None:
        self.url = _driver_url(url)
        self.lease_seconds = lease_seconds
        self.enqueue: Enqueue | None = None
        self._clock = clock
        self._is_sqlite = self.url.get_backend_name() == "sqlite"
        self.engine = _sqlite(self.url) if self._is_sqlite else _postgresql(self.url, lease_seconds)
        # SQLite's own busy handler sleeps and retries; threads of one process hand over at once.
        self._writer: AbstractContextManager[object] = threading.Lock() if self._is_sqlite else nullcontext()

    @property
    def file(self) -> Path | None:
        return Path(str(self.url.database)).absolute() if self._is_sqlite else None

    @property
    def name(self) -> str:
        """Which database this is, for messages. A URL's query, like its user, may hold a password."""
        if self.file:
            return str(self.file)
        place = {
            key: value
            for key, value in self.url.query.items()
            if key in ("host", "port", "dbname", "service")
        }
        return unquote(str(self.url.set(drivername="postgresql", query=place)))

    def read(self) -> AbstractContextManager[Transaction]:
        """A transaction that takes no locks."""
        return self._transaction("BEGIN")

    @contextmanager
    def write(self) -> Iterator[Transaction]:
        """A transaction that commits unless its block raises."""
        with self._writer, self._transaction("BEGIN IMMEDIATE") as tx:
            yield tx

    def truncate_log(self) -> bool:
        """Empty SQLite's write-ahead log. False if a reader is still using it; writers wait meanwhile."""
        if not self._is_sqlite:
            return True
        (is_busy, _, _) = self._outside_transaction("PRAGMA wal_checkpoint(TRUNCATE)", CHECKPOINT_SECONDS)
        return not is_busy

    def rewrite_file(self) -> None:
        """Build SQLite's file anew from its rows."""
        self._outside_transaction("VACUUM", BUSY_TIMEOUT_SECONDS)

    def _outside_transaction(self, statement: str, timeout: float) -> Any:
        try:
            with (
                self._writer,
                closing(sqlite3.connect(str(self.url.database), timeout=timeout)) as connection,
            ):
                return connection.execute(statement).fetchone()
        except sqlite3.OperationalError as error:
            raise DatabaseUnavailable(f"The database is not available: {error}") from error

    def close(self) -> None:
        self.engine.dispose()

    @contextmanager
    def _transaction(self, sqlite_begin: str) -> Iterator[Transaction]:
        try:
            with self.engine.begin() as connection:
                if self._is_sqlite:
                    connection.exec_driver_sql(sqlite_begin)
                yield Transaction(connection, self._clock, self.enqueue)
        except sa.exc.TimeoutError as error:
            raise DatabaseUnavailable("The database is busy: no connection became free.") from error
        except sa.exc.DBAPIError as error:
            if getattr(error.orig, "sqlite_errorname", None) in ("SQLITE_NOTADB", "SQLITE_CORRUPT"):
                message = f"{Path(str(self.url.database)).name} is damaged, or not a database: {error.orig}."
                raise CutlineError(message, code="database_damaged") from error
            if not (error.connection_invalidated or isinstance(error, sa.exc.OperationalError)):
                raise
            cause = str(error.orig).partition("\n")[0]
            raise DatabaseUnavailable(f"The database is not available: {cause}") from error


def _driver_url(url: str | Path) -> sa.URL:
    if isinstance(url, Path):
        return sa.URL.create("sqlite", database=str(url))
    with suppress(ValueError, sa.exc.ArgumentError):  # Their messages may quote the password.
        parsed = sa.make_url(url)
        if parsed.drivername in ("postgresql", "postgres", "postgresql+psycopg"):
            return parsed.set(drivername="postgresql+psycopg")
        if (
            parsed.drivername == "sqlite"
            and not parsed.host
            and parsed.database not in (None, "", ":memory:")
        ):
            return parsed
    raise InvalidInput(
        "The database URL must be like postgresql://user@host:5432/name or sqlite:////path/file."
    )


def _sqlite(url: sa.URL) -> sa.Engine:
    engine = sa.create_engine(
        url,
        connect_args={"timeout": BUSY_TIMEOUT_SECONDS, "isolation_level": None},
        pool_size=POOL_SIZE,
        max_overflow=POOL_OVERFLOW,
        hide_parameters=True,
    )

    @sa.event.listens_for(engine, "connect")
    def configure(connection: sqlite3.Connection, record: object) -> None:
        _use_wal(connection)
        connection.execute("PRAGMA foreign_keys = ON")
        connection.execute("PRAGMA secure_delete = ON")  # Erased text must not linger in free pages.

    return engine


def _use_wal(connection: sqlite3.Connection) -> None:
    # The switch ignores the busy timeout, and two processes may open a new file at once.
    give_up = time.monotonic() + BUSY_TIMEOUT_SECONDS
    while True:
        try:
            connection.execute("PRAGMA journal_mode = WAL")
            return
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or time.monotonic() > give_up:
                raise
            time.sleep(0.01)


def _postgresql(url: sa.URL, lease_seconds: float) -> sa.Engine:
    engine = sa.create_engine(
        url,
        connect_args={"connect_timeout": 5, "tcp_user_timeout": BUSY_TIMEOUT_SECONDS * 1000},
        pool_size=POOL_SIZE,
        max_overflow=POOL_OVERFLOW,
        pool_pre_ping=True,
        hide_parameters=True,
    )

    @sa.event.listens_for(engine, "connect")
    def configure(connection: Any, record: object) -> None:
        # A frozen worker must not keep its jobs' rows locked against their rescue.
        connection.execute(f"SET idle_in_transaction_session_timeout = {int(max(lease_seconds, 5) * 1000)}")
        connection.commit()

    return engine
