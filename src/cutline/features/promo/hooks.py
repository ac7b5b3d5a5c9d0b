"""Its part in the core's work."""

from __future__ import annotations

from typing import TYPE_CHECKING

from cutline.core.hooks import Hooks
from cutline.core.registry import later

if TYPE_CHECKING:
    from cutline.features.promo import store
    from cutline.features.promo.service import brand_files
else:
    store, brand_files = later(__package__, "store", "service.brand_files")

HOOKS = Hooks(admit=brand_files.admit_brand, tenant_erased=store.forget_brand_files, storage_areas=["brand"])
