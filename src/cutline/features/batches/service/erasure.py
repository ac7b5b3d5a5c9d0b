"""Erasing batches. Their counts and history stay."""

from __future__ import annotations

from pydantic import ConfigDict

from cutline.base.parts import in_parts
from cutline.core.access.caller import Caller, Role
from cutline.core.backend import Backend
from cutline.core.service.jobs import Cancellation
from cutline.core.store.trail import lock_job
from cutline.features.batches.service.control import cancel_batch
from cutline.features.batches.service.results import get_batch
from cutline.features.batches.service.views import BatchView
from cutline.features.batches.store import batches, items
from cutline.features.batches.store.ledger import Ledger
from cutline.features.erasure.service.completing import Erasure, SharedUploads, finish, require_choice
from cutline.features.erasure.store import erasures
from cutline.features.promo.service.brand_files import purge_recordings
from cutline.features.promo.store.brand_files import withdraw_recording

ITEMS_PER_TRANSACTION = 1000
JOBS_PER_TRANSACTION = 20


class ErasedBatch(BatchView):
    model_config = ConfigDict(title="ErasedBatch")

    erasure: Erasure


def erase_batch(
    backend: Backend, caller: Caller, batch_id: str, shared_uploads: SharedUploads | None = None
) -> ErasedBatch:
    """Cancel it if it is live, and erase its text and every job that it made. Safe to repeat.

    Raises:
        Conflict: Its jobs have shared uploads, and *shared_uploads* does not say what becomes of them.
    """
    caller.require(Role.ADMIN)
    with backend.database.write() as tx:
        batch = batches.get_batch(tx, batch_id, tenant=caller.scope)
        kept = require_choice(tx, shared_uploads or ("keep" if batch.erased_at else None), batch_id=batch.id)
    _erase_text(backend, caller, batch_id)
    with backend.database.write() as tx:
        erasures.await_scrub(tx, batch.tenant)
        job_ids = erasures.job_ids(tx, batch_id=batch_id)
    for some in in_parts(job_ids, JOBS_PER_TRANSACTION):
        with backend.database.write() as tx:
            for job in [lock_job(tx, job_id) for job_id in some]:
                erasures.request_erasure(tx, job, actor=caller.actor, erase_shared=shared_uploads == "erase")
    progress = finish(backend, batch.tenant, kept, batch_id=batch_id)
    return ErasedBatch(**vars(get_batch(backend, caller, batch_id)), erasure=progress)


def erase_text_of_batches(backend: Backend, caller: Caller, tenant: str) -> None:
    """Stop all of a tenant's batches and erase their text, before its jobs are erased."""
    with backend.database.read() as tx:
        batch_ids = batches.not_yet_erased(tx, tenant)
    for batch_id in batch_ids:
        _erase_text(backend, caller, batch_id)


def _erase_text(backend: Backend, caller: Caller, batch_id: str) -> None:
    caller.require(Role.ADMIN)
    cancel_batch(backend, caller, batch_id, Cancellation(reason="erased"))
    with backend.database.write() as tx:
        batch = (ledger := Ledger(tx, batch_id)).batch
        ledger.update(feed=None, spec=None, note=None)
        withdraw_recording(tx, batch.tenant, batch.spec)
    purge_recordings(backend, batch.tenant)
    done = 0
    while True:
        with backend.database.write() as tx:
            ledger = Ledger(tx, batch_id)
            if items.erase_text(tx, batch_id, after=done, limit=ITEMS_PER_TRANSACTION):
                done += ITEMS_PER_TRANSACTION
                continue
            if ledger.batch.erased_at is None:
                batches.add_event(tx, ledger.update(erased_at=tx.now), "batch.erased", actor=caller.actor)
            return
