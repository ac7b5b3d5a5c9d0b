"""Its part in the core's work."""

from __future__ import annotations

from cutline.core.hooks import Hooks
from cutline.features.promo.service.brand_files import admit_brand
from cutline.features.promo.store import forget_brand_files

HOOKS = Hooks(admit=admit_brand, tenant_erased=forget_brand_files, storage_areas=["brand"])
