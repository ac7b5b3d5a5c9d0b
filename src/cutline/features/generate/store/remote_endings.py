"""What commits together with the end of a generate job, or of one of its attempts."""

from __future__ import annotations

from datetime import timedelta
from typing import Any

from cutline.core.jobs.budget import OUTPUT_BYTE_BUDGET
from cutline.core.jobs.names import POLICY_ACTOR
from cutline.core.jobs.record import Job
from cutline.core.jobs.states import State
from cutline.core.store.database import Transaction
from cutline.core.store.trail import update_job
from cutline.features.generate.records import Cancel, Late, Remote
from cutline.features.generate.store.remote import audit, find_remote, save_remote
from cutline.providers.protocol import RemoteState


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
