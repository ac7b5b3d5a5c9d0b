"""Tell photos from logos and text. Where unsure, the answer is logo or text, whose gates are stricter."""

from __future__ import annotations

import cv2
import numpy as np

from cutline.media.imaging.pixels import Pixels, flatten, has_alpha
from cutline.media.imaging.policy import ContentClass
from cutline.media.imaging.xyb import Plane

_WORKING_SIDE = 1600
_SAMPLED_ROWS = 256
_BACKGROUND_GREY = 128  # Black and white artwork both show on it.

_FLAT_STEP, _EDGE_STEP = 2, 24
_DRAWN_CRISPNESS = 0.8
_COMPRESSED_DRAWN_CRISPNESS = 0.65  # JPEG's ringing blurs a drawing, but only an opaque one can have met it.

_INK_CONTRAST = 24
_INK_WINDOW = (41, 41)
_MIN_GLYPH_HEIGHT = 6
_MAX_SHAPES = 1500
_TWO_TONE = (
    0.8  # The share of a glyph's variance that ink against paper explains; weave and grass stay under.
)
_GLYPHS_IN_TEXT = 20  # More than a brand's name has.


def classify(pixels: Pixels) -> ContentClass:
    """The content class of a normalized picture."""
    grey = _shrink(cv2.cvtColor(flatten(pixels, _BACKGROUND_GREY), cv2.COLOR_RGB2GRAY))
    if _count_glyphs(grey) >= _GLYPHS_IN_TEXT:
        return ContentClass.TEXT
    least = _DRAWN_CRISPNESS if has_alpha(pixels) else _COMPRESSED_DRAWN_CRISPNESS
    return ContentClass.LOGO if _crispness(pixels) >= least else ContentClass.PHOTO


def is_drawn(pixels: Pixels) -> bool:
    """Whether the picture is cleanly drawn, which calls for other encoders than a camera's."""
    return _crispness(pixels) >= _DRAWN_CRISPNESS


def _crispness(pixels: Pixels) -> float:
    """The share of all change between neighbours that comes in hard edges; 0 unless it is mostly flat.

    Drawings are flat areas between edges. A camera leaves shading everywhere, even in a cut-out.
    """
    rows = pixels[:: max(1, len(pixels) // _SAMPLED_ROWS)].astype(np.int16)
    steps = np.maximum.reduce([np.abs(np.diff(rows[..., channel])) for channel in range(rows.shape[2])])
    if 2 * np.count_nonzero(steps <= _FLAT_STEP) < steps.size:
        return 0
    total = steps.sum()
    return float(steps[steps > _EDGE_STEP].sum() / total) if total else 1


def _shrink(grey: Plane) -> Plane:
    while max(grey.shape) > _WORKING_SIDE and min(grey.shape) > 1:
        height, width = grey.shape[0] // 2, grey.shape[1] // 2
        grey = cv2.resize(grey[: 2 * height, : 2 * width], (width, height), interpolation=cv2.INTER_AREA)
    return grey


def _count_glyphs(grey: Plane) -> int:
    """How many two-tone shapes stand in lines, dark on light or light on dark."""
    surround = cv2.blur(grey, _INK_WINDOW)
    glyphs = 0
    for contrast in (cv2.subtract(surround, grey), cv2.subtract(grey, surround)):
        ink = cv2.threshold(contrast, _INK_CONTRAST, 255, cv2.THRESH_BINARY)[1]
        boxes = cv2.connectedComponentsWithStats(ink)[2][1:]
        width, height, area = boxes[:, 2:].T
        fill = area / (width * height)
        lettered = (
            (width <= 5 * height) & (3 * width >= height) & (fill >= 0.2) & (fill <= 0.75)
        )  # Not ribs or dots.
        boxes = boxes[lettered & (height >= _MIN_GLYPH_HEIGHT)]
        boxes = boxes[np.argsort(-boxes[:, 4], kind="stable")[:_MAX_SHAPES], :4]
        boxes = _in_lines(boxes)
        glyphs += len(_in_lines(boxes[[_is_two_tone(grey, *box) for box in boxes.tolist()]]))
    return glyphs


def _in_lines(boxes: Plane) -> Plane:
    """The boxes with a close neighbour of like height on about the same baseline."""
    left, top, width, height = boxes.T
    bottom = top + height
    one, other = np.nonzero(np.abs(bottom[:, None] - bottom) <= (height // 4)[:, None])
    gap = left[other] - left[one] - width[one]
    taller, shorter = np.maximum(height[one], height[other]), np.minimum(height[one], height[other])
    follows = (one != other) & (gap >= -1) & (gap <= 0.6 * taller) & (taller <= 1.6 * shorter)
    return boxes.take(np.union1d(one[follows], other[follows]), axis=0)


def _is_two_tone(grey: Plane, left: int, top: int, width: int, height: int) -> bool:
    margin = 1 + height // 6
    patch = grey[max(0, top - margin) : top + height + margin, max(0, left - margin) : left + width + margin]
    tones = cv2.threshold(patch, 0, 1, cv2.THRESH_OTSU)[1]
    mean, deviation = (value.item() for value in cv2.meanStdDev(patch))
    light = cv2.countNonZero(tones) / patch.size
    explained = light * (cv2.mean(patch, tones)[0] - mean) ** 2
    return bool(explained > _TWO_TONE * (1 - light) * deviation**2)
