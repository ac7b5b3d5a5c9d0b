"""Which jobs a statistic is of."""

from __future__ import annotations

from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

from cutline.core.jobs.kinds import Kind
from cutline.features.monitoring.measuring.measures import DEFAULT_KINDS

MAX_HOURS = 2 * 366 * 24

Kinds = Annotated[
    list[Kind],
    Field(min_length=1, max_length=len(Kind), description="Tagging jobs are left out unless named here."),
]


class Window(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    hours: float = Field(
        default=24, gt=0, le=MAX_HOURS, allow_inf_nan=False, description="Jobs that ended this recently."
    )
    kind: Kinds = list(DEFAULT_KINDS)


LAST_DAY = Window()
