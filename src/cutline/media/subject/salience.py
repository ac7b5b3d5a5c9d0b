"""The product in a scene: what the model finds unlike the picture's rim, and pays attention to."""

from __future__ import annotations

from collections.abc import Callable

import cv2
import numpy as np

from cutline.media.imaging.pixels import Pixels
from cutline.media.subject.dinov2 import Dinov2, Floats, Sight
from cutline.media.subject.masks import Mask, bounds
from cutline.media.subject.records import Region

PATCHES = 144  # The model's time grows with these.
_FEWEST_ACROSS = 6
_NEIGHBOURHOOD = 2  # In patches. A head at the picture's edge must not vouch for itself as background.
_CLEARLY, _PERHAPS = 0.6, 0.42  # How unlike the rim a product is somewhere, and everywhere.
_LESSER_PART = 0.25  # Of the attention that the main part gets: the other shoe of a pair has more.
_LEAST_ATTENTION = 0.5
_LEAST_PREFERENCE = 1.5  # Attention on a patch of the product, over that on any other.
_MOST_AREA = 0.9
_FINER = 8
_MARGIN = 0.02


def salient_box(model: Dinov2, pixels: Pixels, pause: Callable[[], None]) -> Region | None:
    """None where nothing stands out, as in a close-up of cloth or a crowded room."""
    height, width, _ = pixels.shape
    rows, columns = round((PATCHES * height / width) ** 0.5), round((PATCHES * width / height) ** 0.5)
    if min(rows, columns) < _FEWEST_ACROSS:
        return None
    sight = model.look(pixels, rows, columns, pause)
    attention, strangeness = sight.attention / sight.attention.sum(), _strangeness(sight)
    product = _main_parts(strangeness, attention)
    if product.all() or not product.any():
        return None
    # Between patches, the edge lies where the strangeness fades.
    finer = cv2.resize(np.where(product, 1, np.minimum(strangeness, _PERHAPS)), None, fx=_FINER, fy=_FINER)
    box = bounds(finer > 0.5, margin=_MARGIN)
    held = attention[
        round(box.top * rows) : round(box.bottom * rows), round(box.left * columns) : round(box.right * columns)
    ]
    is_preferred = attention[product].mean() >= _LEAST_PREFERENCE * attention[~product].mean()
    is_sure = is_preferred and held.sum() >= _LEAST_ATTENTION and box.width * box.height <= _MOST_AREA
    return box if is_sure else None


def _strangeness(sight: Sight) -> Floats:
    """For each patch, 1 less its likeness to the patches of the rim that it resembles most."""
    rows, columns = sight.attention.shape
    row, column = np.divmod(np.arange(rows * columns), columns)
    attention, features = sight.attention.ravel(), sight.features.reshape(rows * columns, -1)
    rim = (row % (rows - 1) == 0) | (column % (columns - 1) == 0)
    rim &= attention <= max(attention.mean(), np.quantile(attention[rim], 0.7))  # The product may reach it.
    likeness = features @ features[rim].T
    distance = np.maximum(abs(row[:, None] - row[rim]), abs(column[:, None] - column[rim]))
    likeness[distance <= _NEIGHBOURHOOD] = 0
    return np.asarray(1 - np.sort(likeness, axis=1)[:, -2:].mean(axis=1), np.float32).reshape(rows, columns)


def _main_parts(strangeness: Floats, attention: Floats) -> Mask:
    count, parts = cv2.connectedComponents((strangeness > _PERHAPS).astype(np.uint8), connectivity=4)
    weights = np.bincount(parts.ravel(), (attention * (strangeness > _CLEARLY)).ravel(), count)
    return np.asarray((weights > _LESSER_PART * weights.max())[parts])
