"""Carries erasures through: first the media, then the database's own copies of the text, then the event."""

from __future__ import annotations

import shutil
from contextlib import suppress

from cutline.base.parts import in_parts
from cutline.core.backend import Backend
from cutline.core.hooks import all_hooks
from cutline.core.jobs.names import SYSTEM_ACTOR
from cutline.core.storage.prefixes import job_prefix
from cutline.core.store.jobs import get_job
from cutline.core.store.trail import lock_job
from cutline.features.erasure.store import erasures, residue
from cutline.features.images.chores.purge import purge_image
from cutline.features.images.prefixes import cache_prefix
from cutline.features.images.store import assets
from cutline.features.images.store.images import uploads_of_job

BATCH_SIZE = 100


def purge(backend: Backend) -> int:
    """Returns how many jobs' media it removed."""
    if (purged := purge_jobs(backend)) < BATCH_SIZE:  # One scrub will do for a whole backlog.
        with suppress(residue.Obstructed):
            complete_erasures(backend)
    return purged


def purge_jobs(backend: Backend) -> int:
    with backend.database.read() as tx:
        job_ids = erasures.ready_to_purge(tx, BATCH_SIZE)
    for job_id in job_ids:
        _purge_job(backend, job_id)
    return len(job_ids)


def complete_erasures(backend: Backend) -> None:
    """Raises `Obstructed` where old copies cannot be cleared yet; the erasures then stay pending."""
    database = backend.database
    with database.read() as tx:
        ready = erasures.ready_to_complete(tx)
    if not ready:
        return
    parts = list(in_parts(ready, BATCH_SIZE))
    if not all(ready.values()):
        residue.scrub(database)
        with database.write() as tx:
            tx.serialize("erasures")
            for part in parts:
                erasures.mark_scrubbed(tx, part)
    residue.empty_log(database)
    for part in parts:
        with database.write() as tx:
            tx.serialize("erasures")
            for erasure_id in part:
                erasures.complete_erasure(tx, erasure_id, actor=SYSTEM_ACTOR)


def _purge_job(backend: Backend, job_id: str) -> None:
    """Files go before the rows that name them, so an interruption only repeats work."""
    with backend.database.read() as tx:
        job = get_job(tx, job_id)
        uploads = uploads_of_job(tx, job_id)
        source_ids = {source.source_id for source in assets.recorded_sources(tx, job_id).values()}
        execution_ids = erasures.execution_ids(tx, job_id)
    prefixes = [job_prefix(job.tenant, job.id), *(cache_prefix(job.tenant, source) for source in source_ids)]
    files = sum(backend.storage.delete_under(prefix) for prefix in prefixes)
    files += sum(purge_image(backend, image_id) for image_id in uploads)
    files += sum(hooks.purge_job(backend, job) for hooks in all_hooks())
    for execution_id in execution_ids:  # A killed process leaves its working folder.
        shutil.rmtree(backend.scratch_root / execution_id, ignore_errors=True)
    with backend.database.write() as tx:
        if (current := lock_job(tx, job_id)).event_count == job.event_count or not uploads:
            erasures.record_purge(tx, current, files=files)  # Else more uploads may have been withdrawn.
