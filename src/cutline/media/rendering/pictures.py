"""Reads the listing's pictures and prepares each for its scene."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from PIL import Image, ImageEnhance, ImageFilter

from cutline.base.errors import InvalidInput
from cutline.media.rendering.artwork import rounded_mask
from cutline.media.rendering.colours import Colour
from cutline.media.rendering.geometry import Box

_FORMATS = ("JPEG", "PNG", "WEBP")
_THUMBNAIL = (96, 96)
_FAINT = 1  # Opacity that nobody sees.


@contextmanager
def _opened(path: Path) -> Iterator[Image.Image]:
    try:
        with Image.open(path, formats=_FORMATS) as image:
            yield image
    except (OSError, SyntaxError, Image.DecompressionBombError) as error:
        raise InvalidInput(f"Cannot read the picture {path.name}: {error}.") from error


def read_picture(path: Path, at_least: tuple[int, int] | None = None) -> Image.Image:
    """The picture as RGB, or as RGBA if any of it is transparent. *at_least* allows a smaller decode."""
    with _opened(path) as image:
        if at_least:
            image.draft("RGB", at_least)
        picture = image.convert("RGBA" if image.has_transparency_data else "RGB")
    if picture.mode == "RGBA" and picture.getchannel("A").getextrema() == (255, 255):
        return picture.convert("RGB")
    return picture


def read_aspect(path: Path) -> float:
    """Width over height, from the file's header."""
    with _opened(path) as image:
        return image.width / image.height


def read_size(path: Path, *, trim: bool) -> tuple[int, int]:
    """Width and height; with *trim*, those of a cut-out without its empty margins."""
    with _opened(path) as image:
        return trimmed(image.convert("RGBA")).size if trim and image.has_transparency_data else image.size


def read_thumbnail(path: Path) -> Image.Image:
    """A small RGBA copy, to take colours from."""
    return read_picture(path, _THUMBNAIL).resize(_THUMBNAIL, Image.Resampling.NEAREST).convert("RGBA")


def trimmed(cutout: Image.Image) -> Image.Image:
    """The RGBA *cutout* without its empty margins."""
    return cutout.crop(cutout.getchannel("A").point(lambda alpha: 255 * (alpha > _FAINT)).getbbox())


def flattened(picture: Image.Image, colour: Colour) -> Image.Image:
    """*picture* as RGB, with *colour* wherever it was transparent."""
    if picture.mode == "RGB":
        return picture
    canvas = Image.new("RGB", picture.size, colour)
    canvas.paste(picture, mask=picture)
    return canvas


def fitted(picture: Image.Image, width: float, height: float) -> Image.Image:
    """All of *picture*, as large as the box allows."""
    box = Box(0, 0, width, height).holding(picture.width / picture.height)
    if 0.98 * box.width <= picture.width <= box.width and 0.98 * box.height <= picture.height:
        return picture  # Resampling would only blur it.
    size = (max(round(box.width), 1), max(round(box.height), 1))
    return picture.resize(size, Image.Resampling.LANCZOS, reducing_gap=3)


def centred_on(picture: Image.Image, canvas: Image.Image) -> Image.Image:
    """*canvas*, with the RGBA *picture* laid over its middle."""
    canvas.alpha_composite(
        picture, ((canvas.width - picture.width) // 2, (canvas.height - picture.height) // 2)
    )
    return canvas


def as_card(photo: Image.Image, radius: float) -> Image.Image:
    """*photo* with round corners, which stay small beside its short side."""
    card = photo.convert("RGBA")
    card.putalpha(rounded_mask(card.size, min(radius, 0.04 * min(card.size))))
    return card


def cover_crop(picture: Image.Image, aspect: float) -> Image.Image:
    """The largest centred part of *picture* that has *aspect*."""
    box = Box(0, 0, *picture.size).holding(aspect)
    width, height = max(round(box.width), 1), max(round(box.height), 1)
    left, top = (picture.width - width) // 2, (picture.height - height) // 2
    return picture.crop((left, top, left + width, top + height))


def ambience(thumbnail: Image.Image, background: Colour, size: tuple[int, int]) -> Image.Image:
    """A haze of the picture's colours over *background*, strongest in the middle."""
    haze = flattened(trimmed(thumbnail), background).resize(_THUMBNAIL).filter(ImageFilter.GaussianBlur(8))
    haze = ImageEnhance.Color(haze).enhance(1.8)
    glow = Image.radial_gradient("L").resize(haze.size).point(lambda far: round(84 - 0.24 * far))
    haze = Image.composite(haze, Image.new("RGB", haze.size, background), glow)
    return haze.resize(size, Image.Resampling.BILINEAR)
