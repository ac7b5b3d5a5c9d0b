"""Which stored files the database names."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import sqlalchemy as sa

from cutline.core.hooks import all_hooks
from cutline.core.store.database import Transaction
from cutline.core.store.tables.jobs import executions, objects


@dataclass(frozen=True, kw_only=True)
class NamedFile:
    """*owner* is the id of a job or an upload, and *purpose* says what the file is to it."""

    tenant: str
    owner: str
    purpose: str
    key: str


def irreplaceable_files(tx: Transaction, *, newest: int | None = None) -> Iterator[NamedFile]:
    """Jobs' results and what callers stored: all of them, or the *newest* of each sort."""
    results = sa.select(objects.c.tenant, objects.c.job_id.label("owner"), objects.c.purpose, objects.c.key)
    for row in tx.execute(results.order_by(objects.c.job_id.desc()).limit(newest)):
        yield NamedFile(**row._mapping)
    for hooks in all_hooks():
        yield from hooks.irreplaceable_files(tx, newest)


def running_executions(tx: Transaction) -> set[str]:
    return set(tx.scalars(sa.select(executions.c.id).where(executions.c.ended_at.is_(None))))
