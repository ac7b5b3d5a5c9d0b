"""Pictures in memory: rows of 8-bit sRGB, with a fourth channel only if something is transparent."""

from __future__ import annotations

import io

import numpy as np
from numpy.typing import NDArray
from PIL import Image

Pixels = NDArray[np.uint8]
DeepPixels = NDArray[np.uint16]  # On their way from a decoder.
WHITE = 255
SIDEWAYS = (5, 6, 7, 8)  # EXIF orientations.
MIRRORED = (2, 3, 6, 7)
UPSIDE_DOWN = (3, 4, 7, 8)
_COPIED_PIXELS = 1_000_000


def has_alpha(pixels: Pixels) -> bool:
    return bool(pixels.shape[2] == 4)


def stored_view(upright: Pixels, orientation: int) -> Pixels:
    """*upright* as a file with this EXIF *orientation* stores it, sharing its memory."""
    down = -1 if orientation in UPSIDE_DOWN else 1
    across = -1 if orientation in MIRRORED else 1
    view = upright[::down, ::across]
    return view.swapaxes(0, 1) if orientation in SIDEWAYS else view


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
        pixels = np.empty((image.height, image.width, len(mode)), np.uint8)
        rows = _COPIED_PIXELS // image.width + 1
        for top in range(0, image.height, rows):  # Taken whole, they would be copied twice more.
            band = image.crop((0, top, image.width, min(top + rows, image.height)))
            pixels[top : top + rows] = np.asarray(band if band.mode == mode else band.convert(mode))
        return pixels
