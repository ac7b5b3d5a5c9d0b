"""Turn any readable image into upright 8-bit sRGB pixels of a wanted size, with no metadata."""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image

from cutline.base.checkpoint import Checkpoint, unchecked
from cutline.base.fit import Fit
from cutline.base.memory import reserved
from cutline.media.imaging.colour import Conversion
from cutline.media.imaging.decoding import STRIP_PIXELS, Decoding, choose_decoding
from cutline.media.imaging.pixels import MIRRORED, SIDEWAYS, UPSIDE_DOWN, Pixels, has_alpha, stored_view
from cutline.media.imaging.reading import is_animated, opened, orientation
from cutline.media.imaging.records import ImageInfo

_Box = tuple[float, float, float, float]

_LANCZOS_RADIUS = 3
_PREMULTIPLIED = {"RGBA": "RGBa", "LA": "La"}  # Or what is hidden would bleed into the edges.
_STRIP_BYTES_PER_PIXEL = 40


def inspect(source: Path, *, name: str) -> ImageInfo:
    """Read only the header of *source*, which errors call *name*.

    Raises:
        InvalidInput: The file is missing, empty, damaged or not an image.
        TooLarge: It has more than `MAX_PIXELS`.
    """
    with opened(source, name=name) as image:
        width, height = _upright_size(image)
        return ImageInfo(
            format={"MPO": "jpeg", "HEIF": "heic"}.get(str(image.format), str(image.format).lower()),
            width=width,
            height=height,
            has_alpha=image.has_transparency_data,
            animated=is_animated(image),
        )


def fitted_size(width: int, height: int, fit: Fit | None) -> tuple[int, int]:
    """The size that `normalize` gives an upright picture of *width* by *height*."""
    return _plan(width, height, fit)[1]


def normalize(source: Path, *, name: str, fit: Fit | None, checkpoint: Checkpoint = unchecked) -> Pixels:
    """Decode the first frame of *source*, scaled down into *fit*, once there is memory for it.

    Raises as `inspect` and `memory.reserved` do.
    """
    checkpoint("before_decode")
    with opened(source, name=name) as image:
        decoding, box, size, memory = _prepare(image, source, fit)
        with reserved(memory, name=name, pause=partial(checkpoint, "before_decode")):
            width, height = size[::-1] if decoding.turn in SIDEWAYS else size
            pixels = np.empty((height, width, 3 + image.has_transparency_data), np.uint8)
            stored, top = stored_view(pixels, decoding.turn), 0
            for band in _resample(decoding.strips(), box, size, checkpoint):
                stored[top : top + band.height] = _to_srgb(band, decoding.conversion)
                top += band.height
            # The decoder's memory goes before its reservation does.
            del decoding
            image.close()
            opaque = has_alpha(pixels) and pixels[..., 3].min() == 255
            return np.ascontiguousarray(pixels[..., :3]) if opaque else pixels


def memory_to_normalize(source: Path, *, name: str, fit: Fit | None) -> int:
    """About the most that `normalize` takes."""
    with opened(source, name=name) as image:
        return _prepare(image, source, fit)[-1]


def _upright_size(image: Image.Image) -> tuple[int, int]:
    return image.size[::-1] if orientation(image) in SIDEWAYS else image.size


def _prepare(
    image: Image.Image, source: Path, fit: Fit | None
) -> tuple[Decoding, _Box, tuple[int, int], int]:
    """The decoding, the part of its pixels to keep, the size to give that before turning, and the memory."""
    width, height = _upright_size(image)
    (left, top, right, bottom), size = _plan(width, height, fit)
    decoding = choose_decoding(image, source, size[0] / (right - left))
    if decoding.turn in MIRRORED:
        left, right = width - right, width - left
    if decoding.turn in UPSIDE_DOWN:
        top, bottom = height - bottom, height - top
    if decoding.turn in SIDEWAYS:
        (left, top, right, bottom), size = (top, left, bottom, right), size[::-1]
    across, down = decoding.scale
    result = (3 + image.has_transparency_data) * size[0] * size[1]
    memory = max(decoding.memory, result) + max(decoding.memory_at_first, result)
    memory += _STRIP_BYTES_PER_PIXEL * STRIP_PIXELS
    return decoding, (left * across, top * down, right * across, bottom * down), size, memory


def _plan(width: int, height: int, fit: Fit | None) -> tuple[_Box, tuple[int, int]]:
    """The part of the picture to keep, and the size to give it."""
    return fit.plan(width, height) if fit else ((0, 0, width, height), (width, height))


def _resample(
    strips: Iterator[Image.Image], box: _Box, size: tuple[int, int], checkpoint: Checkpoint
) -> Iterator[Image.Image]:
    """Bands of *box* at *size*. Each strip is narrowed as it comes, and kept only while a band needs it."""
    left, top, right, bottom = box
    width, height = size
    step = (bottom - top) / height
    unscaled = (right - left, bottom - top) == size
    margin = 0 if unscaled else math.ceil(_LANCZOS_RADIUS * step)
    rows = max(1, int(STRIP_PIXELS / width / step))
    held: deque[tuple[int, Image.Image]] = deque()  # With the first row of each.
    read, mode = 0, ""
    for start in range(0, height, rows):
        stop = min(start + rows, height)
        upper, lower = top + start * step, min(top + stop * step, bottom)
        first, last = max(0, int(upper) - margin), math.ceil(lower) + margin
        while held and held[0][0] + held[0][1].height <= first:
            held.popleft()
        while read < last and (strip := next(strips, None)):
            checkpoint("after_decode")
            mode, row, read = strip.mode, read, read + strip.height
            within: _Box = (left, 0, min(right, strip.width), strip.height)
            if unscaled and read > first:
                held.append((row, strip.crop(within)))
            elif read > first:
                strip = strip.convert(_PREMULTIPLIED[mode]) if mode in _PREMULTIPLIED else strip
                held.append((row, strip.resize((width, strip.height), Image.Resampling.LANCZOS, within)))
        band = Image.new(held[0][1].mode, (width, min(last, read) - first))
        for row, narrowed in held:
            band.paste(narrowed, (0, row - first))
        if not unscaled:
            within = (0, upper - first, width, min(lower - first, band.height))
            band = band.resize((width, stop - start), Image.Resampling.LANCZOS, within).convert(mode)
        yield band


def _to_srgb(band: Image.Image, conversion: Conversion | None) -> Pixels:
    """What alpha hides is erased, since it may be private."""
    if not band.mode.endswith("A"):
        return np.asarray((conversion(band) if conversion else band).convert("RGB"))
    alpha = np.asarray(band.getchannel("A"))
    pixels: Pixels = np.dstack([_to_srgb(band.convert(band.mode[:-1]), conversion), alpha])
    pixels[alpha == 0] = 0
    return pixels
