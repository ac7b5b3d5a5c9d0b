"""Choose how to decode a picture into strips, and say what memory that takes."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from PIL import ExifTags, Image

from cutline.media.imaging.colour import Conversion, conversion_to_srgb, is_hdr, tone_map
from cutline.media.imaging.container import HEADER_BYTES, CodePoints, avif_code_points, png_code_points
from cutline.media.imaging.heif_file import HeifFile
from cutline.media.imaging.pixels import SIDEWAYS, DeepPixels
from cutline.media.imaging.reading import is_animated, orientation

STRIP_PIXELS = 500_000  # This bounds the copies of pixels, and the gap between checkpoints.
LARGE_PIXELS = 16_000_000  # Up to here, Pillow decodes every format within bounds.
_HEADROOM = 2  # A decoder that can shrink leaves Lanczos this much to do.
_GREY_MODES = ("1", "L", "LA", "I", "I;16", "I;16L", "I;16B", "F")
# Bytes a pixel that Pillow takes beside the finished image, at the greatest depth.
_PILLOW_COPIES = {"WEBP": 13, "AVIF": 19, "HEIF": 14}
_STREAMED_TIFFS = ("tiff_lzw", "tiff_adobe_deflate", "tiff_deflate", "packbits")


@dataclass(frozen=True, kw_only=True)
class Decoding:
    """*strips* gives the picture as stored, from top to bottom, at *scale* times its size.

    A strip is L, LA, RGB, RGBA or CMYK. *turn* and *conversion* are still to be applied.
    """

    strips: Callable[[], Iterator[Image.Image]]
    memory: int
    memory_at_first: int = 0  # On top of that, and freed before the first strip.
    turn: int
    conversion: Conversion | None
    scale: tuple[float, float] = (1, 1)


def choose_decoding(image: Image.Image, source: Path, share: float) -> Decoding:
    """For *image*, opened from *source*, which is wanted at *share* of its width."""
    points, large = _code_points(image, source), image.width * image.height > LARGE_PIXELS
    hdr = points if is_hdr(points) else None
    if image.format in ("AVIF", "HEIF") and (large or hdr) and (found := _by_tiles(image, source, hdr)):
        return found
    if image.format == "WEBP" and large:
        return _shrunk_webp(image, source, share)
    if image.format == "PNG" and hdr and image.mode == ("RGBA" if image.has_transparency_data else "RGB"):
        return _deep_png(image, source, hdr)
    if (
        large
        and image.mode == "RGB"
        and image.info.get("compression") in _STREAMED_TIFFS
        and (found := _streamed_tiff(image, source))
    ):
        return found
    return _whole(image, source, share, large=large)


def find_conversion(image: Image.Image, source: Path) -> Conversion | None:
    """How to bring the colours of *image*, opened from *source*, to sRGB; None if they are there."""
    return conversion_to_srgb(_colour_mode(image), image.info.get("icc_profile"), _code_points(image, source))


def _code_points(image: Image.Image, source: Path) -> CodePoints | None:
    if nclx := image.info.get("nclx_profile"):
        return CodePoints(primaries=nclx["color_primaries"], transfer=nclx["transfer_characteristics"])
    read = {"AVIF": avif_code_points, "PNG": png_code_points}.get(str(image.format))
    return read(_head(source)) if read else None


def _head(source: Path) -> bytes:
    with source.open("rb") as file:
        return file.read(HEADER_BYTES)


def _whole(image: Image.Image, source: Path, share: float, *, large: bool) -> Decoding:
    width, height = image.size
    kept = at_first = 0
    if copies := _PILLOW_COPIES.get(str(image.format)):
        kept = copies * width * height + 2 * source.stat().st_size
    elif image.format in ("JPEG", "MPO"):
        at_first = _jpeg_coefficients(image, source, large=large)
    elif image.format == "TIFF":
        at_first = _tiff_buffers(image, source)
    elif is_animated(image) or image.info.get("compression"):  # The frame to go back to, or BMP's runs.
        kept = 4 * width * height
    drafted = image.draft(None, (math.ceil(_HEADROOM * share * width), math.ceil(_HEADROOM * share * height)))
    scale = drafted[1][2] / width if drafted else 1

    def strips() -> Iterator[Image.Image]:
        image.load()
        for top, rows in _bands(*image.size):
            yield _to_eight_bits(image.crop((0, top, image.width, top + rows)))

    return Decoding(
        strips=strips,
        memory_at_first=at_first,
        memory=kept + image.width * image.height * (1 if image.mode in ("1", "L", "P") else 4),
        turn=orientation(image),
        conversion=find_conversion(image, source),
        scale=(scale, scale),
    )


def _jpeg_coefficients(image: Any, source: Path, *, large: bool) -> int:
    """A file of several scans is held whole, two bytes a sample, however small it is decoded."""
    if not image.info.get("progressive"):
        if not large:
            return 0
        import pyvips  # Pillow does not report a file that has one scan for each colour.

        if not pyvips.Image.jpegload_source(pyvips.Source.new_from_file(str(source))).get("jpeg-multiscan"):
            return 0
    samples = [across * down for _, across, down, _ in image.layer]
    return int(2 * image.width * image.height * sum(samples) // max(*samples, 1))


def _tiff_buffers(image: Any, source: Path) -> int:
    """libtiff maps the file and unpacks a strip or tile whole, and Pillow turns a copy."""
    turned = 4 * image.width * image.height * _is_turned_tiff(image)
    return int(turned + (source.stat().st_size + _tiff_strip(image)) * image.use_load_libtiff)


def _is_turned_tiff(image: Any) -> bool:
    return bool(image.tag_v2.get(ExifTags.Base.Orientation, 1) != 1)


def _tiff_strip(image: Any) -> int:
    tags, tag = image.tag_v2, ExifTags.Base
    rows = tags.get(tag.TileLength) or min(tags.get(tag.RowsPerStrip, image.height), image.height)
    depth = max(sum(tags.get(tag.BitsPerSample, ())) // 8, 4)
    return int(rows * max(tags.get(tag.TileWidth, 0), image.width) * depth)


def _streamed_tiff(image: Image.Image, source: Path) -> Decoding | None:
    """A scan is read a strip at a time, if it has several: its file and its pixels may not both fit."""
    import pyvips

    scan = pyvips.Image.tiffload_source(
        pyvips.Source.new_from_file(str(source)), access="sequential", fail_on="error"
    )
    if _is_turned_tiff(image) or scan.bands != 3 or 2 * _tiff_strip(image) > 4 * image.width * image.height:
        return None
    plain = scan.cast("uchar", shift=True)
    return Decoding(
        strips=lambda: map(Image.fromarray, _vips_strips(plain)),
        memory=2 * _tiff_strip(image),
        turn=1,
        conversion=find_conversion(image, source),
    )


def _by_tiles(image: Image.Image, source: Path, hdr: CodePoints | None) -> Decoding | None:
    from cutline.media.imaging.heif_decoding import heif_picture, heif_turn

    file, turn, size = HeifFile(source.read_bytes()), orientation(image), image.size
    if image.format == "HEIF":  # Pillow gives its size as it is once turned.
        turn = heif_turn(file)
        size = size[::-1] if turn in SIDEWAYS else size
    if not (picture := heif_picture(file, size)):
        return None
    mode = _colour_mode(image) + "A" * image.has_transparency_data
    return Decoding(
        strips=lambda: (_from_deep(strip, hdr).convert(mode) for strip in picture.strips(STRIP_PIXELS)),
        memory=picture.memory + 4 * source.stat().st_size,
        turn=turn,
        conversion=None if hdr else find_conversion(image, source),
    )


def _shrunk_webp(image: Image.Image, source: Path, share: float) -> Decoding:
    """libwebp shrinks a picture while it decodes, which Pillow cannot ask for."""
    import pyvips

    pixels, head = image.width * image.height, _head(source)
    scale = min(max(share, min(_HEADROOM * share, math.sqrt(LARGE_PIXELS / 2 / pixels))), 1)
    shrunk = pyvips.Image.webpload_source(
        pyvips.Source.new_from_file(str(source)), scale=scale, fail_on="truncated"
    )
    # Lossless pixels, and so alpha, refer to any earlier ones: they are held at full size.
    unshrunk = 5 if b"ALPH" in head else 4.1 if b"VP8L" in head else 0
    mode = "RGBA" if image.has_transparency_data else "RGB"
    return Decoding(
        strips=lambda: (Image.fromarray(strip).convert(mode) for strip in _vips_strips(shrunk)),
        memory=int(unshrunk * pixels + 8 * shrunk.width * shrunk.height + 2 * source.stat().st_size),
        turn=orientation(image),
        conversion=find_conversion(image, source),
        scale=(shrunk.width / image.width, shrunk.height / image.height),
    )


def _deep_png(image: Image.Image, source: Path, hdr: CodePoints) -> Decoding:
    """Pillow would keep eight bits of the sixteen, and tone mapping would show the steps."""
    import pyvips

    deep = pyvips.Image.pngload_source(
        pyvips.Source.new_from_file(str(source)), access="sequential", fail_on="truncated"
    )
    deep = deep if deep.format == "ushort" else (deep * 257).cast("ushort")
    return Decoding(
        strips=lambda: (_from_deep(strip, hdr) for strip in _vips_strips(deep)),
        memory=8 * image.width * image.height * bool(image.info.get("interlace")),
        turn=orientation(image),
        conversion=None,
    )


def _vips_strips(image: Any) -> Iterator[Any]:
    import pyvips

    pyvips.cache_set_max(0)  # Its cache would keep the decoded picture.
    region, kind = pyvips.Region.new(image), np.uint16 if image.format == "ushort" else np.uint8
    for top, rows in _bands(image.width, image.height):
        yield np.frombuffer(region.fetch(0, top, image.width, rows), kind).reshape(rows, image.width, -1)


def _bands(width: int, height: int) -> Iterator[tuple[int, int]]:
    rows = STRIP_PIXELS // width + 1
    return ((top, min(rows, height - top)) for top in range(0, height, rows))


def _from_deep(strip: DeepPixels, hdr: CodePoints | None) -> Image.Image:
    plain = (strip >> 8).astype(np.uint8)
    if hdr:
        plain[..., :3] = tone_map(hdr, strip[..., :3])
    return Image.fromarray(plain)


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
