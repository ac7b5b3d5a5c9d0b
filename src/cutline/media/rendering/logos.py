"""Reads a brand's logo, and keeps it visible on any background."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import pyvips
from PIL import Image

from cutline.base.errors import InvalidInput, TooLarge
from cutline.base.memory import reserved
from cutline.base.warning import ResultWarning
from cutline.media.rendering.artwork import on_plate
from cutline.media.rendering.colours import NEAR_BLACK, WHITE, Colour, contrast, most_readable
from cutline.media.rendering.pictures import fitted, trimmed
from cutline.media.rendering.shown import MOST_ENLARGED

MAX_LOGO_PIXELS = 40_000_000
_BYTES_PER_PIXEL = 12  # An interlaced 16-bit PNG is held whole.
_FORMATS = ("PNG", "JPEG", "WEBP")
_KEPT_SIDE = 1200
_FAINT_CONTRAST = 1.5


def read_logo(path: Path, *, name: str, pause: Callable[[], None] = lambda: None) -> Image.Image:
    """The logo as upright sRGB with opacity, without its empty margins."""
    try:
        with Image.open(path, formats=_FORMATS) as header:
            pixels = header.width * header.height
        if pixels > MAX_LOGO_PIXELS:
            raise Image.DecompressionBombError
        with reserved(_BYTES_PER_PIXEL * pixels, name=name, pause=pause):
            return trimmed(_decode(path))
    except (Image.DecompressionBombError, Image.DecompressionBombWarning):
        raise TooLarge(f"Cannot use {name} as a logo: it is over {MAX_LOGO_PIXELS:,} pixels.") from None
    except (OSError, SyntaxError, pyvips.Error) as error:
        raise InvalidInput(
            f"Cannot read {name} as a logo: wanted a whole PNG, JPEG or WebP file.", code="invalid_logo"
        ) from error


def logo_warnings(path: Path, scale: float) -> Iterator[ResultWarning]:
    """For the logo at *path*, which is drawn at up to *scale* times its size."""
    with Image.open(path, formats=_FORMATS) as header:
        if header.format != "MPO" and getattr(header, "is_animated", False):
            message = "The brand's logo is animated, and only its first frame is used."
            yield ResultWarning(code="frames_left_out", message=message)
    if scale > MOST_ENLARGED:
        message = f"The brand's logo is enlarged {scale:.1f} times, and may look blurred."
        yield ResultWarning(code="logo_enlarged", message=message)


def _decode(path: Path) -> Image.Image:
    pyvips.cache_set_max(0)  # Its cache would keep the whole picture while the video is made.
    logo = pyvips.Image.thumbnail_source(
        pyvips.Source.new_from_file(str(path)),
        _KEPT_SIDE,
        size="down",
        output_profile="srgb",
        option_string="fail_on=truncated",
    ).colourspace("srgb")
    mode = "RGBA" if logo.hasalpha() else "RGB"
    return Image.frombytes(mode, (logo.width, logo.height), logo.write_to_memory()).convert("RGBA")


def logo_on(logo: Image.Image, background: Colour, width: float, height: float) -> Image.Image:
    """*logo* within the box, on a plate of its own if much of its outline would vanish into *background*."""
    # A wordmark as tall as a round badge would look far heavier.
    height *= min(1, (logo.height / logo.width) ** 0.3)
    plain = fitted(logo, width, height)
    lost = _lost_colour(plain, background)
    if lost is None:
        return plain
    padding = min(0.3 * plain.height, 0.1 * width)
    inner = fitted(logo, width - 2.6 * padding, 0.8 * plain.height)
    return on_plate(inner, most_readable(lost, WHITE, NEAR_BLACK), (1.3 * padding, padding), padding)


def _lost_colour(logo: Image.Image, background: Colour) -> Colour | None:
    pixels = np.asarray(logo)
    solid = np.pad(pixels[..., 3] > 128, 1)
    if solid[1:-1, 1:-1].all():
        return None  # It brings its own background.
    inner = solid[:-2, 1:-1] & solid[2:, 1:-1] & solid[1:-1, :-2] & solid[1:-1, 2:]
    outline = pixels[solid[1:-1, 1:-1] & ~inner]
    samples = [(red, green, blue) for red, green, blue, _ in outline[:: len(outline) // 200 + 1].tolist()]
    lost = [colour for colour in samples if contrast(colour, background) < _FAINT_CONTRAST]
    return lost[len(lost) // 2] if len(lost) > 0.3 * len(samples) else None
