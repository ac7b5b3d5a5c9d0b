"""Keeps batches up to date where no worker runs, and deletes old ones."""

from __future__ import annotations

from datetime import datetime
from typing import TYPE_CHECKING

from cutline.core.backend import Backend
from cutline.core.jobs.names import SYSTEM_ACTOR
from cutline.core.registry import later
from cutline.features.batches.records import BatchState
from cutline.features.batches.store import batches
from cutline.features.batches.store.ledger import Ledger

if TYPE_CHECKING:
    from cutline.features.promo.service import brand_files as recordings
    from cutline.features.promo.store import brand_files
else:
    recordings, brand_files = later("cutline.features.promo", "service.brand_files", "store.brand_files")

INTERRUPTED = "interrupted"


def settle_batches(backend: Backend) -> None:
    """Count ended jobs. Pause a batch whose process has died, or cancel it if it was only half stored."""
    with backend.database.read() as tx:
        batch_ids = batches.needing_attention(tx)
    for batch_id in batch_ids:
        with backend.database.write() as tx:
            ledger = Ledger(tx, batch_id)
            ledger.settle()
            batch = ledger.batch
            if batch.attended_until is None or batch.attended_until > tx.now:
                continue
            if batch.state is BatchState.RUNNING:
                ledger.pause(actor=SYSTEM_ACTOR, reason=INTERRUPTED)
            elif batch.state is BatchState.READING:
                ledger.cancel(actor=SYSTEM_ACTOR, reason=INTERRUPTED)
                ledger.update(key_hash=None)  # So that repeating the request makes a whole batch.


def expire_batches(backend: Backend, before: datetime) -> int:
    """Delete one batch that ended before *before*, if there is one, and return how many went."""
    with backend.database.write() as tx:
        batch_ids = batches.old_batches(tx, before, 1)
        for batch in (batches.get_batch(tx, batch_id) for batch_id in batch_ids):
            brand_files.withdraw_recording(tx, batch.tenant, batch.spec)
        batches.forget_batches(tx, batch_ids)
    recordings.purge_recordings(backend)
    return len(batch_ids)
