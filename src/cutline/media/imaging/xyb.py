"""A picture in SSIMULACRA2's colour space, scale by scale, in strips small enough to stay in cache."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from cutline.media.imaging.pixels import Pixels

Plane = NDArray[Any]  # Always float32, which OpenCV's stubs cannot say.

X, Y, B = range(3)
HALO = 5  # Rows above and below a strip that the blur reads.
STRIP_UNIT = 32
_STRIP_PIXELS = 100_000

_BIAS = 0.0037930732552754493
_OPSIN = ((0.30, 0.622, 0.078), (0.23, 0.692, 0.078), (0.243422689, 0.204767444, 0.551809867))
_CODES = np.arange(256) / 255
_LINEAR = np.where(_CODES <= 0.04045, _CODES / 12.92, ((_CODES + 0.055) / 1.055) ** 2.4)
# Each row of the opsin matrix sums to one, so the bias may be added before mixing.
_BIASED_LINEAR = (_LINEAR + _BIAS).astype(np.float32)


def _fit_cube_root() -> list[float]:
    """Write a cube root as a sum of repeated square roots, which are ten times quicker."""
    samples = np.geomspace(_BIAS, 1 + _BIAS, 256)
    terms = np.stack([samples**power for power in (1, 1 / 2, 1 / 4, 1 / 8, 0)], axis=1)
    return [float(c) for c in np.linalg.lstsq(terms, np.cbrt(samples) - np.cbrt(_BIAS))[0]]


_CUBE_ROOT = _fit_cube_root()


@dataclass(frozen=True, kw_only=True)
class Strip:
    """One *channel* of the rows from *top* on, at one *scale*, with `HALO` rows on either side."""

    scale: int
    channel: int
    top: int
    plane: Plane


def strips(pixels: Pixels, channels_by_scale: Sequence[Collection[int]]) -> Iterator[Strip]:
    """Walk an opaque picture from full size down, in an order that depends on its size alone."""
    level: Sequence[Plane] = [pixels]
    for scale, channels in enumerate(channels_by_scale):
        height, width = level[0].shape[:2]
        halves = np.empty((3, (height + 1) // 2, (width + 1) // 2), np.float32)
        step = max(1, round(_STRIP_PIXELS / width / STRIP_UNIT)) * STRIP_UNIT
        for top in range(0, height, step):
            bottom = min(top + step, height)
            cones = [_rows_with_halo(plane, top, bottom) for plane in level]
            if scale == 0:
                cones = _cone_responses(cones[0])
            for cone, half in zip(cones, halves, strict=True):
                half[top // 2 : (bottom + 1) // 2] = _halve(cone[HALO:-HALO])
            for channel, plane in _opponent_planes(cones, channels):
                yield Strip(scale=scale, channel=channel, top=top, plane=plane)
        level = list(halves)


def _rows_with_halo(plane: Plane, top: int, bottom: int) -> Plane:
    above, below = max(0, HALO - top), max(0, bottom + HALO - len(plane))
    rows = plane[top - HALO + above : bottom + HALO - below]
    return cv2.copyMakeBorder(rows, above, below, 0, 0, cv2.BORDER_REFLECT) if above or below else rows


def _cone_responses(rgb: Pixels) -> list[Plane]:
    red, green, blue = (cv2.LUT(plane, _BIASED_LINEAR) for plane in cv2.split(rgb))
    cones = []
    for of_red, of_green, of_blue in _OPSIN:
        cone = cv2.addWeighted(red, of_red, green, of_green, 0)
        cones.append(cv2.scaleAdd(blue, of_blue, cone, cone))
    return cones


def _halve(plane: Plane) -> Plane:
    height, width = plane.shape
    if height % 2 or width % 2:
        plane = cv2.copyMakeBorder(plane, 0, height % 2, 0, width % 2, cv2.BORDER_REPLICATE)
    return cv2.resize(plane, ((width + 1) // 2, (height + 1) // 2), interpolation=cv2.INTER_AREA)


def _cube_root(plane: Plane) -> Plane:
    whole, half, quarter, eighth, constant = _CUBE_ROOT
    root = np.sqrt(plane)
    total = cv2.addWeighted(plane, whole, root, half, constant)
    for weight in (quarter, eighth):
        cv2.scaleAdd(np.sqrt(root, out=root), weight, total, total)
    return total


def _opponent_planes(cones: Sequence[Plane], channels: Collection[int]) -> Iterator[tuple[int, Plane]]:
    long, medium = _cube_root(cones[0]), _cube_root(cones[1])
    luma = cv2.addWeighted(long, 0.5, medium, 0.5, 0.01)
    if X in channels:
        yield X, cv2.addWeighted(long, 7, medium, -7, 0.42)
    if Y in channels:
        yield Y, luma
    if B in channels:
        yield B, cv2.addWeighted(_cube_root(cones[2]), 1, luma, -1, 0.56)
