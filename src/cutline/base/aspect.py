"""The shape of a frame, as people write it."""

from __future__ import annotations

# Encoders round sizes to whole blocks: 1280x704 is sold as 16:9, and is 2.3% off.
ASPECT_TOLERANCE = 0.03


def aspect_ratio(aspect: str) -> float:
    """Width over height of an *aspect* such as `9:16`, `1.91:1` or `1280x720`.

    Raises:
        ValueError: It is not two positive numbers.
    """
    try:
        width, height = (float(side) for side in aspect.lower().replace("x", ":").split(":"))
    except ValueError:
        width = height = 0
    if not (0 < width < float("inf") and 0 < height < float("inf")):
        raise ValueError(f"wanted an aspect such as 9:16, got {aspect!r}")
    return width / height


def has_aspect(width: float, height: float, aspect: str) -> bool:
    """Whether the size has that *aspect*, allowing for an encoder's rounding."""
    return abs(width / height / aspect_ratio(aspect) - 1) <= ASPECT_TOLERANCE
