"""The uploads and cached assets that a tenant stores, for its quota."""

from __future__ import annotations

from cutline.core.access.caller import Caller, Role
from cutline.core.backend import Backend
from cutline.features.images.prefixes import cache_prefix
from cutline.features.images.service.images import delete_image
from cutline.features.images.store.assets import forget_cached, stored_assets
from cutline.features.images.store.images import stored_images
from cutline.features.quotas.holding import Holding
from cutline.features.quotas.records import StoredKind


def _delete_cached(backend: Backend, caller: Caller, source_id: str) -> None:
    backend.storage.delete_under(cache_prefix(caller.tenant, source_id))
    with backend.database.write() as tx:
        forget_cached(tx, caller.tenant, source_id)


HOLDINGS = (
    Holding(kind=StoredKind.IMAGES, things=stored_images, role=Role.SUBMITTER, delete=delete_image),
    Holding(kind=StoredKind.CACHE, things=stored_assets, role=Role.SUBMITTER, delete=_delete_cached),
)
