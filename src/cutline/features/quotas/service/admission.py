"""Whether a tenant may store more. Each check belongs in the transaction that records the new thing."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from cutline.base.errors import InvalidInput
from cutline.core.access.caller import Caller
from cutline.core.backend import Backend
from cutline.core.storage.prefixes import brand_file_key
from cutline.core.store.database import Transaction
from cutline.features.batches.records import Batch
from cutline.features.promo import store
from cutline.features.quotas.settings import binds
from cutline.features.quotas.store import totals
from cutline.media.rendering.promo import BRAND_FILE_FIELDS


def count_earlier_brand_files(backend: Backend, tenant: str) -> None:
    """Index, once, the files that were stored before they had rows. Call it outside any transaction."""
    with backend.database.read() as tx:
        if store.is_scanned(tx, tenant):
            return
    found = backend.storage.sizes(brand_file_key(tenant, "").rstrip("/"))
    with backend.database.write() as tx:
        store.record_scan(tx, tenant, {key.rpartition("/")[2]: size for key, size in found.items()})


def fold_totals(backend: Backend) -> None:
    """Keeps checks quick for a tenant whose requests are all refused, and so commit no fold of their own."""
    with backend.database.read() as tx:
        tenants = totals.tenants_to_fold(tx)
    for tenant in tenants:
        with backend.database.write() as tx:
            totals.lock_use(tx, tenant, backend.settings.quotas)


def expect_upload(backend: Backend, caller: Caller, name: str, size: int) -> None:
    """Refuse an upload that does not fit now, before any work is spent on it. It reserves nothing."""
    if binds(caller.actor):
        count_earlier_brand_files(backend, caller.tenant)
        with backend.database.read() as tx:
            totals.read_use(tx, caller.tenant, backend.settings.quotas).require_room_for_upload(name, size)


def admit_upload(backend: Backend, tx: Transaction, caller: Caller, name: str, size: int) -> None:
    use = totals.lock_use(tx, caller.tenant, backend.settings.quotas)
    if binds(caller.actor):
        use.require_room_for_upload(name, size)


def admit_work(backend: Backend, tx: Transaction, caller: Caller, spec: Mapping[str, Any] | None) -> None:
    """For a new job or batch. A job that was accepted is always published, so no paid clip is lost."""
    use = totals.lock_use(tx, caller.tenant, backend.settings.quotas)
    if binds(caller.actor):
        use.require_room_for_videos()
    # Deleting a brand file takes the same lock, so either it sees this work, or this sees the deletion.
    brand = ((spec or {}).get("promo") or {}).get("brand") or {}
    for field in BRAND_FILE_FIELDS:
        is_unlisted = brand.get(field) and not store.has_file(tx, caller.tenant, brand[field])
        if is_unlisted and store.is_scanned(tx, caller.tenant):
            raise unknown_brand_file(field, brand[field])


def admit_batch(backend: Backend, tx: Transaction, caller: Caller, batch: Batch, size: int) -> None:
    """For a *batch* that *tx* has just inserted, and whose listings will take *size* bytes."""
    admit_work(backend, tx, caller, batch.spec)
    admit_upload(backend, tx, caller, "this feed's listings", size)
    totals.record_feed(tx, caller.tenant, batch.id, size)


def unknown_brand_file(field: str, file_id: str) -> InvalidInput:
    return InvalidInput(f"brand.{field}: there is no brand file {file_id}.", code="unknown_brand_file")
