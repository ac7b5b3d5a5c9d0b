"""Cuts a set text into lines or words, along its blank rows and columns, so that shaping is not disturbed."""

from __future__ import annotations

from itertools import pairwise

import numpy as np
from PIL import Image

from cutline.media.rendering.geometry import Box, between, even
from cutline.media.rendering.lettering import Lettering, reads_right_to_left

MAX_WORDS = 24  # A longer text comes line by line.
_SPACE = 0.2  # In type sizes: a wider gap lies between two words.


def split_words(image: Image.Image, lettering: Lettering, *, by: str) -> list[Box]:
    """Boxes on even pixels that tile *image*, in reading order."""
    ink = np.asarray(image.getchannel("A")) > 32
    rows, step = ink.sum(axis=1), image.height / lettering.lines
    cuts = [0]
    for line in range(1, lettering.lines):
        near = range(even((line - 0.2) * step), min(even((line + 0.25) * step) + 1, image.height), 2)
        cuts.append(
            min(
                near,
                key=lambda row: (rows[row - 1 : row + 1].sum(), abs(row - line * step)),
                default=cuts[-1],
            )
        )
    boxes = []
    for top, bottom in pairwise([*cuts, image.height + image.height % 2]):
        inked = np.flatnonzero(ink[top:bottom].any(axis=0))
        spaces = np.flatnonzero(np.diff(inked) > max(_SPACE * lettering.size, 3))
        if by != "word" or lettering.drawn.count(" ") >= MAX_WORDS:
            spaces = spaces[:0]
        edges = [
            0,
            *(even((inked[at] + inked[at + 1] + 1) / 2) for at in spaces),
            image.width + image.width % 2,
        ]
        words = [between(left, top, right, bottom) for left, right in pairwise(edges)]
        boxes += words[::-1] if reads_right_to_left(lettering.drawn) else words
    return [box for box in boxes if box.area]
