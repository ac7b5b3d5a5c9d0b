"""The widths at which one image is delivered."""

from __future__ import annotations

import math
from collections.abc import Collection
from dataclasses import dataclass
from typing import Self

from cutline.features.images.settings import DeliverySettings

# Bounds the memory of a search, which a very tall picture would escape if only widths were limited.
MAX_VARIANT_PIXELS = 12_000_000


@dataclass(frozen=True, kw_only=True)
class Widths:
    """The *usual* widths are made ahead; up to *max_rare* others on demand; none above *widest*."""

    usual: tuple[int, ...]
    widest: int
    max_rare: int

    @classmethod
    def of(cls, width: int, height: int, settings: DeliverySettings, *, copy_width: int | None) -> Self:
        within_pixels = math.isqrt(MAX_VARIANT_PIXELS * width // height)
        widest = min(copy_width or width, settings.max_width, within_pixels)
        usual = tuple(sorted({min(configured, widest) for configured in settings.widths}))
        return cls(usual=usual, widest=widest, max_rare=settings.max_rare_widths)

    def limited(self, asked: int | None) -> int:
        return self.usual[-1] if asked is None else min(asked, self.widest)

    def settle(self, width: int, existing: Collection[int]) -> int:
        """*width*, or the next wider one on offer if the *existing* variants leave no room for it."""
        always = {*self.usual, self.widest}
        if len(set(existing) - always) < self.max_rare:
            return width
        return min(offered for offered in always.union(existing) if offered >= width)
