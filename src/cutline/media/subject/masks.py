"""From the pixels that belong to a product to its box."""

from __future__ import annotations

import cv2
import numpy as np
from numpy.typing import NDArray

from cutline.media.subject.records import SIDES, Colour, Region, Side

Mask = NDArray[np.bool_]

_SPECK = 0.03  # Of the picture's longer side.


def bounds(mask: Mask, *, margin: float = 0) -> Region:
    """The box around all of *mask*, which must not be empty."""
    left, top, width, height = cv2.boundingRect(mask.astype(np.uint8))
    rows, columns = mask.shape
    return Region.of(
        left / columns - margin,
        top / rows - margin,
        (left + width) / columns + margin,
        (top + height) / rows + margin,
    )


def without_specks(mask: Mask) -> Mask:
    """Dust is left out, but not dots that lie close together, as the links of a fine chain do."""
    _, parts, sizes, _ = cv2.connectedComponentsWithStats(grown(mask, 2).astype(np.uint8))
    extent = sizes[:, [cv2.CC_STAT_WIDTH, cv2.CC_STAT_HEIGHT]].max(axis=1) - 4
    return np.asarray(mask & (extent > _SPECK * max(mask.shape))[parts])


def grown(mask: Mask, pixels: int) -> Mask:
    return cv2.dilate(mask.astype(np.uint8), np.ones((2 * pixels + 1,) * 2, np.uint8)) > 0


def cut_sides(mask: Mask) -> tuple[Side, ...]:
    """Where the picture cuts *mask* off. One that touches all four sides was only trimmed to it."""
    sides = touched_sides(mask)
    return () if sides == SIDES else sides


def touched_sides(mask: Mask) -> tuple[Side, ...]:
    lines = (mask[:, 0], mask[0], mask[:, -1], mask[-1])
    return tuple(side for side, line in zip(SIDES, lines, strict=True) if line.any())


def mean_colour(pixels: NDArray[np.uint8], mask: Mask) -> Colour:
    red, green, blue = (round(float(level)) for level in pixels[mask][:, :3].mean(axis=0))
    return red, green, blue


def steepness(values: NDArray[np.float32]) -> NDArray[np.float32]:
    """The greatest difference, in any channel, among each pixel's neighbours."""
    spread = cv2.morphologyEx(values, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
    return np.asarray(np.maximum.reduce(cv2.split(spread)), np.float32)
