"""Choosing a variant: its width, and its format by the `Accept` header (RFC 9110, section 12.5.1)."""

from __future__ import annotations

import math
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Self

from cutline.features.images.settings import DeliverySettings
from cutline.media.imaging.formats import ImageFormat

# Browsers that cannot show AVIF or WebP send `image/*` too, so a wildcard stands only for these.
UNIVERSAL_FORMATS = (ImageFormat.JPEG, ImageFormat.PNG)

_LAST_RESORT = 0.0001  # Below the least weight that a header can state.
_WEIGHT = re.compile(r";\s*q\s*=\s*(\d+\.?\d*|\.\d+)")

# Bounds the memory of a search, which a very tall picture would escape if only widths were limited.
MAX_VARIANT_PIXELS = 12_000_000


def acceptable_formats(accept: str) -> dict[ImageFormat, float]:
    """The formats that may be sent, and their weights. JPEG and PNG are among them unless refused."""
    stated: dict[str, float] = {}
    for entry in accept.lower().split(","):
        weight = _WEIGHT.search(entry)
        stated.setdefault(entry.partition(";")[0].strip(), min(float(weight[1]), 1) if weight else 1)
    wildcard = stated.get("image/*", stated.get("*/*", _LAST_RESORT))
    weights = {
        known: stated.get(known.media_type, wildcard if known in UNIVERSAL_FORMATS else 0)
        for known in ImageFormat
    }
    return {known: weight for known, weight in weights.items() if weight > 0}


def choose_format(
    weights: Mapping[ImageFormat, float], sizes: Mapping[ImageFormat, int]
) -> ImageFormat | None:
    """The smallest file among those that the client likes best."""
    return min(
        (known for known in sizes if known in weights),
        key=lambda known: (-weights[known], sizes[known]),
        default=None,
    )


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
        """*width*, or the next wider one if the *existing* variants leave no room for it."""
        always = {*self.usual, self.widest}
        if len(set(existing) - always) < self.max_rare:
            return width
        return min(other for other in always.union(existing) if other >= width)
