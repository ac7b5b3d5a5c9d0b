"""Reading whole trails, for verifying and exporting them."""

from __future__ import annotations

from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass

import sqlalchemy as sa
from pydantic import ValidationError

from cutline.jobs.events import Event
from cutline.jobs.states import State
from cutline.store.database import Transaction
from cutline.store.tables.jobs import events, jobs


@dataclass(frozen=True, kw_only=True)
class Trail:
    """A job's *events*, beside what its record says of them. One that cannot be read is left out."""

    job_id: str
    tenant: str
    state: State
    count: int
    last_hash: str
    events: list[Event]


def read_trails(tx: Transaction, tenant: str | None, *, after: str, limit: int) -> list[Trail]:
    """The trails of the next jobs in the order of their ids, each consistent with its record."""
    if tx.is_postgresql:
        tx.execute(sa.text("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ"))
    query = sa.select(jobs.c.id, jobs.c.tenant, jobs.c.state, jobs.c.event_count, jobs.c.event_hash)
    if tenant is not None:
        query = query.where(jobs.c.tenant == tenant)
    heads = tx.execute(query.where(jobs.c.id > after).order_by(jobs.c.id).limit(limit)).all()
    found: dict[str, list[Event]] = defaultdict(list)
    of_these = sa.select(events).where(events.c.job_id.in_([head.id for head in heads]))
    for row in tx.execute(of_these.order_by(events.c.job_id, events.c.seq)):
        with suppress(ValidationError):
            found[row.job_id].append(Event(**row._mapping))
    return [
        Trail(
            job_id=head.id,
            tenant=head.tenant,
            state=State(head.state),
            count=head.event_count,
            last_hash=head.event_hash,
            events=found[head.id],
        )
        for head in heads
    ]


def stored_hash(tx: Transaction, job_id: str, seq: int) -> str | None:
    found: str | None = tx.scalar(
        sa.select(events.c.hash).where(events.c.job_id == job_id, events.c.seq == seq)
    )
    return found


def jobs_with_orphaned_events(tx: Transaction, tenant: str | None) -> list[str]:
    """Retention takes a job's events with it, so these jobs were removed some other way."""
    query = sa.select(events.c.job_id).distinct().where(~sa.exists().where(jobs.c.id == events.c.job_id))
    return list(tx.scalars(query if tenant is None else query.where(events.c.tenant == tenant)))
