"""Where a job's webhook goes: a field that every kind of request has."""

from __future__ import annotations

from typing import Annotated, ClassVar

from pydantic import BaseModel, Field

from cutline.base.flag import Flag
from cutline.base.validation import NO_NUL
from cutline.fetching.sources import check_url

CHECKS = {"webhook_url": check_url}


class Options(BaseModel):
    always_hashed: ClassVar = "webhook_url"

    webhook_url: Annotated[str | None, Flag(is_left_out=True)] = Field(
        None, max_length=2048, pattern=NO_NUL, description="Told, with a signature, when the job ends."
    )
