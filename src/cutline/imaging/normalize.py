"""Turn any readable image into upright 8-bit sRGB pixels of a wanted size, with no metadata."""

from __future__ import annotations

import math
from pathlib import Path

import numpy as np
from PIL import Image

from cutline.checkpoint import Checkpoint, unchecked
from cutline.fit import Fit
from cutline.imaging.colour import Conversion, conversion_to_srgb
from cutline.imaging.container import HEADER_BYTES, CodePoints, avif_code_points, png_code_points
from cutline.imaging.pixels import Pixels, has_alpha
from cutline.imaging.reading import opened, orientation
from cutline.imaging.records import ImageInfo

_Box = tuple[float, float, float, float]

_BAND_PIXELS = (
    2_000_000  # Source pixels resampled at a time, to bound memory and the gap between checkpoints.
)
_DRAFT_HEADROOM = 2  # JPEG may decode at a fraction of its size, but leaves Lanczos at least this to do.
_LANCZOS_RADIUS = 3
_GREY_MODES = ("1", "L", "LA", "I", "I;16", "I;16L", "I;16B", "F")
_TURNS = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}
_SIDEWAYS = (5, 6, 7, 8)


def inspect(source: Path, *, name: str) -> ImageInfo:
    """Read only the header of *source*, which errors call *name*.

    Raises:
        InvalidInput: The file is missing, empty, damaged or not an image.
        TooLarge: It has more than 100 megapixels.
    """
    with opened(source, name=name) as image:
        width, height = image.size[::-1] if orientation(image) in _SIDEWAYS else image.size
        found = {"MPO": "jpeg", "HEIF": "heic"}.get(str(image.format), str(image.format).lower())
        return ImageInfo(format=found, width=width, height=height)


def fitted_size(width: int, height: int, fit: Fit | None) -> tuple[int, int]:
    """The size that `normalize` gives an upright picture of *width* by *height*."""
    return _plan(width, height, fit)[1]


def normalize(source: Path, *, name: str, fit: Fit | None, checkpoint: Checkpoint = unchecked) -> Pixels:
    """Decode the first frame of *source*, scaled down into *fit*. Raises as `inspect` does."""
    checkpoint("before_decode")
    with opened(source, name=name) as image:
        turn = orientation(image)
        if fit and turn in _SIDEWAYS:
            fit = Fit(width=fit.height, height=fit.width, crop=fit.crop)
        box, size = _plan(*image.size, fit)
        box = _draft(image, box, size)
        conversion = find_conversion(image, source)
        image.load()
        result = _resample(image, box, size, conversion, checkpoint)
    pixels = np.asarray(result.transpose(_TURNS[turn]) if turn in _TURNS else result)
    return _tidy_alpha(pixels) if has_alpha(pixels) else pixels


def find_conversion(image: Image.Image, source: Path) -> Conversion | None:
    """How to bring the colours of *image*, opened from *source*, to sRGB; None if they are there."""
    code_points = None
    if nclx := image.info.get("nclx_profile"):
        code_points = CodePoints(primaries=nclx["color_primaries"], transfer=nclx["transfer_characteristics"])
    elif read := {"AVIF": avif_code_points, "PNG": png_code_points}.get(str(image.format)):
        with source.open("rb") as file:
            code_points = read(file.read(HEADER_BYTES))
    return conversion_to_srgb(_colour_mode(image), image.info.get("icc_profile"), code_points)


def _plan(width: int, height: int, fit: Fit | None) -> tuple[_Box, tuple[int, int]]:
    """The part of the picture to keep, and the size to give it."""
    if fit is None:
        return (0, 0, width, height), (width, height)
    kept_width, kept_height = width, height
    if fit.crop:
        kept_width = max(1, min(width, round(height * fit.width / fit.height)))
        kept_height = max(1, min(height, round(width * fit.height / fit.width)))
    left, top = (width - kept_width) // 2, (height - kept_height) // 2
    scale = min(1, fit.width / kept_width, fit.height / kept_height)
    size = max(1, round(kept_width * scale)), max(1, round(kept_height * scale))
    if fit.crop and scale < 1:
        size = min(fit.width, kept_width), min(fit.height, kept_height)
    return (left, top, left + kept_width, top + kept_height), size


def _draft(image: Image.Image, box: _Box, size: tuple[int, int]) -> _Box:
    share = _DRAFT_HEADROOM * size[0] / (box[2] - box[0])
    width, height = image.size
    drafted = image.draft(None, (math.ceil(width * share), math.ceil(height * share)))
    scale = drafted[1][2] / width if drafted else 1
    return box[0] * scale, box[1] * scale, box[2] * scale, box[3] * scale


def _resample(
    image: Image.Image,
    box: _Box,
    size: tuple[int, int],
    conversion: Conversion | None,
    checkpoint: Checkpoint,
) -> Image.Image:
    left, top, right, bottom = box
    width, height = size
    step = (bottom - top) / height
    margin = math.ceil(_LANCZOS_RADIUS * step)
    rows = max(1, int(_BAND_PIXELS / image.width / step))
    result = Image.new("RGBA" if image.has_transparency_data else "RGB", size)
    for start in range(0, height, rows):
        checkpoint("after_decode")
        stop = min(start + rows, height)
        upper, lower = top + start * step, min(top + stop * step, bottom)
        first, last = max(0, int(upper) - margin), min(image.height, math.ceil(lower) + margin)
        band = _to_eight_bits(image.crop((0, first, image.width, last)))
        within = (left, upper - first, right, lower - first)
        if (right - left, bottom - top) == size:
            band = band.crop(within)
        else:
            band = band.resize((width, stop - start), Image.Resampling.LANCZOS, within)
        result.paste(_to_srgb(band, conversion), (0, start))
    return result


def _colour_mode(image: Image.Image) -> str:
    return "L" if image.mode in _GREY_MODES else "CMYK" if image.mode == "CMYK" else "RGB"


def _to_eight_bits(band: Image.Image) -> Image.Image:
    """*band* as L, LA, RGB, RGBA or CMYK."""
    if band.mode.startswith(("I", "F")):  # Pillow would clip these to 255 and not scale them.
        values = np.asarray(band)
        scaled = values * (255 if band.mode == "F" else 1 / 257)
        grey = Image.fromarray(np.rint(np.nan_to_num(scaled).clip(0, 255)).astype(np.uint8))
        if (clear := band.info.get("transparency")) is not None:
            grey.putalpha(Image.fromarray(values != clear))
        return grey
    mode = _colour_mode(band) + ("A" if band.has_transparency_data else "")
    return band if band.mode == mode else band.convert(mode)


def _to_srgb(band: Image.Image, conversion: Conversion | None) -> Image.Image:
    if conversion is None:
        return band
    if not band.mode.endswith("A"):
        return conversion(band)
    converted = conversion(band.convert(band.mode[:-1]))
    converted.putalpha(band.getchannel("A"))
    return converted


def _tidy_alpha(pixels: Pixels) -> Pixels:
    """Drop an alpha channel that hides nothing. Otherwise erase what it hides, which may be private."""
    alpha = pixels[..., 3]
    if alpha.min() == 255:
        return np.ascontiguousarray(pixels[..., :3])
    return (pixels.view(np.uint32) * (alpha > 0)[..., None]).view(np.uint8)
