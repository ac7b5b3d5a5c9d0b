"""Erasing a job's text and media, while its trail stays."""

from __future__ import annotations

from collections.abc import Collection

import sqlalchemy as sa

from cutline.base.parts import in_parts
from cutline.core.hooks import all_hooks
from cutline.core.jobs.names import new_id
from cutline.core.jobs.record import Job
from cutline.core.jobs.states import TERMINAL_STATES, State
from cutline.core.store import intents
from cutline.core.store.database import Condition, Moment, Transaction
from cutline.core.store.preserving import require_unpreserved
from cutline.core.store.tables.base import unindexed
from cutline.core.store.tables.jobs import executions, jobs, objects
from cutline.core.store.trail import append_event, lock_job, update_job
from cutline.features.erasure.tables import pending_erasures as pending
from cutline.features.images.store.images import uploads_of, withdraw_images, withdraw_tenant_images
from cutline.features.images.tables.assets import assets, job_sources, manifests
from cutline.features.images.tables.images import images, job_images

IDS_PER_READ = 500
SCRUB = "the database to be cleared of old copies"

# A withdrawn upload keeps its hash for as long as it has a file.
_UPLOAD_REMAINS = (
    job_images.c.job_id == pending.c.job_id,
    job_images.c.image_id == images.c.id,
    images.c.name.is_(None),
    images.c.sha256.is_not(None),
)
_UPLOAD_IN_USE = sa.exists().where(*_UPLOAD_REMAINS)
# A tag job has a copy of the video in its working folder.
_TAGGING_STOPS = sa.exists().where(
    jobs.c.tenant == pending.c.tenant, jobs.c.state == State.CANCEL_REQUESTED, jobs.c.reason == "clip_removed"
)
_AWAITS_PURGE = sa.and_(jobs.c.purged_at.is_(None), jobs.c.erased_at.is_not(None))
_TEXT_COLUMNS = dict.fromkeys(
    ("spec", "warnings", "reference", "metadata", "cancel_note", "error_message", "webhook_url")
)


def request_erasure(tx: Transaction, job: Job, *, actor: str, erase_shared: bool = False) -> Job:
    """Cancel a locked *job* if it is live, and drop its text. Its media go when it has stopped.

    A repeat changes nothing, unless it takes uploads that were kept before.

    Raises:
        Conflict: A legal hold keeps it, or an upload that would go with it.
    """
    require_unpreserved(tx, id=job.id)
    uploads, shared = uploads_of(tx, id=job.id)
    if erase_shared:
        uploads, shared = uploads + [upload.id for upload in shared], []
    if job.erased_at and not uploads:
        return job
    if not job.state.is_terminal:
        job = intents.cancel(tx, job, actor=actor, reason="erased")
    withdraw_images(tx, uploads)
    _delete_text(tx, job)
    detail = {"uploads": len(uploads), "uploads_kept": len(shared)}
    columns = {**_TEXT_COLUMNS, "erased_at": job.erased_at or tx.now, "purged_at": None}
    return append_event(tx, job, "erasure.requested", actor=actor, detail=detail, columns=columns)


def record_purge(tx: Transaction, job: Job, *, files: int) -> None:
    """Record that a locked job's media are gone, and drop whatever text its last execution wrote."""
    if tx.scalar(sa.select(jobs.c.purged_at).where(jobs.c.id == job.id)):
        return
    used = sa.select(job_sources.c.source_id).where(job_sources.c.job_id == job.id)
    tx.execute(sa.delete(assets).where(assets.c.tenant == job.tenant, assets.c.source_id.in_(used)))
    for table in (job_sources, objects, pending):
        tx.execute(sa.delete(table).where(table.c.job_id == job.id))
    _delete_text(tx, job)
    update_job(tx, job, purged_at=tx.now, **_TEXT_COLUMNS)
    await_scrub(tx, job.tenant, job_id=job.id, files=files)


def await_scrub(tx: Transaction, tenant: str, *, job_id: str | None = None, files: int = 0) -> None:
    row = {"id": new_id("erasure"), "tenant": tenant, "job_id": job_id, "files": files, "scrubbed": False}
    tx.execute(sa.insert(pending), row)


def ready_to_complete(tx: Transaction) -> dict[str, bool]:
    """The pending erasures of which no file is left, each with whether it has been scrubbed."""
    query = sa.select(pending.c.id, pending.c.scrubbed).where(~_UPLOAD_IN_USE, ~_TAGGING_STOPS)
    return {row.id: row.scrubbed for row in tx.execute(query)}


def awaited_uploads(tx: Transaction, tenant: str) -> list[str]:
    return list(
        tx.scalars(sa.select(images.c.id).distinct().where(pending.c.tenant == tenant, *_UPLOAD_REMAINS))
    )


def mark_scrubbed(tx: Transaction, erasure_ids: Collection[str]) -> None:
    tx.execute(sa.update(pending).where(pending.c.id.in_(erasure_ids)).values(scrubbed=True))


def complete_erasure(tx: Transaction, erasure_id: str, *, actor: str) -> None:
    this = pending.c.id == erasure_id
    job_id = tx.scalar(sa.select(pending.c.job_id).where(this))
    job = lock_job(tx, job_id) if job_id else None
    files = tx.scalar(sa.delete(pending).where(this).returning(pending.c.files))
    asked_again = job and not tx.scalar(sa.select(jobs.c.purged_at).where(jobs.c.id == job_id))
    if job and files is not None and not asked_again:
        append_event(tx, job, "erasure.completed", actor=actor, detail={"files": files})


def other_tries(tx: Transaction, tenant: str, **which: str) -> list[str]:
    """The jobs that are not erased, and that `retry_of` links to those with these column values."""
    links = sa.select(*jobs.c["id", "retry_of", "erased_at"]).where(unindexed(jobs.c.tenant) == tenant)
    found = tx.execute(links.filter_by(**which)).all()
    seen: set[str] = set()
    remaining = set()
    while found:
        remaining |= {row.id for row in found if not row.erased_at}
        new = list({job_id for row in found for job_id in (row.id, row.retry_of) if job_id} - seen)
        seen.update(new)
        found = [
            row
            for some in in_parts(new, IDS_PER_READ)
            for column in jobs.c["id", "retry_of"]
            for row in tx.execute(links.where(column.in_(some)))
        ]
    return sorted(remaining)


def unfinished(tx: Transaction, tenant: str, **which: str) -> str | None:
    """What the erasure of a tenant's jobs with these column values waits for; None once it is complete."""
    chosen = sa.select(jobs.c.id).filter_by(tenant=tenant, **which).correlate(None)
    ours = sa.or_(
        pending.c.job_id.in_(chosen), sa.and_(pending.c.job_id.is_(None), pending.c.tenant == tenant)
    )
    waits = {
        "running jobs to stop": chosen.where(_AWAITS_PURGE),
        "other jobs that use its uploads to end": sa.select(pending).where(ours, _UPLOAD_IN_USE),
        "the tagging of its video to stop": sa.select(pending).where(ours, _TAGGING_STOPS),
        SCRUB: sa.select(pending).where(ours),
    }
    return next((cause for cause, query in waits.items() if tx.execute(query.limit(1)).first()), None)


def job_ids(tx: Transaction, **which: str) -> list[str]:
    return list(tx.scalars(sa.select(jobs.c.id).filter_by(**which).order_by(jobs.c.id)))


def execution_ids(tx: Transaction, job_id: str) -> list[str]:
    return list(tx.scalars(sa.select(executions.c.id).where(executions.c.job_id == job_id)))


def is_kept(tx: Transaction, tenant: str, job_id: str) -> bool:
    """Whether the tenant has such a job, and it is not erased."""
    return bool(tx.scalar(sa.select(jobs.c.id).filter_by(id=job_id, tenant=tenant, erased_at=None)))


def ready_to_purge(tx: Transaction, limit: int) -> list[str]:
    """Jobs that were erased and have stopped, but still have media."""
    stopped = unindexed(jobs.c.state).in_(TERMINAL_STATES)
    return list(tx.scalars(sa.select(jobs.c.id).where(_AWAITS_PURGE, stopped).limit(limit)))


def not_yet_erased(tx: Transaction, tenant: str, *, after: str, limit: int) -> list[str]:
    query = sa.select(jobs.c.id).where(jobs.c.tenant == tenant, jobs.c.id > after, jobs.c.erased_at.is_(None))
    return list(tx.scalars(query.order_by(jobs.c.id).limit(limit)))


def erase_tenant_records(tx: Transaction, tenant: str) -> None:
    """Drop what a tenant has outside its jobs."""
    require_unpreserved(tx, tenant=tenant)
    withdraw_tenant_images(tx, tenant)
    tx.execute(sa.delete(assets).where(assets.c.tenant == tenant))
    for hooks in all_hooks():
        hooks.tenant_erased(tx, tenant)
    await_scrub(tx, tenant)


def signs_of_work(soon: Moment) -> list[Condition]:
    return [sa.exists().where(_AWAITS_PURGE), sa.select(pending.c.id).exists()]


def keeps_job(tx: Transaction) -> list[Condition]:
    return [_AWAITS_PURGE, sa.exists().where(pending.c.job_id == jobs.c.id)]


def _delete_text(tx: Transaction, job: Job) -> None:
    tx.execute(sa.delete(manifests).where(manifests.c.job_id == job.id))
    for hooks in all_hooks():
        hooks.job_erased(tx, job)
