"""SSIMULACRA2, for the whole picture and for its worst tile.

The published metric weighs 108 errors, and most weights are next to nothing: only the others are computed.
Errors are summed in small cells, from which both the whole and the tiles are pooled.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from cutline.base.checkpoint import Checkpoint, unchecked
from cutline.media.imaging.pixels import Pixels, flatten, has_alpha
from cutline.media.imaging.weights import WEIGHTS
from cutline.media.imaging.xyb import HALO, STRIP_UNIT, Plane, Strip, strips

TILE = 256
BACKGROUNDS = (26, 230)  # The greys that transparent pictures are scored on.
KEPT_REFERENCE_PIXELS = 6_000_000  # Above this, a reference is worked out again for each score.
SLAB_PIXELS = 8_000_000

_CELL = STRIP_UNIT
_SCALES = 6
_NEGLIGIBLE_WEIGHT = 0.01
_STABILIZER = 0.0009
_KERNEL = cv2.getGaussianKernel(2 * HALO + 1, 1.5, cv2.CV_32F)
_STRUCTURE, _ADDED_EDGES, _LOST_EDGES = range(3)
_MEAN, _FOURTH_POWER = range(2)
_WEIGHTS = np.array(WEIGHTS).reshape(3, _SCALES, 2, 3)  # channel, scale, norm, error


@dataclass(frozen=True, kw_only=True)
class Score:
    """Quality from 100 (identical) down, and the left, top, right and bottom of the worst tile."""

    overall: float
    worst_tile: float
    worst_box: tuple[int, int, int, int]


@dataclass(frozen=True, kw_only=True)
class _Statistics:
    plane: Plane
    mean: Plane


class Reference:
    """An original, prepared once to score many encodings of it."""

    def __init__(self, pixels: Pixels, *, checkpoint: Checkpoint = unchecked) -> None:
        self._pixels = pixels
        self._checkpoint = checkpoint
        self._height, self._width = pixels.shape[:2]
        self._backgrounds = BACKGROUNDS if has_alpha(pixels) else BACKGROUNDS[:1]
        self._overall_weights = _weights_as_published(min(self._height, self._width))
        self._needed = np.maximum(self._overall_weights, _WEIGHTS) > _NEGLIGIBLE_WEIGHT
        used = self._needed.any(axis=(2, 3)).T
        self._channels = [np.flatnonzero(channels).tolist() for channels in used if channels.any()]
        self._kept: dict[int, list[_Statistics]] = {}

    def score(self, pixels: Pixels) -> Score:
        """Score *pixels*, which have the original's size. With transparency, the worse background counts."""
        if pixels.shape[:2] != self._pixels.shape[:2]:
            raise ValueError(f"Expected pixels of shape {self._pixels.shape}, but got {pixels.shape}")
        scores = [self._score_on(grey, pixels) for grey in self._backgrounds]
        worst = min(scores, key=lambda score: score.worst_tile)
        overall = min(score.overall for score in scores)
        return Score(overall=overall, worst_tile=worst.worst_tile, worst_box=worst.worst_box)

    def _strips(self, pixels: Pixels, grey: int) -> Iterator[Strip]:
        for strip in strips(flatten(pixels, grey), self._channels):
            self._checkpoint("while_scoring")
            yield strip

    def _statistics(self, grey: int, rows: slice) -> Iterable[_Statistics]:
        statistics = map(_describe, self._strips(self._pixels[rows], grey))
        if self._height * self._width * len(self._backgrounds) > KEPT_REFERENCE_PIXELS:
            return statistics
        if grey not in self._kept:
            self._kept[grey] = list(statistics)
        return self._kept[grey]

    def _sums(self, grey: int, pixels: Pixels, rows: slice) -> Plane:
        part = pixels[rows]
        sums = np.zeros((*_WEIGHTS.shape, -(-len(part) // _CELL), -(-self._width // _CELL)), np.float32)
        for original, strip in zip(self._statistics(grey, rows), self._strips(part, grey), strict=True):
            if not cv2.norm(original.plane, strip.plane, cv2.NORM_INF):
                continue
            cell = _CELL >> strip.scale
            needed = self._needed[strip.channel, strip.scale]
            for norm, error, plane in _errors(original, strip.plane, needed):
                cells, row = _sum_cells(plane, cell), strip.top // cell
                sums[strip.channel, strip.scale, norm, error, row : row + len(cells)] = cells
        return sums

    def _slabs(self, grey: int, pixels: Pixels) -> Iterator[Plane]:
        """The sums of a large picture in parts, which overlap by the reach of the widest blur."""
        step = (SLAB_PIXELS // self._width // _CELL + 1) * _CELL
        for top in range(0, self._height, step):
            above = min(top, HALO * _CELL)
            sums = self._sums(grey, pixels, slice(top - above, top + step + HALO * _CELL))
            yield sums[..., above // _CELL : (above + step) // _CELL, :]

    def _score_on(self, grey: int, pixels: Pixels) -> Score:
        sums = np.concatenate(list(self._slabs(grey, pixels)), axis=-2)
        rows, columns = sums.shape[-2:]
        overall = self._pool(sums, self._overall_weights, range(rows), range(columns))
        tiles = [(down, across) for down in _tile_spans(rows) for across in _tile_spans(columns)]
        worst, down, across = min(
            ((self._pool(sums, _WEIGHTS, *tile), *tile) for tile in tiles), key=lambda scored: scored[0]
        )
        right, bottom = min(across.stop * _CELL, self._width), min(down.stop * _CELL, self._height)
        box = (across.start * _CELL, down.start * _CELL, right, bottom)
        return Score(overall=overall, worst_tile=worst, worst_box=box)

    def _pool(self, sums: Plane, weights: Plane, down: range, across: range) -> float:
        totals = sums[..., down.start : down.stop, across.start : across.stop].sum(axis=(4, 5), dtype=float)
        counts = _lengths_by_scale(down, self._height) * _lengths_by_scale(across, self._width)
        norms = totals / counts[:, None, None]
        norms[:, :, _FOURTH_POWER] **= 0.25
        return _to_score(float((norms * weights).sum()))


def _weights_as_published(short_side: int) -> Plane:
    """The published code drops scales under 8 px, and then reads its weights without skipping theirs.

    A small picture's overall score thus hardly sees fine detail. We match it; tiles get the true weights.
    """
    scales = sum(-(-short_side // 2**scale) >= 8 for scale in range(_SCALES))
    weights = np.zeros_like(_WEIGHTS)
    weights[:, :scales] = _WEIGHTS.ravel()[: 18 * scales].reshape(3, scales, 2, 3)
    return weights


def _tile_spans(cells: int) -> list[range]:
    """Tiles along one side. The last overlaps its neighbour, so that none is a sliver."""
    size = min(TILE // _CELL, cells)
    return [range(start, start + size) for start in (*range(0, cells - size, size), cells - size)]


def _lengths_by_scale(span: range, side: int) -> Plane:
    pixels = min(span.stop * _CELL, side) - span.start * _CELL
    return np.ceil(pixels / 2.0 ** np.arange(_SCALES))


def _blur(plane: Plane) -> Plane:
    return cv2.sepFilter2D(plane, -1, _KERNEL, _KERNEL, borderType=cv2.BORDER_CONSTANT)[HALO:-HALO]


def _describe(strip: Strip) -> _Statistics:
    return _Statistics(plane=strip.plane, mean=_blur(strip.plane))


def _errors(original: _Statistics, plane: Plane, needed: Plane) -> Iterator[tuple[int, int, Plane]]:
    """Yield each needed norm and error with its map, which is overwritten once the next is asked for."""
    mean = _blur(plane)
    maps = {}
    if needed[:, _STRUCTURE].any():
        maps[_STRUCTURE] = _structure_error(original, plane, mean)
    if needed[:, _ADDED_EDGES:].any():
        before: Plane = cv2.absdiff(original.plane[HALO:-HALO], original.mean)
        change: Plane = cv2.absdiff(plane[HALO:-HALO], mean)
        change -= before
        before += 1
        change /= before
        maps[_ADDED_EDGES] = cv2.threshold(change, 0, 0, cv2.THRESH_TOZERO, before)[1]
        maps[_LOST_EDGES] = np.subtract(before, change, out=change)
    for error, values in maps.items():
        if needed[_MEAN, error]:
            yield _MEAN, error, values
        if needed[_FOURTH_POWER, error]:
            values *= values
            values *= values
            yield _FOURTH_POWER, error, values


def _structure_error(original: _Statistics, plane: Plane, mean: Plane) -> Plane:
    """One minus SSIM, from the variances of the sum and of the difference: float32 is exact enough so."""
    of_sum, _ = _variance(plane + original.plane, mean + original.mean)
    of_difference, shift = _variance(plane - original.plane, mean - original.mean)
    error: Plane = cv2.addWeighted(of_sum, 0.5, of_difference, 0.5, _STABILIZER, of_sum)
    np.divide(of_difference, error, out=error)
    error += shift  # The exact form also takes away error * shift, which is far below a score's precision.
    return cv2.threshold(error, 0, 0, cv2.THRESH_TOZERO, error)[1]


def _variance(plane: Plane, mean: Plane) -> tuple[Plane, Plane]:
    """The local variance and the squared mean. Both arguments are overwritten."""
    plane *= plane
    mean *= mean
    variance = _blur(plane)
    variance -= mean
    return variance, mean


def _sum_cells(plane: Plane, cell: int) -> Plane:
    height, width = plane.shape
    if height % cell:
        plane = cv2.copyMakeBorder(plane, 0, -height % cell, 0, 0, cv2.BORDER_CONSTANT)
    bands = plane.reshape(-1, cell, width).sum(axis=1)
    return np.add.reduceat(bands, np.arange(0, width, cell), axis=1)


def _to_score(error: float) -> float:
    error *= 0.9562382616834844
    error = 2.326765642916932 * error - 0.020884521182843837 * error**2 + 6.248496625763138e-05 * error**3
    return 100 - 10 * float(error**0.6276336467831387)
