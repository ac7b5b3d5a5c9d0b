"""The ways to encode a picture, each as a ladder of levels from smallest to best."""

from __future__ import annotations

import io
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

import numpy as np
from PIL import Image

from cutline.media.imaging.formats import ImageFormat
from cutline.media.imaging.pixels import Pixels, has_alpha
from cutline.media.imaging.records import EncoderSettings

Encoded = tuple[bytes, EncoderSettings]

# AV1 has 64 quantizers. These qualities reach each of them once, under each of libavif's tunings.
# Quality 100 is its lossless mode, which refuses `iq`.
_AVIF_FINE = [quality for quality in range(58, 100) if quality % 4 != 1]
_AVIF_QUALITIES = {
    "iq": (0, 3, *range(6, 35, 2), 35, 37, 39, 40, 42, 44, 45, 47, 49, 50, 52, 54, 55, 56, *_AVIF_FINE),
    "ssim": tuple(round(level * 100 / 63) for level in range(64)),
}
# libimagequant's error bound falls in a straight line to quality 100, so the steps shrink toward it.
_PALETTE_QUALITIES = (1, 2, 3, 5, 8, 14, 25, 38, 50, 60, 68, 75, 80, 84, 88, 91, 93, 95, 97, 98, 99, 100)

# The same for each format's thriftiest encoder, which also covers scoring a file of that format.
LEAST_MEMORY = {ImageFormat.JPEG: 12.5, ImageFormat.PNG: 12.5, ImageFormat.WEBP: 24, ImageFormat.AVIF: 49}
_EXACT_WEBP_MEMORY, _PALETTE_PNG_MEMORY = 40, 17
_TWO_PASS_PIXELS = 30_000_000  # Two passes hold all of a JPEG's coefficients.


@dataclass(frozen=True, kw_only=True)
class Encoder:
    """One format with every setting fixed but the level.

    A search begins at *start*, or where a quicker *scout* with the same levels points. From one level to
    the next, it expects the logarithm of the distortion to fall by *gain*, and that of the size to rise
    by *cost*. If it passes at a level under *unrivalled_below*, its format's later lossy encoders
    are skipped. *memory* is the bytes a pixel that a search takes with it, as measured on photos.
    """

    name: str
    format: ImageFormat
    encode: Callable[[Pixels, int], Encoded]
    memory: float
    levels: int = 1
    start: int = 0
    gain: float = 1
    cost: float = 1
    scout: Encoder | None = None
    unrivalled_below: int = 0
    lossless: bool = False


def jpeg(*, subsampling: str, progressive: bool, start: int, unrivalled_below: int = 0) -> Encoder:
    """JPEG with our own quantization tables, 16 levels to each halving of their steps."""

    def encode(pixels: Pixels, level: int) -> Encoded:
        step = 2 ** ((100 - level) / 16 - 2)
        chroma_step = step * (0.85 if subsampling == "4:2:0" else 1.4)
        settings: EncoderSettings = {"subsampling": subsampling, "progressive": progressive}
        image, tables = _without_spare_channels(pixels), [_quantization(step), _quantization(chroma_step)]
        data = b""
        if image.width * image.height <= _TWO_PASS_PIXELS:
            with suppress(OSError):  # The whole file must fit Pillow's buffer, which fine noise overflows.
                data = _save(image, ImageFormat.JPEG, qtables=tables, optimize=True, **settings)
        if not data:
            settings["progressive"] = False
            data = _save(image, ImageFormat.JPEG, qtables=tables, **settings)
        return data, {"step": round(step, 3), **settings}

    name = f"jpeg {subsampling}"
    return Encoder(
        name=name,
        format=ImageFormat.JPEG,
        encode=encode,
        memory=LEAST_MEMORY[ImageFormat.JPEG],
        levels=101,
        start=start,
        gain=0.032,
        cost=0.026,
        unrivalled_below=unrivalled_below,
    )


def _quantization(step: float) -> list[int]:
    """Steps that grow smoothly with frequency; the standard tables spend too much on the finest detail."""
    down, across = np.mgrid[:8, :8]
    shape = 1 + 0.36 * (np.hypot(down, across) + 0.2 * np.minimum(down, across)) ** 1.3
    shape[0, 0] = 1.25
    return [int(value) for value in np.rint(step * shape).clip(1, 255).flat]


def avif(*, tune: str, speed: int, start: int, scout: Encoder | None = None) -> Encoder:
    """AVIF with full-resolution colour. The *tune* `iq` suits photos, and `ssim` drawings."""

    def encode(pixels: Pixels, level: int) -> Encoded:
        settings: EncoderSettings = {
            "quality": _AVIF_QUALITIES[tune][level],
            "speed": speed,
            "subsampling": "4:4:4",
        }
        tuning = {"tune": tune, "sharpness": "3" if tune == "iq" else "0"}
        # One thread and one tile: the bytes must not depend on the machine.
        data = _save(
            Image.fromarray(pixels),
            ImageFormat.AVIF,
            max_threads=1,
            autotiling=False,
            advanced=tuning,
            **settings,
        )
        return data, {**settings, "tune": tune}

    gain, cost = (0.033, 0.048) if tune == "iq" else (0.055, 0.03)
    name = f"avif {tune} speed {speed}"
    return Encoder(
        name=name,
        format=ImageFormat.AVIF,
        encode=encode,
        memory=LEAST_MEMORY[ImageFormat.AVIF],
        levels=len(_AVIF_QUALITIES[tune]),
        start=start,
        gain=gain,
        cost=cost,
        scout=scout,
    )


def lossy_webp(*, method: int, start: int) -> Encoder:
    """WebP's quality does most near 100, so the levels crowd there."""

    def encode(pixels: Pixels, level: int) -> Encoded:
        quality = round(108 - 8 * 2 ** ((45 - level) / 12), 1)
        return _as_set(ImageFormat.WEBP, {"quality": quality, "method": method}, pixels)

    return Encoder(
        name="webp",
        format=ImageFormat.WEBP,
        encode=encode,
        memory=LEAST_MEMORY[ImageFormat.WEBP],
        levels=46,
        start=start,
        gain=0.045,
        cost=0.06,
    )


def lossless_webp(*, method: int, effort: int) -> Encoder:
    encode = partial(_as_set, ImageFormat.WEBP, {"lossless": True, "method": method, "quality": effort})
    return Encoder(
        name="webp lossless", format=ImageFormat.WEBP, encode=encode, memory=_EXACT_WEBP_MEMORY, lossless=True
    )


def lossless_png(*, compress_level: int) -> Encoder:
    def encode(pixels: Pixels, level: int) -> Encoded:
        data = _save(_without_spare_channels(pixels), ImageFormat.PNG, compress_level=compress_level)
        return data, {"lossless": True, "compress_level": compress_level}

    return Encoder(
        name="png lossless",
        format=ImageFormat.PNG,
        encode=encode,
        memory=LEAST_MEMORY[ImageFormat.PNG],
        lossless=True,
    )


def palette(image_format: ImageFormat) -> Encoder:
    """At most 256 colours, undithered, stored as PNG or lossless WebP."""

    def encode(pixels: Pixels, level: int) -> Encoded:
        import pyvips  # Slow to load, and the renderer's assets never need it.

        quality = _PALETTE_QUALITIES[level]
        image = pyvips.Image.new_from_array(pixels, interpretation="srgb")
        data = image.pngsave_buffer(palette=True, Q=quality, dither=0, compression=1, keep="none")
        with Image.open(io.BytesIO(data)) as indexed:
            colours = len(indexed.getcolors() or ())
            if has_alpha(pixels):
                _restore_clear_and_solid(indexed, pixels[..., 3])
            if image_format is ImageFormat.PNG:
                data = _save(indexed, image_format, optimize=True)
            else:
                data = _save(
                    indexed.convert("RGBA" if has_alpha(pixels) else "RGB"), image_format, lossless=True
                )
        return data, {"palette": colours, "quality": quality}

    name, levels = f"{image_format} palette", len(_PALETTE_QUALITIES)
    return Encoder(
        name=name,
        format=image_format,
        encode=encode,
        memory=_PALETTE_PNG_MEMORY if image_format is ImageFormat.PNG else _EXACT_WEBP_MEMORY,
        levels=levels,
        start=7,
        gain=0.1,
        cost=0.045,
        unrivalled_below=9,
    )


def _restore_clear_and_solid(indexed: Image.Image, alpha: Pixels) -> None:
    """A palette entry averages its pixels, which would leave a faint box where the picture was clear."""
    indexed.apply_transparency()
    entries = np.array(indexed.getpalette("RGBA"), np.uint8).reshape(-1, 4)
    indexes = np.asarray(indexed)
    entries[np.unique(indexes[alpha == 255]), 3] = 255
    entries[np.unique(indexes[alpha == 0])] = 0
    indexed.putpalette(entries.tobytes(), "RGBA")


def _as_set(image_format: ImageFormat, settings: EncoderSettings, pixels: Pixels, level: int = 0) -> Encoded:
    return _save(Image.fromarray(pixels), image_format, **settings), settings


def _without_spare_channels(pixels: Pixels) -> Image.Image:
    image = Image.fromarray(pixels)
    for rows in (pixels[::32], pixels):  # A few rows settle it for nearly every colour picture.
        if not (np.array_equal(rows[..., 0], rows[..., 1]) and np.array_equal(rows[..., 0], rows[..., 2])):
            return image
    return image.convert(image.mode.replace("RGB", "L"))


def _save(image: Image.Image, image_format: ImageFormat, **options: object) -> bytes:
    buffer = io.BytesIO()
    image.save(buffer, image_format.name, **options)
    return buffer.getvalue()
