"""How well marks on a plain ground survive, such as a price in small grey print.

One word fills too little of a 256 px tile to move its score: a card can pass at 80 with its digits
smeared. So each glyph-sized cell of such marks is compared on its own, against its own contrast.
"""

from __future__ import annotations

import cv2
import numpy as np

from cutline.media.imaging.metric import BACKGROUNDS
from cutline.media.imaging.pixels import Pixels, flatten, has_alpha
from cutline.media.imaging.xyb import Plane

_CELL = 16
_BAND = 16 * _CELL
_PLAIN_STEP = 2
_PLAIN_SHARE = 0.4  # Of a cell and the eight around it.
_MARK_DEVIATION = 10  # Anything fainter is texture or noise.


class Marks:
    """The cells of an original that hold marks on a plain ground."""

    def __init__(self, pixels: Pixels) -> None:
        self._layers = []
        for background in BACKGROUNDS if has_alpha(pixels) else BACKGROUNDS[:1]:
            grey = _grey(pixels, background)
            steps = cv2.morphologyEx(grey, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
            plain = _cell_means(cv2.threshold(steps, _PLAIN_STEP, 255, cv2.THRESH_BINARY_INV)[1])
            variances = _cell_variances(grey)
            marked = (cv2.blur(plain, (3, 3)) >= 255 * _PLAIN_SHARE) & (variances >= _MARK_DEVIATION**2)
            if marked.any():
                self._layers.append((background, grey, marked, variances[marked]))

    def legibility(self, pixels: Pixels) -> float:
        """100 less the error in the worst cell, as a percentage of that cell's contrast."""
        worst = 0.0
        for background, grey, marked, variances in self._layers:
            errors = _cell_variances(cv2.subtract(_grey(pixels, background), grey, dtype=cv2.CV_16S))
            worst = max(worst, float((errors[marked] / variances).max()))
        return float(100 - 100 * np.sqrt(worst))


def _grey(pixels: Pixels, background: int) -> Plane:
    grey = cv2.cvtColor(flatten(pixels, background), cv2.COLOR_RGB2GRAY)
    height, width = grey.shape
    return cv2.copyMakeBorder(grey, 0, -height % _CELL, 0, -width % _CELL, cv2.BORDER_REPLICATE)


def _cell_means(plane: Plane) -> Plane:
    for _ in range(_CELL.bit_length() - 1):  # Halving is OpenCV's fast path.
        plane = cv2.resize(plane, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    return plane


def _cell_variances(plane: Plane) -> Plane:
    bands = (plane[top : top + _BAND].astype(np.float32) for top in range(0, len(plane), _BAND))
    return np.vstack([_cell_means(band * band) - _cell_means(band) ** 2 for band in bands])
