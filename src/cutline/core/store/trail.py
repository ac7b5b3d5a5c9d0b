"""The steps of every change to a job: lock it, change it, and append to its trail."""

from __future__ import annotations

import json
from collections.abc import Mapping
from typing import Any

import sqlalchemy as sa

from cutline.base.errors import CutlineError, NotFound
from cutline.core.jobs.events import MAX_DETAIL_BYTES, Event
from cutline.core.jobs.record import Job
from cutline.core.jobs.states import State, is_legal
from cutline.core.store.database import Transaction
from cutline.core.store.jobs import to_job
from cutline.core.store.tables.jobs import events, jobs

_LOCK = sa.select(jobs).where(jobs.c.id == sa.bindparam("job")).with_for_update(key_share=True)
_UPDATE = (
    sa.update(jobs)
    .where(
        jobs.c.id == sa.bindparam("job"),
        jobs.c.state == sa.bindparam("expected_state"),
        sa.func.coalesce(jobs.c.execution_id, "") == sa.bindparam("expected_execution"),
        jobs.c.event_count == sa.bindparam("expected_events"),
    )
    .returning(jobs)
)


def lock_job(tx: Transaction, job_id: str) -> Job:
    """The job as it is now, and as it stays until *tx* ends."""
    row = tx.execute(_LOCK, {"job": job_id}).one_or_none()
    if row is None:
        raise NotFound(f"There is no job {job_id}.")
    return to_job(row)


def update_job(tx: Transaction, job: Job, **columns: Any) -> Job:
    """Set *columns*, on condition that *job* is current; use the record that this returns from here on."""
    expected = {
        "job": job.id,
        "expected_state": job.state,
        "expected_execution": job.execution_id or "",
        "expected_events": job.event_count,
    }
    return to_job(tx.execute(_UPDATE, columns | expected).one())


def append_event(
    tx: Transaction,
    job: Job,
    event_type: str,
    *,
    actor: str,
    to_state: State | None = None,
    reason: str | None = None,
    detail: Mapping[str, Any] | None = None,
    execution_id: str | None = None,
    columns: Mapping[str, Any] | None = None,
) -> Job:
    """Chain an event onto a locked *job*'s trail, and set *columns* in the same write.

    Only `transitions.move` passes *to_state*.
    """
    if not job.event_count:  # So that the chain vouches for whose job it is, and where it came from.
        origin = {"tenant": job.tenant, "retry_of": job.retry_of, "batch_id": job.batch_id}
        detail = {**(detail or {}), **origin}
    encoded = json.dumps(detail or {}, allow_nan=False)
    if len(encoded) > MAX_DETAIL_BYTES:
        raise ValueError(f"The detail of {event_type} is over {MAX_DETAIL_BYTES} bytes.")
    from_state = job.state if to_state and job.event_count else None
    if to_state and not is_legal(from_state, to_state):
        raise ValueError(f"A job cannot move from {from_state} to {to_state}.")
    event = Event(
        job_id=job.id,
        seq=job.event_count + 1,
        at=tx.now,
        type=event_type,
        execution_id=execution_id or job.execution_id,
        from_state=from_state,
        to_state=to_state,
        actor=actor,
        reason=reason,
        detail=json.loads(encoded),
        hash="",
    )
    head = event.hash_after(job.event_hash)
    tx.execute(sa.insert(events), {**event.model_dump(), "tenant": job.tenant, "hash": head})
    changes = {
        **(columns or {}),
        "state": to_state or job.state,
        "event_count": event.seq,
        "event_hash": head,
    }
    return update_job(tx, job, **changes)


def count_events(tx: Transaction, job_id: str, event_type: str, **equal: str) -> int:
    query = sa.select(sa.func.count()).where(events.c.job_id == job_id, events.c.type == event_type)
    return tx.execute(query.where(*(events.c[name] == value for name, value in equal.items()))).scalar_one()


def read_events(tx: Transaction, job_id: str, *, after: int = 0) -> list[Event]:
    query = sa.select(events).where(events.c.job_id == job_id, events.c.seq > after).order_by(events.c.seq)
    try:
        return [Event(**row._mapping) for row in tx.execute(query)]
    except (ValueError, TypeError, RecursionError, sa.exc.DataError) as error:
        message = f"The trail of job {job_id} has a malformed event. `cutline audit verify` names it."
        raise CutlineError(message, code="trail_damaged") from error
