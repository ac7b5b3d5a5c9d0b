"""Showing what the caller's tenant stores, and deleting it."""

from __future__ import annotations

from collections.abc import Callable

from cutline.base.errors import Conflict, NotFound
from cutline.core.access.caller import Caller, Role
from cutline.core.backend import Backend
from cutline.core.service.pages import MAX_PAGE_SIZE, Items, Page, page_of
from cutline.core.storage.prefixes import cache_prefix
from cutline.core.store.objects import kept_objects
from cutline.features.batches.service.erasure import erase_batch
from cutline.features.batches.store.batches import get_batch
from cutline.features.images.service.images import delete_image
from cutline.features.library.store.entries import get_entry
from cutline.features.promo.service.brand_files import delete_brand_file
from cutline.features.quotas.records import StorageUse, StoredKind, StoredThing
from cutline.features.quotas.service.admission import count_earlier_brand_files
from cutline.features.quotas.store import things, totals


def storage_use(backend: Backend, caller: Caller) -> Items[StorageUse]:
    """The caller's tenant; for a caller who sees all tenants, each that stores anything, largest first."""
    with backend.database.read() as tx:
        tenants = (totals.storing_tenants(tx) if caller.all_tenants else []) or [caller.tenant]
    found = []
    for tenant in sorted(tenants):
        count_earlier_brand_files(backend, tenant)
        with backend.database.read() as tx:
            found.append(totals.read_use(tx, tenant, backend.settings.quotas))
    return Items(items=sorted(found, key=lambda use: -use.uploads.bytes - use.videos.bytes))


def list_stored(
    backend: Backend, caller: Caller, kind: StoredKind, *, cursor: str | None, limit: int
) -> Page[StoredThing]:
    count_earlier_brand_files(backend, caller.tenant)
    with backend.database.read() as tx:
        found = things.list_things(tx, caller.tenant, kind, before=cursor, limit=limit + 1)
    return page_of(found, limit, lambda thing: thing.id)


def delete_stored(backend: Backend, caller: Caller, kind: StoredKind, thing_id: str) -> None:
    """Raises `Conflict` for a brand file or a feed that something still needs."""
    role, delete = _DELETIONS[kind]
    caller.require(role)
    count_earlier_brand_files(backend, caller.tenant)
    with backend.database.read() as tx:
        if kind in (StoredKind.CLIPS, StoredKind.VIDEOS) and thing_id.startswith("clip_"):
            thing_id = get_entry(tx, thing_id, tenant=caller.tenant).job_id
        if not things.has_thing(tx, caller.tenant, kind, thing_id):
            raise NotFound(f"Tenant {caller.tenant} has no {thing_id} among its {kind}.")
    delete(backend, caller, thing_id)


def clear_cache(backend: Backend, caller: Caller) -> None:
    """Jobs make again what they need."""
    caller.require(Role.SUBMITTER)
    cursor = None
    while True:
        page = list_stored(backend, caller, StoredKind.CACHE, cursor=cursor, limit=MAX_PAGE_SIZE)
        for cached in page.items:
            _delete_cached(backend, caller, cached.id)
        if (cursor := page.next_cursor) is None:
            return


def _delete_video(backend: Backend, caller: Caller, job_id: str) -> None:
    """The job's record and trail stay. Files go before the rows that name them."""
    with backend.database.read() as tx:
        kept = kept_objects(tx, job_id)
    for file in kept:
        backend.storage.delete(file.key)
    with backend.database.write() as tx:
        things.forget_objects(tx, job_id, kept, actor=caller.actor)


def _delete_feed(backend: Backend, caller: Caller, batch_id: str) -> None:
    """A batch says which listing each of its videos shows, so its listings cannot go before them."""
    with backend.database.read() as tx:
        batch, has_videos = get_batch(tx, batch_id), things.batch_has_videos(tx, batch_id)
    if has_videos or not batch.state.has_ended:
        cause = "has videos" if has_videos else "has not ended"
        raise Conflict(
            f"Batch {batch_id} {cause}, and needs its feed. To remove the feed with all its jobs and videos, "
            f"POST /v1/batches/{batch_id}/erase or run `cutline erase batch {batch_id}`.",
            code="in_use",
        )
    erase_batch(backend, caller, batch_id)


def _delete_cached(backend: Backend, caller: Caller, source_id: str) -> None:
    backend.storage.delete_under(cache_prefix(caller.tenant, source_id))
    with backend.database.write() as tx:
        things.forget_cached(tx, caller.tenant, source_id)


_DELETIONS: dict[StoredKind, tuple[Role, Callable[[Backend, Caller, str], None]]] = {
    StoredKind.IMAGES: (Role.SUBMITTER, delete_image),
    StoredKind.BRAND_FILES: (Role.SUBMITTER, delete_brand_file),
    StoredKind.CLIPS: (Role.OPERATOR, _delete_video),
    StoredKind.FEEDS: (Role.ADMIN, _delete_feed),
    StoredKind.VIDEOS: (Role.OPERATOR, _delete_video),
    StoredKind.CACHE: (Role.SUBMITTER, _delete_cached),
}
