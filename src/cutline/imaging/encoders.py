"""The ways to encode a picture, each as a ladder of levels from smallest to best."""

from __future__ import annotations

import io
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from PIL import Image

from cutline.imaging.formats import ImageFormat
from cutline.imaging.pixels import Pixels
from cutline.imaging.records import EncoderSettings

Encoded = tuple[bytes, EncoderSettings]


@dataclass(frozen=True, kw_only=True)
class Encoder:
    """One format with all settings fixed but the level.

    The search starts at *start*. From one level to the next, it expects the logarithm of the
    distortion to fall by *gain*, and that of the size to rise by *cost*.
    """

    format: ImageFormat
    encode: Callable[[Pixels, int], Encoded]
    levels: range = range(1)
    start: int = 0
    gain: float = 1
    cost: float = 1
    lossless: bool = False


def _save(image: Image.Image, image_format: ImageFormat, **options: object) -> bytes:
    buffer = io.BytesIO()
    image.save(buffer, image_format.name, **options)
    return buffer.getvalue()


def _plain(image_format: ImageFormat, pixels: Pixels, settings: EncoderSettings) -> Encoded:
    return _save(Image.fromarray(pixels), image_format, **settings), settings


def _jpeg(pixels: Pixels, level: int, *, subsampling: str, progressive: bool) -> Encoded:
    step = 2 ** ((100 - level) / 16 - 1)
    radius = np.hypot(*np.mgrid[:8, :8]).ravel()
    table = np.rint(step * (1 + 0.3 * radius**1.3)).clip(1, 255).astype(int).tolist()
    settings: EncoderSettings = {"subsampling": subsampling, "progressive": progressive, "optimize": True}
    data = _save(Image.fromarray(pixels), ImageFormat.JPEG, qtables=[table, table], **settings)
    return data, {"step": round(step, 3), **settings}


def jpeg(*, subsampling: str, progressive: bool, start: int) -> Encoder:
    encode = partial(_jpeg, subsampling=subsampling, progressive=progressive)
    return Encoder(
        format=ImageFormat.JPEG, encode=encode, levels=range(101), start=start, gain=0.027, cost=0.022
    )


def lossy_webp(*, method: int, start: int) -> Encoder:
    def encode(pixels: Pixels, level: int) -> Encoded:
        return _plain(ImageFormat.WEBP, pixels, {"quality": level, "method": method})

    return Encoder(
        format=ImageFormat.WEBP, encode=encode, levels=range(101), start=start, gain=0.04, cost=0.06
    )


def lossless_webp(*, method: int, effort: int) -> Encoder:
    settings: EncoderSettings = {"lossless": True, "method": method, "quality": effort}
    return Encoder(
        format=ImageFormat.WEBP,
        encode=lambda pixels, _: _plain(ImageFormat.WEBP, pixels, settings),
        lossless=True,
    )


def lossless_png(*, compress_level: int) -> Encoder:
    settings: EncoderSettings = {"lossless": True, "compress_level": compress_level}
    return Encoder(
        format=ImageFormat.PNG,
        encode=lambda pixels, _: _plain(ImageFormat.PNG, pixels, settings),
        lossless=True,
    )
