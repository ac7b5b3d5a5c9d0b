"""Storing links, and finding the jobs that they may serve."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime

import sqlalchemy as sa

from cutline.base.errors import NotFound
from cutline.core.jobs.names import SYSTEM_ACTOR
from cutline.core.jobs.record import Job, Purpose
from cutline.core.jobs.retries import is_plain_retry
from cutline.core.store.database import Condition, Transaction
from cutline.core.store.jobs import get_jobs, to_job
from cutline.core.store.tables.base import newest_first, unindexed
from cutline.core.store.tables.jobs import jobs, objects
from cutline.core.store.trail import append_event, lock_job
from cutline.core.store.visibility import fit_for_public, standing
from cutline.features.batches.store.claims import has_sources
from cutline.features.batches.tables import listings
from cutline.features.links import references
from cutline.features.links.records import Link
from cutline.features.links.tables import links

JOBS_LOOKED_BACK = 100


@dataclass(frozen=True, kw_only=True)
class Video:
    """What a link needs to know of a job. *standing* is what a review has decided."""

    job_id: str
    reference: str | None
    is_batched: bool
    has_sources: bool
    sha256: str | None
    expires_at: datetime | None
    is_stored: bool
    is_fit: bool
    standing: str | None


def videos(tx: Transaction, job_ids: Collection[str]) -> dict[str, Video]:
    is_kept = sa.exists().where(
        objects.c.job_id == jobs.c.id, unindexed(objects.c.purpose) == Purpose.VIDEO.value
    )
    query = sa.select(
        jobs.c.id.label("job_id"),
        *jobs.c["reference", "expires_at"],
        jobs.c.batch_id.is_not(None).label("is_batched"),
        has_sources(jobs.c.id).label("has_sources"),
        jobs.c.output["sha256"].as_string().label("sha256"),
        (jobs.c.erased_at.is_(None) & is_kept).label("is_stored"),
        fit_for_public(jobs.c.id).label("is_fit"),
        standing(jobs.c.id).label("standing"),
    )
    return {row.job_id: Video(**row._mapping) for row in tx.execute(query.where(jobs.c.id.in_(job_ids)))}


def namesakes(tx: Transaction, job: Job) -> list[Job]:
    """The latest single jobs with the reference of *job*, newest first."""
    query = sa.select(jobs).where(
        jobs.c.reference == job.reference,
        unindexed(jobs.c.tenant) == job.tenant,
        unindexed(jobs.c.batch_id).is_(None),
    )
    return [to_job(row) for row in tx.execute(query.order_by(jobs.c.id.desc()).limit(JOBS_LOOKED_BACK))]


def get_link(tx: Transaction, link_id: str, *, tenant: str | None) -> Link:
    found = _links(tx, links.c.id == link_id)
    if not found or tenant not in (None, found[0].tenant):
        raise NotFound(f"There is no link {link_id}.")
    return found[0]


def by_secret(tx: Transaction, secret: str) -> Link | None:
    return next(iter(_links(tx, links.c.secret == secret)), None)


def following(tx: Transaction, subjects: Collection[str]) -> list[Link]:
    """Those that are not revoked, oldest first."""
    return _links(tx, links.c.subject.in_(subjects), links.c.revoked_at.is_(None))


def list_links(
    tx: Transaction, tenant: str | None, *of: Condition, before: str | None, limit: int
) -> list[Link]:
    return [Link(**row._mapping) for row in tx.execute(newest_first(links, tenant, before, limit).where(*of))]


def of_job(job_id: str, subject: str | None, preset: str | None) -> Condition:
    """The job's plain links, and those that follow its *subject*."""
    follows = (links.c.subject == subject) & (links.c.preset == preset) if subject else sa.false()
    return (links.c.job_id == job_id) | follows


def count_of_job(tx: Transaction, job_id: str) -> int:
    return tx.execute(sa.select(sa.func.count()).where(links.c.job_id == job_id)).scalar_one()


def add(tx: Transaction, link: Link, job: Job) -> None:
    """*job* is locked."""
    tx.execute(sa.insert(links), vars(link))
    expires_at = link.expires_at and link.expires_at.isoformat()
    detail = {"link_id": link.id, "follow": bool(link.subject), "expires_at": expires_at}
    append_event(tx, job, "link.created", actor=link.created_by, detail=detail)


def revoke(tx: Transaction, link: Link, *, actor: str) -> None:
    """A repeat changes nothing. Once retention has taken the job's trail, only the link says who did it."""
    job = lock_job(tx, link.job_id) if videos(tx, [link.job_id]) else None
    if _change(tx, link, links.c.revoked_at.is_(None), revoked_at=tx.now, revoked_by=actor) and job:
        append_event(tx, job, "link.revoked", actor=actor, detail={"link_id": link.id})


def move(tx: Transaction, link: Link, job_id: str) -> None:
    """Record that *link* has begun to serve another job's video."""
    job = lock_job(tx, job_id)
    if _change(tx, link, links.c.job_id == link.job_id, job_id=job_id, moved_at=tx.now):
        append_event(tx, job, "link.moved", actor=SYSTEM_ACTOR, detail={"link_id": link.id})


def hear_of(tx: Transaction, job: Job) -> None:
    """Each link keeps its latest request, so that erasing a newer job cannot bring back an older price."""
    tx.serialize(f"links:{(subject := references.subject_of(job))}")
    for link in following(tx, [subject]):
        stated = get_jobs(tx, [link.stated_by or ""]).get(link.stated_by or "")
        heard = references.after(link, stated, job, is_repeat=is_repeat(tx, job))
        latest = max(heard.stated_by or "", link.stated_by or "")  # Requests may commit out of order.
        _change(tx, link, stated_by=latest or None, repriced=heard.repriced)


def is_repeat(tx: Transaction, job: Job) -> bool:
    """Whether *job* only tries an earlier request again, which may since have been erased or pruned."""
    if not job.retry_of:
        return False
    sources = [one["location"] for one in (job.spec or {}).get("sources", ()) if one["kind"] == "job"]
    known = get_jobs(tx, [job.retry_of, *sources[:1]])
    if (earlier := known.pop(job.retry_of, None)) and earlier.spec:
        return references.say_the_same(earlier, job)
    # A finish is not asked for: it is made together with its purchase.
    return is_plain_retry(next((one for one in known.values() if one.created_at == job.created_at), job))


def end_all(tx: Transaction, tenant: str) -> None:
    """Nothing that the tenant makes later reaches them."""
    ours = sa.update(links).where(links.c.tenant == tenant)
    tx.execute(ours.where(links.c.revoked_at.is_(None)).values(revoked_at=tx.now, revoked_by=SYSTEM_ACTOR))
    tx.execute(ours.values(subject=None, preset=None, stated_by=None))


def set_suspended(tx: Transaction, tenant: str | None, suspended: bool) -> int:
    """For the links that are not revoked. Returns how many changed."""
    update = sa.update(links).where(links.c.revoked_at.is_(None), links.c.suspended != suspended)
    ours = update if tenant is None else update.where(links.c.tenant == tenant)
    return tx.execute(ours.values(suspended=suspended)).rowcount


def count_suspended(tx: Transaction) -> int:
    query = sa.select(sa.func.count()).where(links.c.suspended, links.c.revoked_at.is_(None))
    return tx.execute(query).scalar_one()


def forget_old(tx: Transaction, before: datetime, limit: int) -> int:
    """Delete links whose job is forgotten, unless they still follow something that is known."""
    has_job = sa.exists().where(jobs.c.id == links.c.job_id)
    is_known = sa.exists().where(listings.c.listing_key == links.c.subject) | sa.exists().where(
        jobs.c.id == links.c.stated_by
    )
    is_live = links.c.revoked_at.is_(None) & (links.c.expires_at.is_(None) | (links.c.expires_at > tx.now))
    old = sa.select(links.c.id).where(links.c.created_at <= before, ~has_job, ~(is_known & is_live))
    return tx.execute(sa.delete(links).where(links.c.id.in_(list(tx.scalars(old.limit(limit)))))).rowcount


def _change(tx: Transaction, link: Link, *conditions: Condition, **columns: object) -> bool:
    return bool(
        tx.execute(sa.update(links).where(links.c.id == link.id, *conditions).values(columns)).rowcount
    )


def _links(tx: Transaction, *conditions: Condition) -> list[Link]:
    rows = tx.execute(sa.select(links).where(*conditions).order_by(links.c.id))
    return [Link(**row._mapping) for row in rows]
