"""Tells a worker at once that there may be an offer, so that it need not keep asking the database."""

from __future__ import annotations

import logging
import sqlite3
import threading
from collections.abc import Callable
from contextlib import closing

import sqlalchemy as sa

CHANNEL = "cutline_offers"
SQLITE_POLL_SECONDS = 0.04
CLOSE_CHECK_SECONDS = 0.2
RECONNECT_SECONDS = 1.0

Ring = Callable[[str | None], None]
"""Gets the name of the queue, or None where that is not known."""

log = logging.getLogger(__name__)


def ring_on_commit(connection: sa.Connection, queue: str) -> None:
    if connection.dialect.name == "postgresql":
        connection.execute(sa.select(sa.func.pg_notify(CHANNEL, queue)))


def listen(url: sa.URL, ring: Ring, closed: threading.Event) -> None:
    """Returns once *closed* is set. A ring that is lost delays its job until the queue is next polled."""
    watch = _watch_sqlite if url.get_backend_name() == "sqlite" else _listen_to_postgresql
    while not closed.is_set():
        try:
            watch(url, ring, closed)
        except Exception as error:
            log.warning("queue.not_listening", extra={"cause": type(error).__name__})
            closed.wait(RECONNECT_SECONDS)


def _listen_to_postgresql(url: sa.URL, ring: Ring, closed: threading.Event) -> None:
    import psycopg

    address = url.set(drivername="postgresql").render_as_string(hide_password=False)
    # Keepalives, because a connection that only listens would never notice that its server has gone.
    with psycopg.connect(address, autocommit=True, connect_timeout=5, keepalives_idle=30) as connection:
        connection.execute(f"LISTEN {CHANNEL}")
        ring(None)
        while not closed.is_set():
            for notice in connection.notifies(timeout=CLOSE_CHECK_SECONDS):
                ring(notice.payload)


def _watch_sqlite(url: sa.URL, ring: Ring, closed: threading.Event) -> None:
    """SQLite sends no notices, but says from memory whether anyone has committed."""
    with closing(sqlite3.connect(str(url.database))) as connection:
        seen = None
        while not closed.wait(SQLITE_POLL_SECONDS):
            if (version := connection.execute("PRAGMA data_version").fetchall()) != seen:
                seen = version
                ring(None)
