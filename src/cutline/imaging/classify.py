"""Tell photos from logos and text. Where unsure, the answer is logo or text, whose gates are stricter."""

from __future__ import annotations

import cv2
import numpy as np

from cutline.imaging.pixels import Pixels, flatten
from cutline.imaging.policy import ContentClass
from cutline.imaging.xyb import Plane

_WORKING_SIDE = 1280
_BACKGROUND_GREY = 128  # Black and white artwork both show on it.

_SOFT_STEP, _HARD_STEP = 12, 40
_DRAWN_FLAT_SHARE = 0.5
_DRAWN_HARD_PER_SOFT = 0.2

_INK_CONTRAST = 20
_MIN_GLYPH_HEIGHT = 5
_MAX_SHAPES = 1500
_GLYPHS_IN_DRAWN_TEXT = 16  # More than a brand's name has.
_GLYPHS_IN_PHOTOGRAPHED_TEXT = 24
_GLYPH_SHARE_IN_PHOTOGRAPHED_TEXT = 0.15  # Grass and weave also line up here and there, by chance.


def classify(pixels: Pixels) -> ContentClass:
    """The content class of a normalized picture."""
    grey = cv2.cvtColor(flatten(pixels, _BACKGROUND_GREY), cv2.COLOR_RGB2GRAY)
    drawn = _is_drawn(grey)
    glyphs, shapes = _count_glyphs(_shrink(grey))
    if drawn:
        return ContentClass.TEXT if glyphs >= _GLYPHS_IN_DRAWN_TEXT else ContentClass.LOGO
    if glyphs >= max(_GLYPHS_IN_PHOTOGRAPHED_TEXT, _GLYPH_SHARE_IN_PHOTOGRAPHED_TEXT * shapes):
        return ContentClass.TEXT
    return ContentClass.PHOTO


def _shrink(grey: Plane) -> Plane:
    while max(grey.shape) > 1.25 * _WORKING_SIDE and min(grey.shape) > 1:
        height, width = grey.shape[0] // 2, grey.shape[1] // 2
        grey = cv2.resize(grey[: 2 * height, : 2 * width], (width, height), interpolation=cv2.INTER_AREA)
    return grey


def _is_drawn(grey: Plane) -> bool:
    """Drawings are flat areas with hard edges; a camera leaves soft steps everywhere, even in a cut-out."""
    rows = grey[:: max(1, len(grey) // 256)].astype(np.int16)
    steps = np.abs(np.diff(rows, axis=1))
    flat, hard = np.count_nonzero(steps == 0), np.count_nonzero(steps > _HARD_STEP)
    soft = np.count_nonzero(steps <= _SOFT_STEP) - flat
    return bool(flat >= _DRAWN_FLAT_SHARE * steps.size and hard >= _DRAWN_HARD_PER_SOFT * soft)


def _count_glyphs(grey: Plane) -> tuple[int, int]:
    """How many shapes stand in a line of print, dark on light or light on dark, and how many there are."""
    surround = cv2.blur(grey, (31, 31))
    glyphs = shapes = 0
    for contrast in (cv2.subtract(surround, grey), cv2.subtract(grey, surround)):
        ink = cv2.threshold(contrast, _INK_CONTRAST, 255, cv2.THRESH_BINARY)[1]
        boxes = cv2.connectedComponentsWithStats(ink)[2][1:]
        width, height, area = boxes[:, 2:].T
        boxes = boxes[(height >= _MIN_GLYPH_HEIGHT) & (width <= 4 * height) & (area >= 0.2 * width * height)]
        boxes = boxes[:_MAX_SHAPES]
        glyphs += _count_in_lines(boxes)
        shapes += len(boxes)
    return glyphs, shapes


def _count_in_lines(boxes: Plane) -> int:
    """Count the boxes with a close neighbour of like height on each side, on the same baseline."""
    left, top, width, height = boxes[:, :4].T
    bottom = top + height
    one, other = np.nonzero(np.abs(bottom[:, None] - bottom) <= (height // 6)[:, None])
    gap = left[other] - left[one] - width[one]
    taller, shorter = np.maximum(height[one], height[other]), np.minimum(height[one], height[other])
    follows = (one != other) & (gap >= -1) & (gap <= 0.7 * taller) & (taller <= 1.6 * shorter)
    return len(set(one[follows].tolist()) & set(other[follows].tolist()))
