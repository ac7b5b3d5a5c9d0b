"""Holding the work of a restored database, which knows nothing of what happened after its backup."""

from __future__ import annotations

import sqlalchemy as sa

from cutline.core.jobs.kinds import Kind
from cutline.core.jobs.record import Dispatch, Job
from cutline.core.jobs.states import LEASED_STATES, State
from cutline.core.store import intents
from cutline.core.store.database import Transaction
from cutline.core.store.leases import end_after_restore
from cutline.core.store.tables.jobs import jobs
from cutline.core.store.trail import append_event, update_job
from cutline.core.store.transitions import deliver
from cutline.features.batches.records import BatchState
from cutline.features.batches.tables import batches
from cutline.features.console.tables import sessions

RESTORED = "restored"


def unfinished_jobs(tx: Transaction) -> list[str]:
    live = jobs.c.state.in_([State.QUEUED, *LEASED_STATES])
    return list(tx.scalars(sa.select(jobs.c.id).where(live).order_by(jobs.c.id)))


def held_jobs(tx: Transaction, tenant: str | None, kind: Kind) -> list[str]:
    """Those outside batches, which release their own."""
    held = (jobs.c.state == State.QUEUED, jobs.c.dispatch == Dispatch.HELD, jobs.c.batch_id.is_(None))
    query = sa.select(jobs.c.id).where(*held, jobs.c.kind == kind).order_by(jobs.c.id)
    return list(tx.scalars(query if tenant is None else query.where(jobs.c.tenant == tenant)))


def unfinished_batches(tx: Transaction) -> list[str]:
    live = batches.c.state.in_([BatchState.RUNNING, BatchState.PAUSED])
    return list(tx.scalars(sa.select(batches.c.id).where(live).order_by(batches.c.id)))


def hold(tx: Transaction, job: Job, *, actor: str) -> Job:
    """Keep a locked *job* from running. One that had been asked to stop is cancelled now."""
    if job.state.is_terminal:
        return job
    job = append_event(tx, intents.hold(tx, job), "job.held", actor=actor, reason=RESTORED)
    return end_after_restore(tx, job, actor=actor) if job.state in LEASED_STATES else job


def resume(tx: Transaction, job: Job, dispatch: Dispatch, *, actor: str) -> Job:
    """Let a locked, held *job* run."""
    job = update_job(tx, job, dispatch=dispatch, ready_at=tx.now)
    job = append_event(tx, job, "job.resumed", actor=actor)
    return deliver(tx, job) if job.waits_for_a_worker else job


def end_sessions(tx: Transaction) -> None:
    """Somebody may have signed out since the backup."""
    tx.execute(sa.delete(sessions))
