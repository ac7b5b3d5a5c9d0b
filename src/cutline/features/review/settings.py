"""The `[review]` settings."""

from __future__ import annotations

import re
from typing import Annotated

from pydantic import Field, field_validator
from pydantic_settings import NoDecode

from cutline.base.validation import Strict
from cutline.core.jobs.names import Tenant
from cutline.core.settings_table import Table


class ReviewSettings(Strict):
    """Whose videos need approval."""

    tenants: Annotated[tuple[Tenant, ...], NoDecode] = Field(
        (), description="Their videos wait for approval; comma-separated in the variable."
    )

    @field_validator("tenants", mode="before")
    @classmethod
    def _split_at_commas(cls, value: object) -> object:
        """A JSON list, as other settings take, reads the same: no name has brackets or quotes."""
        return re.findall(r'[^\s,"\[\]]+', value) if isinstance(value, str) else value


REVIEW = Table("review", ReviewSettings, ReviewSettings(), guards=("tenants",))
TABLES = (REVIEW,)
