"""Removes the media of erased jobs, once they have stopped."""

from __future__ import annotations

from cutline.backend import Backend
from cutline.blobs.keys import cache_prefix, job_prefix
from cutline.jobs.names import SYSTEM_ACTOR
from cutline.maintenance.delivery.image_purge import purge_image
from cutline.store import assets, erasure
from cutline.store.clips.search_index import scrub
from cutline.store.delivery.images import uploads_of_job
from cutline.store.jobs import get_job
from cutline.store.trail import lock_job

BATCH_SIZE = 100


def purge(backend: Backend) -> int:
    """Returns how many jobs it purged."""
    with backend.database.read() as tx:
        job_ids = erasure.ready_to_purge(tx, BATCH_SIZE)
    for job_id in job_ids:
        purge_job(backend, job_id)
    if job_ids:
        scrub(backend.database)
        backend.database.truncate_log()
    return len(job_ids)


def purge_job(backend: Backend, job_id: str) -> None:
    """Files go before the rows that name them, so an interruption only repeats work."""
    with backend.database.read() as tx:
        job = get_job(tx, job_id)
        uploads = uploads_of_job(tx, job_id)
        source_ids = {source.source_id for source in assets.recorded_sources(tx, job_id).values()}
    prefixes = [job_prefix(job.tenant, job.id), *(cache_prefix(job.tenant, source) for source in source_ids)]
    files = sum(backend.storage.delete_under(prefix) for prefix in prefixes)
    files += sum(purge_image(backend, image_id) for image_id in uploads)
    with backend.database.write() as tx:
        erasure.complete_erasure(tx, lock_job(tx, job_id), actor=SYSTEM_ACTOR, files=files)
