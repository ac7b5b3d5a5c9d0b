"""Which jobs a statistic is of."""

from __future__ import annotations

from typing import Annotated

from pydantic import Field

from cutline.base.validation import Strict
from cutline.core.kinds import KindName, kinds, listed_kinds

MAX_HOURS = 2 * 366 * 24

Kinds = Annotated[
    list[KindName],
    Field(min_length=1, max_length=len(kinds()), description="Tagging jobs are left out unless named here."),
]


class Window(Strict):
    hours: float = Field(
        default=24, gt=0, le=MAX_HOURS, allow_inf_nan=False, description="Jobs that ended this recently."
    )
    kind: Kinds = listed_kinds()


LAST_DAY = Window()
