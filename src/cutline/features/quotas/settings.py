"""The `[quotas]` table of the settings file."""

from __future__ import annotations

from typing import Annotated, Any

from pydantic import ByteSize, Field, model_validator

from cutline.base.validation import Strict
from cutline.core.jobs.names import Tenant
from cutline.core.settings_table import Table

Size = Annotated[ByteSize, Field(ge=0)]
"""A number of bytes, or text such as "50 GB"."""


class Quota(Strict):
    """One tenant's limits. The two on incoming uploads are for each server."""

    upload_bytes: Size = Field(
        default=ByteSize(50_000_000_000),
        description="Stored images, variants, brand files, added clips and feeds.",
    )
    upload_count: int = Field(1_000_000, ge=0, description="How many of those uploads, however small.")
    video_bytes: Size = Field(default=ByteSize(500_000_000_000), description="Stored videos and the cache.")
    incoming_bytes: Size = Field(
        default=ByteSize(2_000_000_000), description="Bytes of uploads in flight on one server."
    )
    incoming_count: int = Field(128, ge=1, description="Uploads in flight on one server.")


class QuotaSettings(Quota):
    """What each tenant may store. A size is a number of bytes, or text such as "1.5 GB"."""

    min_free_bytes: Size = Field(
        default=ByteSize(1_000_000_000),
        description="All uploads are refused while the home's disk has less free.",
    )
    tenants: dict[Tenant, Quota] = Field(
        default={}, description="One tenant's limits. Any that it leaves out come from `[quotas]`."
    )

    def of(self, tenant: str) -> Quota:
        return self.tenants.get(tenant, self)

    @model_validator(mode="before")
    @classmethod
    def _tenants_inherit(cls, given: Any) -> Any:
        if not isinstance(given, dict) or not isinstance(given.get("tenants"), dict):
            return given
        shared = {name: given[name] for name in Quota.model_fields if name in given}
        tenants = {
            name: shared | own if isinstance(own, dict) else own for name, own in given["tenants"].items()
        }
        return given | {"tenants": tenants}


def binds(actor: str) -> bool:
    """Whether quotas refuse this actor. The system user writes the settings, and so is only counted."""
    return not actor.startswith("local:")


QUOTAS = Table("quotas", QuotaSettings, QuotaSettings())
TABLES = (QUOTAS,)
