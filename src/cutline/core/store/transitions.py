"""A change of state, with everything that must commit together with it."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from cutline.core.hooks import all_hooks
from cutline.core.jobs.record import Dispatch, Job
from cutline.core.jobs.states import LEASED_STATES, State
from cutline.core.store.database import Transaction
from cutline.core.store.trail import append_event, update_job


def move(
    tx: Transaction,
    job: Job,
    to_state: State,
    *,
    actor: str,
    reason: str | None = None,
    detail: Mapping[str, Any] | None = None,
    execution_id: str | None = None,
    **columns: Any,
) -> Job:
    """Move a locked *job* to *to_state*, with its event and consequences."""
    columns["reason"] = reason
    if to_state is State.RUNNING:
        columns["execution_id"] = execution_id
    if to_state not in LEASED_STATES:
        columns.update(execution_id=None, lease_expires_at=None)
    if to_state.is_terminal:
        columns["finished_at"] = tx.now
    if job.state in LEASED_STATES and to_state not in LEASED_STATES:
        for hooks in all_hooks():
            detail = {**(detail or {}), **hooks.attempt_ended(tx, job)}
    job = append_event(
        tx,
        job,
        f"job.{to_state}",
        actor=actor,
        to_state=to_state,
        reason=reason,
        detail=detail,
        execution_id=execution_id,
        columns=columns,
    )
    for hooks in all_hooks() if to_state.is_terminal else ():
        job = hooks.job_ended(tx, job) or job
    if job.waits_for_a_worker:
        return offer(tx, job)
    return job


def offer(tx: Transaction, job: Job, *, after: float = 0) -> Job:
    """Offer a locked, queued *job* to the workers when it is ready, and no sooner than *after* seconds."""
    if tx.enqueue is None:
        return update_job(tx, job, dispatch=Dispatch.PENDING)
    job = update_job(tx, job, dispatch=Dispatch.QUEUE, offers=job.offers + 1)
    tx.enqueue(tx.connection, job, max(after, (job.ready_at - tx.now).total_seconds()))
    return job
