"""Storing a feed as a batch."""

from __future__ import annotations

import hashlib
from datetime import timedelta
from pathlib import Path

from pydantic import TypeAdapter

from cutline.base.errors import QuotaExceeded
from cutline.base.identity import identity_json
from cutline.base.validation import validating
from cutline.core.access.caller import Caller, Role
from cutline.core.access.ceiling import require_within_ceiling
from cutline.core.backend import Backend
from cutline.core.jobs.names import ShortText, new_id
from cutline.core.jobs.record import Dispatch
from cutline.core.service.submitting import admit
from cutline.core.store.database import Transaction
from cutline.features.batches.records import Batch, BatchState, Spent
from cutline.features.batches.service.plans import Plans
from cutline.features.batches.service.request import BatchRequest, FeedFile
from cutline.features.batches.service.views import BatchView, view_batch
from cutline.features.batches.settings import BATCHES
from cutline.features.batches.store import batches
from cutline.features.batches.store.batches import record_feed
from cutline.features.batches.store.ledger import Ledger
from cutline.features.quotas.holding import count_earlier
from cutline.features.quotas.service.admission import admit_upload
from cutline.feeds.listing import UnreadableFeed

# Long enough for a busy machine to get from one step of storing to the next, or to its first job.
STEP_SECONDS = 60

_KEY: TypeAdapter[str] = TypeAdapter(ShortText)


def create_batch(
    backend: Backend,
    caller: Caller,
    file: FeedFile,
    request: BatchRequest,
    *,
    key: str | None = None,
    dispatch: Dispatch,
) -> BatchView:
    """Read and store the whole feed, and only then let it run. With *key*, a repeat returns the same batch.

    Raises:
        InvalidInput: The file as a whole, or the request, is unusable.
        Conflict: The key was used for another feed or other options, or the feed seems to be another shop's.
        QuotaExceeded: The tenant has too many batches running, or no room.
    """
    if key is not None:
        with validating("idempotency key"):
            _KEY.validate_python(key)
    caller.require(Role.SUBMITTER)
    request_hash = _request_hash(file, request) if key else None
    with backend.database.read() as tx:  # First, since the template, kit or rules may have changed since.
        if key and request_hash and (existing := batches.find_by_key(tx, caller.tenant, key, request_hash)):
            return view_batch(tx, existing)
    require_within_ceiling(backend, caller, request.budget)
    plan = Plans(backend, caller, file, request)
    plan.compare_with_known()
    size = plan.stored_bytes()
    count_earlier(backend, caller.tenant)
    with backend.database.write() as tx:
        tx.serialize(f"batches:{caller.tenant}")
        if key and request_hash and (existing := batches.find_by_key(tx, caller.tenant, key, request_hash)):
            return view_batch(tx, existing)
        require_room(backend, tx, caller.tenant)
        batch = Batch(
            id=new_id("batch"),
            tenant=caller.tenant,
            state=BatchState.READING,
            reason=None,
            note=None,
            feed=plan.facts.model_dump(),
            spec=plan.spec | {"catalogue": request.catalogue, "options": request.lasting},
            budget=request.budget.over(backend.settings.budget),
            ceiling=request.ceiling,
            spent=Spent(),
            counts={},
            dispatch=dispatch,
            reads_paths=False,
            attended_until=tx.now + timedelta(seconds=STEP_SECONDS),
            request_hash=request_hash,
            created_by=caller.actor,
            created_at=tx.now,
            finished_at=None,
            erased_at=None,
        )
        batches.insert_batch(tx, batch, key=key)
        for one in plan.each.values():
            admit(backend, tx, caller, one.spec)
        admit_upload(backend, tx, caller, "this feed's listings", size)
        record_feed(tx, caller.tenant, batch.id, size)
    return _fill(backend, batch, plan)


def require_room(backend: Backend, tx: Transaction, tenant: str) -> None:
    if batches.count_active(tx, tenant) >= (most := BATCHES.of(backend.settings).max_open):
        raise QuotaExceeded(
            f"Tenant {tenant} already has {most} batches running, which is the limit.",
            code="too_many_batches",
        )


def _fill(backend: Backend, batch: Batch, plan: Plans) -> BatchView:
    """A step at a time, so that other writers are not kept waiting. Someone may cancel it meanwhile."""
    for step in plan.steps():
        with backend.database.write() as tx:
            ledger = Ledger(tx, batch.id)
            if ledger.batch.state is not BatchState.READING:
                break
            ledger.add_items(plan.against_videos(tx, step), plan.key)
            ledger.attend(STEP_SECONDS)
    with backend.database.write() as tx:
        ledger = Ledger(tx, batch.id)
        if ledger.batch.state is BatchState.READING:
            ledger.update(reads_paths=plan.reads_paths)
            ledger.run(batch.dispatch, actor=batch.created_by)
            if batch.dispatch is Dispatch.FOREGROUND:
                ledger.attend(STEP_SECONDS)
            ledger.settle()
        return view_batch(tx, ledger.batch)


def _request_hash(file: FeedFile, request: BatchRequest) -> str:
    digest = hashlib.sha256(identity_json(request).encode())
    try:
        content = file.content.open("rb") if isinstance(file.content, Path) else file.content
    except OSError as error:
        raise UnreadableFeed(f"{file.name}: cannot be read ({error.strerror}).") from None
    try:
        content.seek(0)
        while chunk := content.read(1 << 20):
            digest.update(chunk)
    finally:
        if content is not file.content:
            content.close()
    return digest.hexdigest()
