"""Pictures in memory: rows of 8-bit sRGB, with a fourth channel only if something is transparent."""

from __future__ import annotations

import io

import numpy as np
from numpy.typing import NDArray
from PIL import Image

Pixels = NDArray[np.uint8]
WHITE = 255


def has_alpha(pixels: Pixels) -> bool:
    return bool(pixels.shape[2] == 4)


def flatten(pixels: Pixels, grey: int) -> Pixels:
    """*pixels* laid on a *grey* background."""
    if not has_alpha(pixels):
        return pixels
    picture = Image.fromarray(pixels)
    background = Image.new("RGB", picture.size, (grey, grey, grey))
    background.paste(picture, mask=picture)
    return np.asarray(background)


def decode_output(data: bytes) -> Pixels:
    """The pixels of a file that Cutline wrote; sources go through `normalize`."""
    with Image.open(io.BytesIO(data)) as image:
        mode = "RGBA" if image.has_transparency_data else "RGB"
        return np.asarray(image if image.mode == mode else image.convert(mode))
