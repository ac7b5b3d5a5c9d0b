"""Reading and recording decisions. Each commits with its event and its webhook."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping
from typing import Any

import sqlalchemy as sa

from cutline.core.access.caller import Caller, Role
from cutline.core.jobs.names import SYSTEM_ACTOR
from cutline.core.jobs.record import Job
from cutline.core.settings import Settings
from cutline.core.store import alerts, remembered
from cutline.core.store.database import Transaction
from cutline.core.store.jobs import get_jobs
from cutline.core.store.trail import append_event, read_events
from cutline.features.lineage.tables import lineage
from cutline.features.review.records import (
    FORBIDDEN_PHRASE,
    HOLD_PLACED,
    HOLD_RELEASED,
    REVIEW_EVENTS,
    SOURCE_TAKEN_BACK,
    Decision,
    Review,
    ReviewState,
)
from cutline.features.review.settings import REVIEW
from cutline.features.review.tables import makers, notes, reviews
from cutline.features.webhooks.store import announce_decision


def needs_approval(tx: Transaction, settings: Settings, tenant: str) -> bool:
    """Whether the settings of this process, or of any other, list *tenant*."""
    elsewhere = (row.value for row in remembered.read_all(tx) if row.name == "review.tenants")
    return any(tenant in listed for listed in (REVIEW.of(settings).tenants, *elsewhere))


def hides_work(tx: Transaction, settings: Settings, caller: Caller, tenant: str) -> bool:
    return not caller.has(Role.OPERATOR) and needs_approval(tx, settings, tenant)


def find_reviews(tx: Transaction, job_ids: Collection[str]) -> dict[str, Review]:
    rows = tx.execute(sa.select(reviews).where(reviews.c.job_id.in_(job_ids)))
    return {row.job_id: Review(by=row.actor, **row._mapping) for row in rows}


def find_review(tx: Transaction, job_id: str) -> Review | None:
    return find_reviews(tx, [job_id]).get(job_id)


def makers_of(tx: Transaction, job: Job) -> list[str]:
    """They are fixed with the video's first review state, since earlier jobs may be erased later."""
    stored = tx.scalars(sa.select(makers.c.actor).where(makers.c.job_id == job.id))
    return sorted(set(stored) or set(_makers(tx, job)))


def _makers(tx: Transaction, job: Job) -> Iterator[str]:
    """Whoever asked for this job, for a try whose request it repeats, or for a source not approved."""
    yield job.created_by
    sources = sa.select(lineage.c.source_id).where(lineage.c.job_id == job.id)
    unapproved = (reviews.c.job_id.in_(sources), reviews.c.state != ReviewState.APPROVED)
    yield from tx.scalars(
        sa.select(makers.c.actor).where(makers.c.job_id == reviews.c.job_id, *unapproved)
    ).all()
    earlier: Job | None = job
    while earlier and earlier.retry_of:
        earlier = get_jobs(tx, [earlier.retry_of]).get(earlier.retry_of)
        if earlier and earlier.spec in (job.spec, None):
            yield earlier.created_by


def is_own(tx: Transaction, settings: Settings, job: Job, actor: str) -> bool:
    """Whether *actor* must leave the approval to another.

    An unlisted tenant may be one person, who can then let a video stand whose source was taken back.
    """
    if actor not in makers_of(tx, job):
        return False
    review = find_review(tx, job.id)
    return not (review and review.reason == SOURCE_TAKEN_BACK) or needs_approval(tx, settings, job.tenant)


def states_of_sources(tx: Transaction, job_id: str) -> list[str]:
    sources = sa.select(lineage.c.source_id).where(lineage.c.job_id == job_id)
    return list(tx.scalars(sa.select(reviews.c.state).where(reviews.c.job_id.in_(sources))))


def await_approval(tx: Transaction, job: Job, sha256: str, *, reason: str | None = None) -> Job:
    """Make the video of a locked *job* pending."""
    _set_state(tx, job, state=ReviewState.PENDING, sha256=sha256, actor=None, reason=reason)
    if reason == SOURCE_TAKEN_BACK:  # That source's makers must not judge it either.
        _add_makers(tx, job, set(_makers(tx, job)))
    event = ReviewState.PENDING.event
    return append_event(tx, job, event, actor=SYSTEM_ACTOR, reason=reason, detail={"sha256": sha256})


def reopen(tx: Transaction, job: Job, reason: str) -> Job:
    """The same for a video that may be on show, so webhooks tell of it."""
    assert job.output is not None
    job = await_approval(tx, job, job.output.sha256, reason=reason)
    announce_decision(tx, job)
    return job


def decide(
    tx: Transaction,
    job: Job,
    state: ReviewState,
    *,
    actor: str,
    reason: str | None = None,
    note: str | None = None,
    detail: Mapping[str, Any] | None = None,
) -> Job:
    """Record a decision on the video of a locked *job*."""
    assert job.output is not None
    detail = {"sha256": job.output.sha256, **(detail or {})}
    kept = {name: detail[name] for name in ("sha256", "rules_version") if name in detail}
    _set_state(tx, job, state=state, actor=actor, reason=reason, **kept)
    return record(tx, job, state.event, actor=actor, reason=reason, note=note, detail=detail)


def _set_state(tx: Transaction, job: Job, **values: Any) -> None:
    insert = tx.upsert(reviews).values(job_id=job.id, tenant=job.tenant, **values, at=tx.now)
    tx.execute(insert.on_conflict_do_update(index_elements=["job_id"], set_={**values, "at": tx.now}))
    alerts.clear_alert(tx, tenant=job.tenant, kind=FORBIDDEN_PHRASE, subject=job.id)
    _add_makers(tx, job, makers_of(tx, job))


def _add_makers(tx: Transaction, job: Job, actors: Collection[str]) -> None:
    rows = [{"job_id": job.id, "tenant": job.tenant, "actor": actor} for actor in actors]
    tx.execute(tx.upsert(makers).values(rows).on_conflict_do_nothing())


def record(
    tx: Transaction,
    job: Job,
    event_type: str,
    *,
    actor: str,
    reason: str | None,
    note: str | None,
    detail: Mapping[str, Any] | None = None,
) -> Job:
    """The event, note and webhook of any decision on a locked *job*."""
    job = append_event(tx, job, event_type, actor=actor, reason=reason, detail=detail)
    if note:
        tx.execute(sa.insert(notes).values(job_id=job.id, seq=job.event_count, tenant=job.tenant, note=note))
    announce_decision(tx, job)
    return job


def decisions(tx: Transaction, job_id: str, *, with_holds: bool) -> list[Decision]:
    types = {*REVIEW_EVENTS, *((HOLD_PLACED, HOLD_RELEASED) if with_holds else ())}
    written = {row.seq: row.note for row in tx.execute(sa.select(notes).where(notes.c.job_id == job_id))}
    return [
        Decision(by=event.actor, note=written.get(event.seq), **vars(event))
        for event in read_events(tx, job_id)
        if event.type in types
    ]


def forget_notes(tx: Transaction, job: Job) -> None:
    tx.execute(sa.delete(notes).where(notes.c.job_id == job.id))


def rules_version_of(tx: Transaction, job_id: str) -> int | None:
    """That of the rules under which the job's video was approved."""
    version: int | None = tx.scalar(sa.select(reviews.c.rules_version).where(reviews.c.job_id == job_id))
    return version
