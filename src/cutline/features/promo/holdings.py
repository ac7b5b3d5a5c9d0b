"""What it stores for a tenant."""

from __future__ import annotations

from cutline.core.access.caller import Role
from cutline.features.promo.service.brand_files import count_earlier_brand_files, delete_brand_file
from cutline.features.promo.store.brand_files import stored_brand_files
from cutline.features.quotas.holding import Holding
from cutline.features.quotas.records import StoredKind

HOLDINGS = (
    Holding(
        kind=StoredKind.BRAND_FILES,
        things=stored_brand_files,
        role=Role.SUBMITTER,
        delete=delete_brand_file,
        count_earlier=count_earlier_brand_files,
    ),
)
