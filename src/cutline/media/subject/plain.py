"""The product on a plain or softly graded background, which has no edges and follows a smooth surface."""

from __future__ import annotations

import cv2
import numpy as np
from numpy.typing import NDArray

from cutline.media.imaging.pixels import Pixels
from cutline.media.subject.masks import (
    Mask,
    bounds,
    cut_sides,
    grown,
    mean_colour,
    steepness,
    touched_sides,
    without_specks,
)
from cutline.media.subject.records import WHOLE, Region, Subject

Floats = NDArray[np.float32]

# Differences are in levels of 255.
_FAINTEST_EDGE = 2.5  # White cloth on white paper.
_OVER_GRAIN = 5  # A product stands out by this many times what the background varies.
_MOST_GRAIN = 3.5
_CLEAN = 0.6
_PLAIN_PATCH = 30  # What has no edge and differs by less is a soft shadow or a pool of light.
_MOST_UNEVEN = 12
_LEAST_RIM = 0.6  # The share of the picture's rim that must be background.
_LEAST_AREA = 0.004
_FLAT = 4
_LEAST_FLAT_RIM = 0.3
_FILLING = 0.85  # Of the width and of the height.
_DEGREE = 3
_THICKEST_BORDER = 0.02  # Of the longer side. Any more may be the margin around a book or a poster.
_BORDER_STEP = 12


def inside_border(pixels: Pixels) -> Region:
    """The picture without the thin lines of one colour that a frame or a careless crop left at its sides."""
    height, width, _ = pixels.shape
    most = round(_THICKEST_BORDER * max(height, width))
    if min(height, width) < 8 * (most + 2):
        return WHOLE
    across = pixels.swapaxes(0, 1)
    left, top, right, bottom = (_border(view, most) for view in (across, pixels, across[::-1], pixels[::-1]))
    return Region.of(left / width, top / height, 1 - right / width, 1 - bottom / height)


def _border(rows: Pixels, most: int) -> int:
    lines = rows[: most + 3, most + 2 : -most - 2].astype(np.float32)
    colours = np.median(lines, axis=1)
    is_even = (np.abs(lines - colours[:, None]).max(axis=2) < _BORDER_STEP / 2).mean(axis=1)
    steps = np.flatnonzero(np.abs(np.diff(colours, axis=0)).max(axis=1) > _BORDER_STEP / 2)
    if not steps.size or steps[-1] > most or is_even[0] < 0.98 or is_even[steps[-1] + 1] < _LEAST_RIM:
        return 0
    return int(steps[-1]) + 2  # One more, for what scaling smeared.


def find_on_plain(pixels: Pixels) -> Subject | None:
    """None unless the RGB *pixels* show something on a plain background. In doubt, the box grows."""
    values = cv2.GaussianBlur(pixels.astype(np.float32), (0, 0), 0.8, borderType=cv2.BORDER_REPLICATE)
    steep = steepness(np.asarray(values, np.float32))
    rim = np.ones(steep.shape, bool)
    rim[2:-2, 2:-2] = False
    grain = float(np.median(steep[rim]))
    if grain > _MOST_GRAIN:
        return None
    edges = without_specks(steep > _FAINTEST_EDGE + _OVER_GRAIN * grain)
    ground = _open_ground(edges, rim)
    if ground[rim].mean() < _LEAST_RIM:
        return None
    difference = _difference(np.asarray(values, np.float32), ground, rim)
    uneven = float(np.quantile(difference[ground & rim], 0.9))
    product = without_specks(edges | (difference > _PLAIN_PATCH))
    if grain > _CLEAN:  # Grain hides a faint edge, but not that all within it differs a little.
        usual = float(np.median(difference[ground]))
        faint = cv2.blur(difference, (7, 7)) > _FAINTEST_EDGE + 2 * max(usual, uneven / 2)
        product |= without_specks(faint & ~grown(product, 4) & _is_inland(faint))
    ground &= ~product
    if not product.any() or uneven > _MOST_UNEVEN or ground[rim].mean() < _LEAST_RIM:
        return None
    box, bleeds = bounds(product), touched_sides(product)
    # What runs from side to side is a table's edge or a horizon, and what runs off three is a close-up.
    if {"left", "right"} <= set(bleeds) or len(bleeds) > 2 or box.width * box.height < _LEAST_AREA:
        return None
    return Subject(box=box, origin="background", background=mean_colour(pixels, ground & rim), bleeds=bleeds)


def find_filling(pixels: Pixels) -> Subject | None:
    """A product with hardly any of its flat background left around it, as on a scan of a book's cover.

    A model would pick out the motif on the cover instead.
    """
    corners = ([0, 0, -1, -1], [0, -1, 0, -1])
    ground = np.abs(pixels - np.median(pixels[corners], axis=0)).max(axis=2) <= _FLAT
    on_rim = np.concatenate([ground[0], ground[-1], ground[:, 0], ground[:, -1]])
    if (
        on_rim.mean() < _LEAST_FLAT_RIM
        or not ground[corners].all()
        or not (product := without_specks(~ground)).any()
    ):
        return None
    if min((box := bounds(product)).width, box.height) < _FILLING:
        return None
    return Subject(
        box=box, origin="background", background=mean_colour(pixels, ground), bleeds=cut_sides(product)
    )


def _open_ground(edges: Mask, rim: Mask) -> Mask:
    """The smooth stretches that take up much of the rim."""
    count, parts = cv2.connectedComponents((~grown(edges, 1)).astype(np.uint8), connectivity=4)
    shares = np.bincount(parts[rim], minlength=count) / rim.sum()
    shares[0] = 0
    return np.asarray((shares > 0.15)[parts])


def _is_inland(mask: Mask) -> Mask:
    """The parts of *mask* that reach no side of the picture, as uneven light does."""
    _, parts = cv2.connectedComponents(np.pad(mask, 1, constant_values=True).astype(np.uint8))
    return np.asarray(parts[1:-1, 1:-1] != parts[0, 0])


def _difference(values: Floats, ground: Mask, rim: Mask) -> Floats:
    """How far each pixel is from the smooth surface that most of the *ground* follows."""
    height, width, _ = values.shape
    down, across = (
        np.polynomial.legendre.legvander(np.linspace(-1, 1, side, dtype=np.float32), _DEGREE)
        for side in (height, width)
    )
    rows, columns = (places[::23] for places in np.nonzero(ground))
    terms, known = (down[rows, :, None] * across[columns, None]).reshape(len(rows), -1), values[rows, columns]
    base = np.median(values[ground & rim], axis=0)
    stiffness = 0.01 * np.eye(terms.shape[1])  # Keeps the surface tame behind a large product.
    errors = np.abs(known - base).max(axis=1)
    for _ in range(5):
        weighted = terms.T / (1 + (errors / 4) ** 2)
        fitted = np.linalg.solve(weighted @ terms + stiffness, weighted @ (known - base))
        errors = np.abs(known - base - terms @ fitted).max(axis=1)
    grids = fitted.T.reshape(3, _DEGREE + 1, _DEGREE + 1)
    distances = [np.abs(values[..., band] - base[band] - down @ grids[band] @ across.T) for band in range(3)]
    return np.asarray(np.maximum.reduce(distances), np.float32)
