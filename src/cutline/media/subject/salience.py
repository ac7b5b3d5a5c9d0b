"""The product in a scene: what the model finds unlike the picture's rim, and pays attention to."""

from __future__ import annotations

from functools import partial

import cv2
import numpy as np

from cutline.base.checkpoint import Checkpoint
from cutline.media.imaging.pixels import Pixels
from cutline.media.subject.dinov2 import Dinov2, Floats
from cutline.media.subject.masks import Mask, bounds
from cutline.media.subject.records import Region

PATCHES = 144  # The model's time grows with these.
_FEWEST_ACROSS = 6
_NEIGHBOURHOOD = 2  # In patches. A head at the picture's edge must not vouch for itself as background.
_UNLIKE = 0.4  # A product's core is less like the rim than this,
_NEARLY = 0.18  # and nearly as unlike it as any patch.
_LESSER_PART = 0.25  # Of the attention that the main part gets: the other shoe of a pair has more.
_LEAST_ATTENTION = 0.35
_LEAST_PREFERENCE = 1.2  # Attention on a patch of the product, over that on any other.
_MOST_AREA = 0.9
_FINER = 8
_MARGIN = 0.02


def salient_box(model: Dinov2, pixels: Pixels, checkpoint: Checkpoint) -> Region | None:
    """None where nothing stands out, as in a close-up of cloth or a crowded room."""
    height, width, _ = pixels.shape
    rows, columns = round((PATCHES * height / width) ** 0.5), round((PATCHES * width / height) ** 0.5)
    if min(rows, columns) < _FEWEST_ACROSS:
        return None
    sight = model.look(pixels, rows, columns, partial(checkpoint, "find_product"))
    attention, features = sight.attention / sight.attention.sum(), sight.features.reshape(rows * columns, -1)
    likeness = features @ features.T
    to_rim = _likeness_to_rim(likeness, attention)
    if to_rim.min() >= _UNLIKE:
        return None
    core = _main_parts(to_rim < min(_UNLIKE, to_rim.min() + _NEARLY), attention)
    # The rest of the product is whatever adjoins the core and is more like it than like the rim.
    leaning = _closest(likeness[:, core.ravel()]).reshape(rows, columns) - to_rim
    leaning = np.maximum(leaning, _UNLIKE - to_rim)  # A plant's pot is like neither.
    product = _main_parts(leaning > 0, attention * core)
    if product.all():
        return None
    finer = cv2.resize(np.where(product, leaning, -abs(leaning)), None, fx=_FINER, fy=_FINER)
    box = bounds(finer > 0, margin=_MARGIN)
    held = attention[
        round(box.top * rows) : round(box.bottom * rows),
        round(box.left * columns) : round(box.right * columns),
    ]
    is_preferred = attention[product].mean() >= _LEAST_PREFERENCE * attention[~product].mean()
    is_sure = is_preferred and held.sum() >= _LEAST_ATTENTION and box.width * box.height <= _MOST_AREA
    # What is small and runs out of a corner is scenery, such as a house at the side of a view.
    is_cornered = (box.left == 0 or box.right == 1) and (box.top == 0 or box.bottom == 1)
    return box if is_sure and not (is_cornered and max(box.width, box.height) < 0.5) else None


def _likeness_to_rim(likeness: Floats, attention: Floats) -> Floats:
    rows, columns = attention.shape
    row, column = np.divmod(np.arange(rows * columns), columns)
    rim, looked = (row % (rows - 1) == 0) | (column % (columns - 1) == 0), attention.ravel()
    rim &= looked <= max(looked.mean(), np.quantile(looked[rim], 0.7))  # The product may reach it.
    # What stands on the bottom edge must not vouch for anything straight above it.
    down = np.where(row[rim] == rows - 1, 0, abs(row[:, None] - row[rim]))
    distance = np.maximum(down, abs(column[:, None] - column[rim]))
    return _closest(np.where(distance > _NEIGHBOURHOOD, likeness[:, rim], 0)).reshape(rows, columns)


def _closest(likeness: Floats) -> Floats:
    """Each row's likeness to the few patches that it resembles most."""
    return np.asarray(np.sort(likeness, axis=1)[:, -2:].mean(axis=1), np.float32)


def _main_parts(mask: Mask, attention: Floats) -> Mask:
    count, parts = cv2.connectedComponents(mask.astype(np.uint8), connectivity=4)
    weights = np.bincount(parts.ravel(), (attention * mask).ravel(), count)
    return np.asarray((weights > _LESSER_PART * weights.max())[parts])
