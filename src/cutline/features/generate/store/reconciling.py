"""A remote record when its job ends, and what the reconciler then does to it. No job's state changes."""

from __future__ import annotations

from collections.abc import Collection
from datetime import timedelta
from typing import Any

import sqlalchemy as sa

from cutline.core.jobs.budget import OUTPUT_BYTE_BUDGET
from cutline.core.jobs.names import POLICY_ACTOR
from cutline.core.jobs.record import Job, KeptObject
from cutline.core.jobs.states import State
from cutline.core.store import objects
from cutline.core.store.database import Condition, Moment, Transaction
from cutline.core.store.tables.jobs import jobs
from cutline.core.store.trail import lock_job, update_job
from cutline.features.generate.records import Cancel, Kept, Late, Remote
from cutline.features.generate.store.remote import audit, find_remote, get_remote, lock_remote, save_remote
from cutline.features.generate.tables import remote_jobs
from cutline.providers.protocol import RemoteState

LONGEST_BACKOFF_SECONDS = 300
LONGEST_RETRY_AFTER_SECONDS = 900
# No visit is ever put off this long, so one that seems to be was planned before the clock was set back.
IMPLAUSIBLE_WAIT = timedelta(seconds=LONGEST_RETRY_AFTER_SECONDS + 60)
UNATTENDED_AFTER = timedelta(minutes=1)
# Until then, a process that can reach the provider may come back and make the last visit.
UNATTENDED_FOR_GOOD = timedelta(days=30)

_NEXT = remote_jobs.c.next_visit_at


def attempt_detail(tx: Transaction, job: Job) -> dict[str, Any]:
    """The provider's side of an attempt, for the event that ends it."""
    remote = find_remote(tx, job.id)
    return {"provider": {"name": remote.provider, **figures(remote)}} if remote else {}


def figures(remote: Remote) -> dict[str, Any]:
    names = (
        "state",
        "polls",
        "waited_seconds",
        "queue_seconds",
        "generation_seconds",
        "bytes",
        "cost",
        "cost_unit",
    )
    return {name: getattr(remote, name) for name in names}


def job_ended(tx: Transaction, job: Job) -> Job:
    """Audit a timeout, store the one cancel intent, and hand what is unresolved to the reconciler."""
    if (remote := find_remote(tx, job.id)) is None:
        return job
    changes: dict[str, Any] = {"give_up_at": tx.now + timedelta(seconds=remote.reconcile_seconds)}
    if job.deadline_at is None:  # Its clock stood still.
        left = timedelta(seconds=remote.deadline_seconds - remote.waited_seconds)
        job = update_job(tx, job, deadline_at=tx.now + left)
    if job.state is State.TIMED_OUT:
        changes["diagnostic_due"] = True
        job = audit(
            tx, remote, "video_job_timeout", _timeout(tx, job, remote), actor=POLICY_ACTOR, reason=job.reason
        )
    if remote.may_be_working:
        cancel = Cancel.PENDING if remote.can_cancel else Cancel.UNSUPPORTED
        key = f"cancel-{remote.submit_key}"
        changes |= {"cancel": cancel, "cancel_key": key, "cancel_requested_at": tx.now}
        job = audit(tx, remote, "provider.cancel_requested", {"cancel": cancel, "cancel_key": key})
    elif remote.state is RemoteState.SUCCEEDED and job.state is not State.SUCCEEDED and remote.late is None:
        # It is paid for, so it is kept. Only an operator may fetch one that the budget has no room for.
        too_large = job.reason == OUTPUT_BYTE_BUDGET and remote.bytes is None
        changes["late"] = Late.LOST if too_large else Late.PENDING
    save_remote(tx, remote, **changes)
    return job


def _timeout(tx: Transaction, job: Job, remote: Remote) -> dict[str, Any]:
    assert job.deadline_at is not None
    # The deadline follows the monotonic clock, so this holds across a jump of the wall clock.
    elapsed = remote.deadline_seconds - (job.deadline_at - tx.now).total_seconds()
    return {
        "deadline_seconds": remote.deadline_seconds,
        "deadline_at": job.deadline_at.isoformat(),
        "policy": remote.policy,
        "last_state": remote.state,
        "polls": remote.polls,
        "duration_seconds": round(max(elapsed, remote.waited_seconds), 3),
    }


def due(tx: Transaction, providers: Collection[str], *, downloads: bool, limit: int) -> list[str]:
    """The jobs to visit for a late result's download, or for anything else; the longest waiting first."""
    is_download = sa.func.coalesce(remote_jobs.c.late, "") == Late.PENDING
    query = sa.select(remote_jobs.c.job_id).where(
        sa.or_(tx.now >= _NEXT, tx.now + IMPLAUSIBLE_WAIT < _NEXT),
        remote_jobs.c.provider.in_(providers),
        is_download if downloads else ~is_download,
    )
    return list(tx.scalars(query.order_by(_NEXT).limit(limit)))


def unattended(tx: Transaction, reachable: Collection[str], limit: int) -> list[str]:
    """Jobs that are long due, and whose provider's settings or key this process lacks too."""
    needs_alert = sa.and_(remote_jobs.c.visits == 0, remote_jobs.c.concern.is_(None))
    query = sa.select(remote_jobs.c.job_id).where(
        tx.now - UNATTENDED_AFTER > _NEXT,
        remote_jobs.c.provider.not_in(reachable),
        sa.or_(needs_alert, remote_jobs.c.give_up_at <= tx.now - UNATTENDED_FOR_GOOD),
    )
    return list(tx.scalars(query.limit(limit)))


def note_unattended(tx: Transaction, job_id: str) -> None:
    """A visit that nobody can make counts as one that learned nothing, so that it still raises its alert."""
    remote = lock_remote(tx, job_id)
    if remote.give_up_at and remote.give_up_at <= tx.now - UNATTENDED_FOR_GOOD:
        end_visit(tx, remote, cadence=0)
    else:
        save_remote(tx, remote, visits=remote.visits + 1)


def claim_visit(tx: Transaction, job_id: str, *, seconds: float) -> Remote | None:
    """Keep other processes off a due record for *seconds*. None if it is not due."""
    remote = lock_remote(tx, job_id)
    if remote.next_visit_at is None or tx.now < remote.next_visit_at <= tx.now + IMPLAUSIBLE_WAIT:
        return None
    return save_remote(tx, remote, next_visit_at=tx.now + timedelta(seconds=seconds))


def end_visit(tx: Transaction, claimed: Remote, *, cadence: float, retry_after: float = 0) -> None:
    """Plan the next visit, a quarter of the time since the job ended away, or give up."""
    remote = lock_remote(tx, claimed.job_id)
    if remote.next_visit_at is None or remote.give_up_at is None:
        return
    if remote.late is Late.PENDING and claimed.late is not Late.PENDING:  # Its URL is already expiring.
        save_remote(tx, remote, next_visit_at=tx.now)
    elif tx.now >= remote.give_up_at:
        if not remote.is_settled:
            audit(tx, remote, "provider.gave_up", {"state": remote.state, "cancel": remote.cancel})
        save_remote(tx, remote, gave_up=True)
    else:
        left = (remote.give_up_at - tx.now).total_seconds()
        backoff = min(max(cadence, (remote.reconcile_seconds - left) / 4), LONGEST_BACKOFF_SECONDS)
        wait = min(max(backoff, min(retry_after, LONGEST_RETRY_AFTER_SECONDS)), left)
        save_remote(tx, remote, visits=remote.visits + 1, next_visit_at=tx.now + timedelta(seconds=wait))


def before_destructive_cancel(tx: Transaction, job_id: str) -> bool:
    """Whether to send it. The risk is recorded first: the job may finish just before it arrives."""
    remote = lock_remote(tx, job_id)
    if remote.may_be_working:
        save_remote(tx, remote, result_may_be_destroyed=True)
    return remote.may_be_working


def cancel_was_sent(tx: Transaction, job_id: str, *, actor: str) -> Remote:
    """Only the first is an event."""
    remote = lock_remote(tx, job_id)
    if remote.cancel is Cancel.PENDING:
        detail = {"cancel_key": remote.cancel_key, "result_may_be_destroyed": remote.result_may_be_destroyed}
        audit(tx, remote, "provider.cancel_sent", detail, actor=actor)
        remote = save_remote(tx, remote, cancel=Cancel.SENT, cancel_sent_at=tx.now)
    return save_remote(tx, remote, cancels_sent=remote.cancels_sent + 1)


def cancel_is_unsupported(tx: Transaction, job_id: str) -> Remote:
    remote = lock_remote(tx, job_id)
    return save_remote(tx, remote, cancel=Cancel.UNSUPPORTED) if remote.may_be_working else remote


def observe(tx: Transaction, job_id: str, state: RemoteState, *, actor: str, **facts: Any) -> Remote:
    """Record what the provider said after the job ended. Its first terminal state stands."""
    remote = lock_remote(tx, job_id)
    if not remote.may_be_working:
        return remote
    if not state.is_terminal:
        return save_remote(tx, remote, state=state)
    cancel = remote.cancel
    if state is RemoteState.CANCELLED and cancel is not Cancel.UNSUPPORTED:
        cancel = Cancel.CONFIRMED
    elif cancel is Cancel.PENDING:
        # A deleting cancel whose sender died before noting it; or else the work ended before one went out.
        cancel = Cancel.SENT if state is RemoteState.GONE and remote.result_may_be_destroyed else None
    late = Late.PENDING if state is RemoteState.SUCCEEDED else None
    remote = save_remote(tx, remote, state=state, cancel=cancel, late=late, visits=0, **facts)
    audit(tx, remote, "provider.settled", {**figures(remote), "cancel": cancel}, actor=actor)
    return remote


def keep_late_result(tx: Transaction, job_id: str, kept: KeptObject, *, actor: str, **facts: Any) -> bool:
    """False if the job was erased meanwhile, and the object must go."""
    job, remote = lock_job(tx, job_id), get_remote(tx, job_id)
    if job.erased_at:
        return False
    if remote.late is not Late.KEPT:
        objects.keep(tx, job, kept)
        remote = save_remote(tx, remote, late=Late.KEPT, bytes=kept.bytes, **facts)
        audit(tx, remote, "provider.late_result", figures(remote), actor=actor)
    return True


def lose_late_result(tx: Transaction, job_id: str, *, cause: str, actor: str) -> None:
    if (remote := lock_remote(tx, job_id)).late is Late.PENDING:
        audit(tx, remote, "provider.late_result_lost", {}, actor=actor, reason=cause)
        save_remote(tx, remote, late=None if cause == "erased" else Late.LOST)


def keep_diagnostic(tx: Transaction, job_id: str, kept: KeptObject) -> bool:
    """False if the job was erased, and the object must go."""
    job = lock_job(tx, job_id)
    if not job.erased_at:
        objects.keep(tx, job, kept)
    save_remote(tx, get_remote(tx, job_id), diagnostic_due=False)
    return not job.erased_at


def signs_of_work(soon: Moment) -> list[Condition]:
    return [sa.exists().where(soon >= _NEXT)]


def keeps_job(tx: Transaction) -> list[Condition]:
    """For the reconciler, towards today's cap on purchases, or while it keeps a late result."""
    still_counts = sa.or_(_NEXT.is_not(None), remote_jobs.c.submitted_at >= tx.start_of_day)
    return [
        sa.exists().where(remote_jobs.c.job_id == jobs.c.id, still_counts),
        objects.keeps(Kept.LATE_RESULT),
    ]
