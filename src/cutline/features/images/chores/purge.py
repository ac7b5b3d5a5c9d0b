"""Removes the files of deleted uploads."""

from __future__ import annotations

from datetime import timedelta

from cutline.core.backend import Backend
from cutline.features.images.prefixes import cache_prefix, image_prefix
from cutline.features.images.store import upkeep

BATCH_SIZE = 50
LIVE_JOB_RECHECK = timedelta(seconds=5)

# A server that was making a variant may store it after the purge, and die before it tidies up.
LATE_WRITER_RETURNS_WITHIN = timedelta(days=1)


def purge_images(backend: Backend) -> int:
    """Returns how many images were due."""
    with backend.database.read() as tx:
        image_ids = upkeep.due_for_purge(tx, BATCH_SIZE)
    for image_id in image_ids:
        purge_image(backend, image_id)
    return len(image_ids)


def purge_image(backend: Backend, image_id: str) -> int:
    """Delete a withdrawn image's files, and count them. Its source waits for the live jobs that use it."""
    with backend.database.write() as tx:
        remains = upkeep.begin_purge(tx, image_id)
    if remains is None:
        return 0
    prefix = image_prefix(remains.tenant, remains.id)
    if remains.has_live_job:
        files = backend.storage.delete_under(prefix, keep=[remains.source_key])
        with backend.database.write() as tx:
            upkeep.postpone_purge(tx, remains, LIVE_JOB_RECHECK)
        return files
    cached = (cache_prefix(remains.tenant, source_id) for source_id in remains.source_ids)
    files = sum(map(backend.storage.delete_under, (prefix, *cached)))
    with backend.database.write() as tx:
        upkeep.complete_purge(tx, remains, look_again_in=LATE_WRITER_RETURNS_WITHIN)
    return files
