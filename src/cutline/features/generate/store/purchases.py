"""Buying once: the daily cap, the count of submits that may have arrived, and the remote id."""

from __future__ import annotations

import uuid
from collections.abc import Collection
from datetime import datetime, timedelta

import sqlalchemy as sa

from cutline.base.errors import Conflict, QuotaExceeded
from cutline.core.jobs.record import Job
from cutline.core.jobs.states import LIVE_STATES
from cutline.core.store.database import Transaction
from cutline.core.store.tables.base import unindexed
from cutline.core.store.tables.jobs import events, jobs
from cutline.core.store.trail import lock_job, update_job
from cutline.features.generate import GENERATE
from cutline.features.generate.records import Concern, Remote
from cutline.features.generate.store.remote import audit, get_remote, lock_remote, raise_concern, save_remote
from cutline.features.generate.tables import remote_jobs

# How far a provider's clock may be from ours, when its jobs are matched to our submits by time.
CLOCK_SKEW = timedelta(seconds=30)

MAY_HAVE_BOUGHT = sa.or_(remote_jobs.c.sends > 0, remote_jobs.c.remote_id.is_not(None))


def submit_key(tx: Transaction, job: Job) -> str:
    """The same in every copy of the database, so a restored job repeats the key that it may have sent.

    It comes from the caller's own key where there is one, so it also holds for a job that the backup lacks.
    """
    key_hash = tx.scalar(sa.select(jobs.c.key_hash).where(jobs.c.id == job.id))
    name = f"{job.tenant}:{key_hash}:{job.request_hash}" if key_hash else job.id
    return str(uuid.uuid5(uuid.NAMESPACE_URL, f"cutline:{name}"))


def window(first: datetime, last: datetime, request_seconds: float) -> tuple[datetime, datetime]:
    """When, by a provider's clock, a submit sent between *first* and *last* can have arrived."""
    return first - CLOCK_SKEW, last + timedelta(seconds=request_seconds) + CLOCK_SKEW


def restored_at(tx: Transaction, job_id: str) -> datetime | None:
    """When the job was last held because its database had been restored from a backup."""
    held = (events.c.job_id == job_id, events.c.type == "job.held", events.c.reason == "restored")
    at: datetime | None = tx.scalar(
        sa.select(events.c.at).where(*held).order_by(events.c.seq.desc()).limit(1)
    )
    return at


def bought_today(tx: Transaction, tenant: str, provider: str) -> int:
    """A submit of unknown outcome counts, and one that was surely refused does not."""
    today = (
        remote_jobs.c.tenant == tenant,
        remote_jobs.c.provider == provider,
        remote_jobs.c.submitted_at >= tx.start_of_day,
    )
    return tx.execute(sa.select(sa.func.count()).where(*today, MAY_HAVE_BOUGHT)).scalar_one()


def about_to_buy(tx: Transaction, tenant: str, provider: str) -> int:
    query = sa.select(sa.func.count()).where(
        jobs.c.tenant == tenant,
        jobs.c.state.in_(LIVE_STATES),
        unindexed(jobs.c.kind) == GENERATE,
        jobs.c.spec["request"]["provider"].as_string() == provider,
        ~sa.exists().where(remote_jobs.c.job_id == jobs.c.id),
    )
    return tx.execute(query).scalar_one()


def require_allowance(tenant: str, provider: str, *, used: int, cap: int) -> None:
    if used >= cap:
        raise QuotaExceeded(
            f"Tenant {tenant} may buy {cap} clips a day from {provider} (max_jobs_per_day), and has reached "
            "that. The count starts again at midnight UTC.",
            code="purchase_cap_reached",
        )


def open_record(tx: Transaction, job: Job, remote: Remote) -> None:
    """Store the submit key and the deadline of a locked *job*, before anything is sent."""
    tx.execute(sa.insert(remote_jobs), vars(remote))
    update_job(tx, job, deadline_at=remote.submitted_at + timedelta(seconds=remote.deadline_seconds))


def begin_send(tx: Transaction, remote: Remote, *, cap: int, deduplicates: bool) -> Remote | None:
    """Count a submit as possibly arrived, and so permit it. None if it must not be sent.

    Raises:
        QuotaExceeded: It would be a purchase past the day's *cap*.
    """
    if remote.remote_id or (remote.sends and not deduplicates):
        return None
    if remote.sends:
        return save_remote(tx, remote, sends=remote.sends + 1, last_sent_at=tx.now)
    tx.serialize(f"purchase:{remote.tenant}:{remote.provider}")
    require_allowance(
        remote.tenant, remote.provider, used=bought_today(tx, remote.tenant, remote.provider), cap=cap
    )
    return save_remote(tx, remote, sends=1, submitted_at=tx.now, last_sent_at=tx.now)


def assume_sent(tx: Transaction, job: Job, *, until: datetime, actor: str) -> None:
    """Count a submit that a locked *job* may have sent at any time *until* its database was restored."""
    if not (remote := get_remote(tx, job.id)).may_have_bought:
        audit(tx, remote, "provider.purchase_in_doubt", {}, actor=actor, reason="restored")
        save_remote(tx, remote, sends=1, submitted_at=job.created_at, last_sent_at=until)


def take_back_send(tx: Transaction, sent: Remote) -> None:
    """The submit that `begin_send` permitted surely bought nothing. Needs no lease, and is safe to repeat."""
    remote = lock_remote(tx, sent.job_id)
    if (remote.sends, remote.last_sent_at) == (sent.sends, sent.last_sent_at):
        save_remote(tx, remote, sends=remote.sends - 1, cancel=remote.cancel if remote.sends > 1 else None)


def record_remote_id(
    tx: Transaction, job_id: str, remote_id: str, *, actor: str, found_by: str = "submit"
) -> Remote:
    """Needs no lease: a purchase must be recorded even by a fenced execution, or after the job ended."""
    remote = lock_remote(tx, job_id)
    detail = {"remote_id": remote_id, "found_by": found_by}
    if remote.remote_id == remote_id:
        return remote
    if remote.remote_id is not None:
        audit(tx, remote, "provider.second_purchase", detail, actor=actor)
        raise_concern(tx, remote, Concern.SECOND_PURCHASE)
        return remote
    detail_of_deadline = {"deadline_seconds": remote.deadline_seconds, "policy": remote.policy}
    event_type = "provider.attached" if found_by == "operator" else "provider.submitted"
    audit(tx, remote, event_type, detail | detail_of_deadline, actor=actor)
    changes: dict[str, object] = {"remote_id": remote_id, "fingerprint": None}
    if remote.give_up_at is not None:  # The job has ended, and the reconciler now has something to cancel.
        give_up_at = tx.now + timedelta(seconds=remote.reconcile_seconds)
        changes |= {"gave_up": False, "give_up_at": give_up_at, "next_visit_at": tx.now, "visits": 0}
    return save_remote(tx, remote, **changes)


def attach_sole_match(
    tx: Transaction, job_id: str, matches: Collection[str], unreadable: Collection[str], *, actor: str
) -> Remote:
    """Attach the one remote job in *matches* that no job holds, unless another lost submit could own it.

    One of the *unreadable* could be a match too, unless a job holds it.
    """
    lock_job(tx, job_id)
    tx.serialize("attach")
    remote = get_remote(tx, job_id)
    rivals = sa.select(remote_jobs.c.job_id).where(
        remote_jobs.c.fingerprint == remote.fingerprint,
        remote_jobs.c.job_id != job_id,
        remote_jobs.c.sends > 0,
        remote_jobs.c.last_sent_at >= remote.submitted_at - timedelta(hours=1),
    )
    # Rivals first: one that gets its id between the two reads is then seen by at least one of them.
    if not remote.submit_is_unknown or tx.scalar(rivals.limit(1)) or not_held(tx, unreadable):
        return remote
    free = not_held(tx, matches)
    return (
        record_remote_id(tx, job_id, free.pop(), actor=actor, found_by="look_up")
        if len(free) == 1
        else remote
    )


def require_attachable(tx: Transaction, remote: Remote, remote_id: str) -> None:
    if not remote.submit_is_unknown:
        known = f"its remote id is {remote.remote_id}" if remote.remote_id else "it bought nothing"
        raise Conflict(
            f"Job {remote.job_id} has no submit of unknown outcome: {known}.", code="nothing_to_attach"
        )
    if not not_held(tx, [remote_id]):
        raise Conflict(f"Another job already holds the remote id {remote_id}.", code="remote_id_held")


def attach_by_hand(tx: Transaction, job_id: str, remote_id: str, *, actor: str) -> None:
    lock_job(tx, job_id)
    tx.serialize("attach")
    if (remote := get_remote(tx, job_id)).remote_id != remote_id:
        require_attachable(tx, remote, remote_id)
        record_remote_id(tx, job_id, remote_id, actor=actor, found_by="operator")


def not_held(tx: Transaction, remote_ids: Collection[str]) -> set[str]:
    """Those that no job holds, in any tenant or provider, since two providers may be one account."""
    held = sa.select(remote_jobs.c.remote_id).where(remote_jobs.c.remote_id.in_(remote_ids))
    return set(remote_ids) - set(tx.scalars(held))
