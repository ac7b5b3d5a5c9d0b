"""Trying one of a batch's jobs again by itself."""

from __future__ import annotations

from dataclasses import replace

from cutline.base.errors import Conflict
from cutline.core.jobs.record import Job, NewJob
from cutline.core.store import intents
from cutline.core.store.database import Transaction
from cutline.features.batches.records import ItemState
from cutline.features.batches.store import items, listings
from cutline.features.batches.store.ledger import Ledger


def retry_in_batch(tx: Transaction, earlier: Job, new: NewJob, max_queued: int | None) -> Job | None:
    """Create *new* as the job of the listing that *earlier* was made for, if that is a batch's.

    Raises:
        Conflict: A later run has replaced the listing, its sale is over, or it has a live job already.
    """
    if (batch_id := earlier.batch_id) is None:
        return None
    ledger = Ledger(tx, batch_id)
    if new.key and (existing := intents.find_by_key(tx, new.tenant, new.key, new.request_hash)):
        return existing
    ledger.settle()
    refused = f"Job {earlier.id} cannot be tried again"
    item = next(iter(items.items_at(tx, batch_id, [listings.position_of(tx, earlier.id) or 0])), None)
    key = item.listing_key if item else None
    standing = listings.standings(tx, [key])[key]
    if item is None or (statement := standing.statement) is None:
        raise Conflict(f"{refused}: its listing was erased. Run the feed again.", code="erased")
    if standing.replaces(item):
        raise Conflict(
            f"{refused}: the later batch {statement.batch_id} has replaced its listing. "
            "Retry that batch, or run the feed again.",
            code="replaced",
        )
    if statement.has_lapsed(tx.now):
        raise Conflict(f"{refused}: a sale has since started or ended. Run the feed again.", code="expired")
    if item.state is ItemState.STARTED:
        raise Conflict(f"{refused}: job {item.job_id} is already doing so.", code="already_retried")
    expiry = min(filter(None, (new.expires_at, statement.price_until)), default=None)
    job = intents.create(tx, replace(new, batch_id=batch_id, expires_at=expiry), max_queued=max_queued)
    ledger.move_items([ledger.started(item, job)])
    ledger.reopen(actor=new.actor)
    return job
