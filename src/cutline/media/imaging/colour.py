"""Convert decoded pixels to sRGB, from an ICC profile, H.273 code points or bare CMYK."""

from __future__ import annotations

import functools
import io
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageCms

from cutline.media.imaging.container import CodePoints
from cutline.media.imaging.pixels import DeepPixels, Pixels

Conversion = Callable[[Image.Image], Image.Image]
_Light = NDArray[np.floating]

_BT709 = ((0.640, 0.330), (0.300, 0.600), (0.150, 0.060))
_P3 = ((0.680, 0.320), (0.265, 0.690), (0.150, 0.060))
_WIDE_PRIMARIES = {9: ((0.708, 0.292), (0.170, 0.797), (0.131, 0.046)), 11: _P3, 12: _P3}
_D65 = (0.3127, 0.3290)
_LINEAR, _PQ, _HLG = 8, 16, 18
_HDR_WHITE_NITS = 203  # ITU-R BT.2408.
_KNEE = 0.6  # HDR light is kept up to this share of white, and compressed above it.


def is_hdr(code_points: CodePoints | None) -> bool:
    return code_points is not None and code_points.transfer in (_PQ, _HLG)


def conversion_to_srgb(mode: str, profile: bytes | None, code_points: CodePoints | None) -> Conversion | None:
    """How to turn an image of *mode* (L, RGB or CMYK) into sRGB; None if its values already are."""
    if code_points and is_hdr(code_points):
        return functools.partial(_from_code_points, code_points)
    if profile and (transform := _icc_transform(profile, mode)):
        return None if _changes_nothing(transform, mode) else transform.apply
    if mode == "CMYK":
        return _from_press_inks
    if code_points and (code_points.primaries in _WIDE_PRIMARIES or code_points.transfer == _LINEAR):
        return functools.partial(_from_code_points, code_points)
    return None


def _icc_transform(profile: bytes, mode: str) -> ImageCms.ImageCmsTransform | None:
    """None for a broken profile, or one for other channels: browsers ignore those too."""
    try:
        return ImageCms.buildTransform(
            io.BytesIO(profile),
            ImageCms.createProfile("sRGB"),
            mode,
            "RGB",
            ImageCms.Intent.RELATIVE_COLORIMETRIC,
            ImageCms.Flags.BLACKPOINTCOMPENSATION,
        )
    except ImageCms.PyCMSError:
        return None


def _changes_nothing(transform: ImageCms.ImageCmsTransform, mode: str) -> bool:
    """Profiles of sRGB go by many names, so try some colours."""
    steps = np.arange(0, 256, 17, dtype=np.uint8)
    probe = Image.fromarray(np.stack(np.meshgrid(steps, steps, steps), axis=-1).reshape(16, -1, 3))
    probe = probe.convert(mode)
    change = np.asarray(transform.apply(probe), dtype=int) - np.asarray(probe.convert("RGB"))
    return bool(np.abs(change).max() <= 1)


def _from_press_inks(image: Image.Image) -> Image.Image:
    import pyvips  # Only for its built-in press profile; without one, inks come out neon.

    inks = pyvips.Image.new_from_memory(image.tobytes(), *image.size, 4, "uchar").copy(interpretation="cmyk")
    converted = inks.icc_transform("srgb", input_profile="cmyk", black_point_compensation=True)
    return Image.fromarray(converted.numpy().reshape(image.height, image.width, 3))


def _from_code_points(code_points: CodePoints, image: Image.Image) -> Image.Image:
    return Image.fromarray(tone_map(code_points, np.asarray(image.convert("RGB"))))


def tone_map(code_points: CodePoints, values: Pixels | DeepPixels) -> Pixels:
    """RGB *values* of 8 or 16 bits as sRGB. HDR's highlights are compressed to fit."""
    light = _decoding_table(code_points.transfer, 256**values.itemsize).astype(np.float32)[values]
    if code_points.transfer == _HLG:
        light *= (light @ np.array([0.2627, 0.6780, 0.0593], np.float32))[..., None] ** 0.2
        light *= 1000 / _HDR_WHITE_NITS
    if primaries := _WIDE_PRIMARIES.get(code_points.primaries):
        light = light @ np.linalg.solve(_to_xyz(_BT709), _to_xyz(primaries)).T.astype(np.float32)
    if is_hdr(code_points):
        light = _compress_highlights(light)
    light = light.clip(0, 1)
    coded = np.where(light <= 0.0031308, 12.92 * light, 1.055 * light ** (1 / 2.4) - 0.055)
    pixels: Pixels = np.rint(coded * 255).astype(np.uint8)
    return pixels


@functools.cache
def _decoding_table(transfer: int, levels: int) -> _Light:
    code = np.arange(levels) / (levels - 1)
    if transfer == _LINEAR:
        return code
    if transfer == _PQ:
        root = code ** (1 / 78.84375)
        share = (np.maximum(root - 0.8359375, 0) / (18.8515625 - 18.6875 * root)) ** (1 / 0.1593017578125)
        return share * (10_000 / _HDR_WHITE_NITS)
    if transfer == _HLG:
        return np.where(
            code <= 0.5, code**2 / 3, (np.exp((code - 0.55991073) / 0.17883277) + 0.28466892) / 12
        )
    return np.where(code <= 0.04045, code / 12.92, ((code + 0.055) / 1.055) ** 2.4)


def _to_xyz(primaries: tuple[tuple[float, float], ...]) -> _Light:
    corners = np.array([(x / y, 1, (1 - x - y) / y) for x, y in (*primaries, _D65)]).T
    return np.asarray(corners[:, :3] * np.linalg.solve(corners[:, :3], corners[:, 3]))


def _compress_highlights(light: _Light) -> _Light:
    """Halfway between keeping the hue, which makes a faint tint stand out, and fading it toward white."""
    gains = np.maximum(light, _KNEE)
    excess = (gains - _KNEE) / (1 - _KNEE)
    gains = (_KNEE + (1 - _KNEE) * excess / (1 + excess)) / gains
    compressed: _Light = light * (gains + gains.min(axis=-1, keepdims=True)) / 2
    return compressed
