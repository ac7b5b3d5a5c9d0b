"""Reads the listing's pictures."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from PIL import Image, ImageFilter, ImageStat

from cutline.base.errors import InvalidInput
from cutline.media.rendering.colours import Colour
from cutline.media.rendering.geometry import WHOLE, Box, between
from cutline.media.subject.records import Subject

SMALL_SIDE = 360
_FORMATS = ("JPEG", "PNG", "WEBP", "TIFF")  # A preview's own bare pixels come as TIFF.
_THUMBNAIL = (96, 96)
_FAINT = 1  # Opacity that nobody sees.


@dataclass(frozen=True)
class Source:
    """One picture. Only a small copy of it is kept."""

    path: Path
    subject: Subject

    @cached_property
    def size(self) -> tuple[int, int]:
        with self._opened() as image:
            return image.size

    @cached_property
    def is_cutout(self) -> bool:
        """Whether much of it is clear, and not just its corners."""
        with self._opened() as image:
            if not image.has_transparency_data:
                return False
        clear = sum(self.small.convert("RGBA").getchannel("A").histogram()[:128])
        return clear > 0.05 * self.small.width * self.small.height

    @cached_property
    def content(self) -> Box:
        """In shares: all of it, without a cut-out's empty margins."""
        if not self.is_cutout or not (edges := _visible(self.small)):
            return WHOLE
        return between(*edges).shares_of(Box(0, 0, *self.small.size))

    @cached_property
    def solid(self) -> Box:
        """In shares: a cut-out without its soft shadow."""
        edges = self._opaque().getbbox()
        return between(*edges).shares_of(Box(0, 0, *self.small.size)) if edges else self.content

    @property
    def is_plain(self) -> bool:
        """Whether what surrounds the product can be continued."""
        return self.is_cutout or self.subject.background is not None

    @property
    def product(self) -> Box | None:
        """In shares, if it is known."""
        if self.subject.box and self.subject.box.width > 0 < self.subject.box.height:
            return between(*self.subject.box.edges)
        return self.content if self.is_cutout else None

    @cached_property
    def small(self) -> Image.Image:
        picture = self.read((SMALL_SIDE, SMALL_SIDE))
        return picture.reduce(max(max(picture.size) // SMALL_SIDE, 1))

    @cached_property
    def main_colour(self) -> Colour:
        """That of most of what is opaque."""
        if not (solid := self._opaque()).getbbox():
            return 0, 0, 0
        red, green, blue = map(int, ImageStat.Stat(self.small.convert("RGB"), solid).median)
        return red, green, blue

    def busyness(self, shares: Box) -> float:
        """How much there is to see in that part."""
        edges = flattened(self.small, (255, 255, 255)).convert("L").filter(ImageFilter.FIND_EDGES)
        part = Box(0, 0, *edges.size).part(shares).cut_to(Box(1, 1, edges.width - 2, edges.height - 2))
        return ImageStat.Stat(edges.crop(part.edges)).sum[0] / shares.area

    def read(self, at_least: tuple[int, int] | None = None) -> Image.Image:
        """As RGB, or as RGBA if any of it is transparent. *at_least* allows a smaller decode."""
        with self._opened() as image:
            if at_least:
                image.draft("RGB", at_least)
            picture = image.convert("RGBA" if image.has_transparency_data else "RGB")
        if picture.mode == "RGBA" and picture.getchannel("A").getextrema() == (255, 255):
            return picture.convert("RGB")
        return picture

    def product_thumbnail(self) -> Image.Image:
        """A small RGBA copy of the product, to take colours from."""
        part = Box(0, 0, *self.small.size).part(self.product or WHOLE).cut_to(Box(0, 0, *self.small.size))
        return self.small.resize(_THUMBNAIL, Image.Resampling.NEAREST, part.edges).convert("RGBA")

    def _opaque(self) -> Image.Image:
        return self.small.convert("RGBA").getchannel("A").point(lambda alpha: 255 * (alpha > 200))

    @contextmanager
    def _opened(self) -> Iterator[Image.Image]:
        try:
            with Image.open(self.path, formats=_FORMATS) as image:
                yield image
        except (OSError, SyntaxError, Image.DecompressionBombError) as error:
            raise InvalidInput(f"Cannot read the picture {self.path.name}: {error}.") from error


def _visible(cutout: Image.Image) -> tuple[int, int, int, int] | None:
    return cutout.getchannel("A").point(lambda alpha: 255 * (alpha > _FAINT)).getbbox()


def trimmed(cutout: Image.Image) -> Image.Image:
    """The RGBA *cutout* without its empty margins."""
    return cutout.crop(_visible(cutout))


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
    size = (max(round(box.width), 1), max(round(box.height), 1))
    return picture.resize(size, Image.Resampling.LANCZOS, reducing_gap=3)
