"""Erasing a job's text and media, while its trail stays."""

from __future__ import annotations

import sqlalchemy as sa

from cutline.jobs.record import Job
from cutline.jobs.states import TERMINAL_STATES
from cutline.store import intents
from cutline.store.batching.batch_items import erase_text_of_job
from cutline.store.clips.library import remove_entry
from cutline.store.database import Transaction
from cutline.store.delivery.images import uploads_of_job, withdraw_images, withdraw_tenant_images
from cutline.store.tables.assets import assets, job_sources, manifests
from cutline.store.tables.base import unindexed
from cutline.store.tables.jobs import jobs, objects
from cutline.store.tables.library import library
from cutline.store.trail import append_event, update_job

_TEXT_COLUMNS = dict.fromkeys(
    ("spec", "warnings", "reference", "cancel_note", "error_message", "webhook_url")
)


def request_erasure(tx: Transaction, job: Job, *, actor: str) -> Job:
    """Cancel a locked *job* if it is live, and drop its text. Its media go when it has stopped."""
    if job.erased_at:
        return job
    if not job.state.is_terminal:
        job = intents.cancel(tx, job, actor=actor, reason="erased")
    withdraw_images(tx, uploads_of_job(tx, job.id))
    _delete_text(tx, job)
    return append_event(
        tx, job, "erasure.requested", actor=actor, columns={**_TEXT_COLUMNS, "erased_at": tx.now}
    )


def complete_erasure(tx: Transaction, job: Job, *, actor: str, files: int) -> None:
    """Record that a locked job's media are gone, and drop whatever text its last execution wrote."""
    if tx.scalar(sa.select(jobs.c.purged_at).where(jobs.c.id == job.id)):
        return
    used = sa.select(job_sources.c.source_id).where(job_sources.c.job_id == job.id)
    tx.execute(sa.delete(assets).where(assets.c.tenant == job.tenant, assets.c.source_id.in_(used)))
    for table in (job_sources, objects):
        tx.execute(sa.delete(table).where(table.c.job_id == job.id))
    _delete_text(tx, job)
    job = update_job(tx, job, purged_at=tx.now, **_TEXT_COLUMNS)
    append_event(tx, job, "erasure.completed", actor=actor, detail={"files": files})


def ready_to_purge(tx: Transaction, limit: int) -> list[str]:
    """Jobs that were erased and have stopped, but still have media."""
    waiting = (jobs.c.purged_at.is_(None), jobs.c.erased_at.is_not(None))
    stopped = unindexed(jobs.c.state).in_(TERMINAL_STATES)
    return list(tx.scalars(sa.select(jobs.c.id).where(*waiting, stopped).limit(limit)))


def not_yet_erased(tx: Transaction, tenant: str, *, after: str, limit: int) -> list[str]:
    query = sa.select(jobs.c.id).where(jobs.c.tenant == tenant, jobs.c.id > after, jobs.c.erased_at.is_(None))
    return list(tx.scalars(query.order_by(jobs.c.id).limit(limit)))


def erase_tenant_records(tx: Transaction, tenant: str) -> None:
    """Drop what a tenant has outside its jobs."""
    withdraw_tenant_images(tx, tenant)
    for table in (assets, library):
        tx.execute(sa.delete(table).where(table.c.tenant == tenant))


def _delete_text(tx: Transaction, job: Job) -> None:
    if job.batch_id:
        erase_text_of_job(tx, job.id)
    tx.execute(sa.delete(manifests).where(manifests.c.job_id == job.id))
    remove_entry(tx, job.id)
