"""The `[batches]` settings."""

from __future__ import annotations

from pydantic import Field

from cutline.base.validation import Strict
from cutline.core.jobs.names import Tenant
from cutline.core.settings_table import Table
from cutline.features.batches.records import Ceiling


class BatchSettings(Strict):
    """Limits on each tenant's batches, and on what it uses in a day."""

    daily: Ceiling = Field(
        default=Ceiling(), description="Bounds a tenant's batches and single jobs in a UTC day."
    )
    tenants: dict[Tenant, Ceiling] = Field(default={}, description="Overrides `daily` for one tenant.")
    max_open: int = Field(default=50, ge=1, description="Batches that one tenant may have running.")

    def daily_ceiling(self, tenant: str) -> Ceiling:
        return self.tenants.get(tenant, Ceiling()).over(self.daily)


BATCHES = Table("batches", BatchSettings, BatchSettings())
TABLES = (BATCHES,)
