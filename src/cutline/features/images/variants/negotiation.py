"""Choosing a format by a request's `Accept` header (RFC 9110, section 12.5.1)."""

from __future__ import annotations

import re
from collections.abc import Mapping

from cutline.media.imaging.formats import ImageFormat

# Browsers that cannot show AVIF or WebP send `image/*` too, so a wildcard stands only for these.
UNIVERSAL_FORMATS = (ImageFormat.JPEG, ImageFormat.PNG)

_LAST_RESORT = 0.0001  # Below the least weight that a header can state.
_WEIGHT = re.compile(r";\s*q\s*=\s*(\d+\.?\d*|\.\d+)")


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
