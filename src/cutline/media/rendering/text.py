"""Sets text with Pango: shaped, wrapped, shrunk and, as a last resort, ended with an ellipsis."""

from __future__ import annotations

import os
import re
import threading
import unicodedata
from bisect import bisect_left
from collections.abc import Callable
from dataclasses import dataclass, replace
from html import escape
from itertools import groupby
from pathlib import Path

import pyvips
from PIL import Image

from cutline.base.errors import InvalidInput
from cutline.media.rendering.breaking import is_korean, with_break_marks, word_ends
from cutline.media.rendering.fonts import Font, FontChooser
from cutline.media.rendering.lettering import LEGIBLE_SIZE, Lettering, TextStyle, reads_right_to_left

SMALLEST_SHARE = 0.62  # Of the wanted size, before the text is cut.
_SHRINK_STEP = 0.92
_PARAGRAPH_LINES = 9  # A text that may have so many fills its lines.
_MOST_WORK = 40_000  # Short lines. Fifty scenes at every limit of a built-in template take a quarter.
_PANGO_UNITS = 1024
_WIDEST_LINE = 32_767
_EXTRA_SPACE = 0.05  # Of the type size: bold words run together on a small screen.
_FONT_SETTINGS = {
    "FONTCONFIG_FILE": str(Path(__file__).with_name("fonts.conf")),
    "PANGOCAIRO_BACKEND": "fontconfig",
}
_loaded_fonts: set[Path] = set()
_loading = threading.Lock()

_Clusters = list[tuple[Font, str]]


@dataclass(frozen=True, kw_only=True)
class _Setting:
    ink: pyvips.Image
    line_height: int
    size: float
    text: str

    @property
    def lines(self) -> int:
        # The last line's ink ends about four fifths of the way down it.
        return max(1, round(float(self.ink.yoffset + self.ink.height) / self.line_height + 0.15))


class Typesetter:
    """Sets the text of one video, in which type under *legible* pixels cannot be read."""

    def __init__(
        self, brand_font: Path | None, locale: str, pause: Callable[[], None], legible: float = LEGIBLE_SIZE
    ) -> None:
        self._fonts = FontChooser(brand_font, locale, pause)
        self._pause = pause
        self._legible = legible
        self._work = 0.0

    def set(self, text: str, style: TextStyle, width: float) -> tuple[Image.Image | None, Lettering]:
        """*text* drawn no wider than *width*, unless it has nothing to draw, and what became of it."""
        spelling = self._fonts.spell(text, style.face)
        lettering = Lettering(
            asked=text, drawn="", dropped=spelling.dropped, substituted=spelling.substituted
        )
        whole = _text(spelling.clusters)
        if not any(
            font.is_emoji or unicodedata.category(part[0])[0] in "LNPS" for font, part in spelling.clusters
        ):
            return None, lettering
        setting = self._fit(spelling.clusters, style, max(int(width), 8))
        ink = setting.ink
        top = max(ink.yoffset, 0)
        height = min(top + ink.height, (style.lines + 1) * setting.line_height)
        size = (ink.width, max(height, min(setting.lines, style.lines) * setting.line_height))
        drawn = Image.frombytes(
            "L" if ink.bands == 1 else "RGBA", (ink.width, ink.height), ink.write_to_memory()
        )
        image = Image.new(drawn.mode, size)
        image.paste(drawn, (0, top))
        if image.width > (most := max(int(width), 8)):  # Pango gives every letter a pixel, however small.
            image = image.resize((most, image.height))
        if image.mode == "L":
            mask, image = image, Image.new("RGBA", image.size, style.colour)
            image.putalpha(mask)
        return image, replace(
            lettering,
            drawn=setting.text,
            cut=setting.text != whole,
            legible=setting.size >= self._legible,
            size=setting.size,
            lines=min(setting.lines, style.lines),
        )

    def _fit(self, clusters: _Clusters, style: TextStyle, width: int) -> _Setting:
        if style.whole:
            while not _fits(setting := self._lay_out(clusters, style, 0), width, 2) and style.size > 1:
                style = replace(style, size=style.size * min(width / setting.ink.width, 0.98))
            return setting
        largest = style.size
        if style.lines > 1:  # One slightly smaller line looks better than two.
            line = self._lay_out(clusters, style, 0)
            if 0.98 * width < line.ink.width < 1.15 * width:
                style = replace(style, size=0.97 * largest * width / line.ink.width)
        smallest = min(max(largest * SMALLEST_SHARE, self._legible), style.size)
        while style.size >= smallest:
            # Many lines of the largest type would crowd out the product.
            lines = style.lines if style.size < largest * 0.8 else min(style.lines, max(2, style.lines - 2))
            if _fits(setting := self._lay_out(clusters, style, width), width, lines):
                return self._balance(clusters, style, setting)
            style = replace(style, size=style.size * _SHRINK_STEP)
        return self._squeeze(clusters, replace(style, size=smallest), width)

    def _squeeze(self, clusters: _Clusters, style: TextStyle, width: int) -> _Setting:
        """At the smallest usual size: break more freely, shrink for a long word, and last of all cut."""
        setting = self._lay_out(clusters, style, width)
        if _fits(setting, width, style.lines):
            return setting
        loose = setting.ink.width > width or not is_korean(setting.text)
        setting, shrunk = self._lay_out(clusters, style, width, loose=loose), style
        # A hyphen needs the word's language, which nobody has told us, and may split off another word.
        while setting.ink.width > width and shrunk.size > self._legible:
            shrunk = replace(shrunk, size=max(0.98 * shrunk.size * width / setting.ink.width, self._legible))
            setting = self._lay_out(clusters, shrunk, width, loose=loose)
        if _fits(setting, width, style.lines):
            return setting
        ellipsis = self._fonts.spell("…", style.face).clusters

        def longest(counts: list[int], style: TextStyle) -> _Setting | None:
            def shortened(count: int) -> _Setting:
                return self._lay_out(_trimmed(clusters[:count]) + ellipsis, style, width, loose=loose)

            fitting = bisect_left(
                counts, True, key=lambda count: not _fits(shortened(count), width, style.lines)
            )
            return shortened(counts[fitting - 1]) if fitting else None

        parts = [part for _, part in clusters]
        words = [count for count in word_ends(parts, loose=loose)[:-1] if not _splits_number(parts, count)]
        letters = [count for count in range(1, len(parts)) if not _splits_number(parts, count)]
        return (
            longest(words, style)
            or longest(words, shrunk)
            or longest(letters, style)  # Not even the first word fits.
            or self._lay_out(ellipsis, style, width)
        )

    def _balance(self, clusters: _Clusters, style: TextStyle, setting: _Setting) -> _Setting:
        """Narrow the lines while their number holds, so that no word is left alone on the last one."""
        while 1 < setting.lines <= style.lines < _PARAGRAPH_LINES:
            narrower = self._lay_out(clusters, style, max(int(setting.ink.width * 0.95), 1))
            if narrower.lines > setting.lines or narrower.ink.width >= setting.ink.width:
                break
            setting = narrower
        return setting

    def _count(self, clusters: int, pixels: float) -> None:
        self._work += 1 + clusters / 100 + pixels * (LEGIBLE_SIZE / self._legible) ** 2 / 500_000
        if self._work > _MOST_WORK:
            problem = "The template's texts cost too much to set: wanted fewer, shorter or smaller ones."
            raise InvalidInput(problem, code="invalid_template")

    def _lay_out(self, clusters: _Clusters, style: TextStyle, width: int, *, loose: bool = False) -> _Setting:
        """Wrapped at *width*, or on one line if that is 0."""
        self._pause()
        text, parts = _text(clusters), [part for _, part in clusters]
        if width:
            parts = with_break_marks(parts, word_ends(parts, loose=loose))
        parts[0] = ("\u200f" if reads_right_to_left(text) else "\u200e") + parts[0]
        fonts = [font for font, _ in clusters]
        wider = (_EXTRA_SPACE + 2 * max(style.tracking, 0)) * style.size
        space = f'<span letter_spacing="{round(wider * _PANGO_UNITS)}"> </span>'
        spans = ""
        for font, run in groupby(zip(fonts, parts, strict=True), lambda piece: piece[0]):
            _load(font)
            letters = escape("".join(part for _, part in run)).replace(" ", space)
            # Left to fall back, Pango picks a font of its own for emoji. They are taller than letters.
            emoji = ' fallback="false" size="88%"' if font.is_emoji else ""
            spans += f'<span face="{escape(_names(font))}"{emoji}>{letters}</span>'
        line_height = max(2, round(style.size * _leading(text, style)))
        tracking = round(style.tracking * style.size * _PANGO_UNITS) * (not _other_script(text))
        coloured = any(font.is_emoji for font in fonts)
        colour = f'foreground="#{bytes(style.colour).hex()}" ' if coloured else ""
        markup = (
            f'<span size="{round(style.size * _PANGO_UNITS)}" weight="{style.weight}" font_features="lnum" '
            f'line_height="{line_height * _PANGO_UNITS}" letter_spacing="{tracking}" '
            f'{colour}insert_hyphens="false">{spans}</span>'
        )
        align = "centre" if style.centred else "low"  # Pango reads "low" as the side where lines start.
        wrap = "word" if width else "none"
        if width:  # Ink may overhang the width that Pango wraps at.
            width = max(round(width - 0.1 * style.size), 1)
        try:
            ink = pyvips.Image.text(markup, width=width, dpi=72, wrap=wrap, align=align, rgba=coloured)
        except pyvips.Error:
            if len(clusters) * style.size < _WIDEST_LINE / 2:
                raise
            ink = pyvips.Image.black(_WIDEST_LINE, 1)  # Too wide for Cairo, and so for any frame.
        self._count(len(clusters), ink.width * ink.height)
        return _Setting(ink=ink, line_height=line_height, size=style.size, text=text)


def _text(clusters: _Clusters) -> str:
    return "".join(part for _, part in clusters)


def _fits(setting: _Setting, width: int, lines: int) -> bool:
    return setting.ink.width <= width and setting.lines <= lines


def _trimmed(clusters: _Clusters) -> _Clusters:
    while clusters and clusters[-1][1] in " ,;:-|/":
        clusters = clusters[:-1]
    return clusters


def _splits_number(parts: list[str], count: int) -> bool:
    """Half of a number would be another number, even where a space groups its thousands."""
    before, after = "".join(parts[:count]), "".join(parts[count : count + 4])
    return bool(
        (re.search(r"\d$", before) and re.match(r"[.,]?\d", after))
        or (re.search(r"\d[.,]$", before) and re.match(r"\d", after))
        or (re.search(r"\d $", before) and re.match(r"\d{3}(?!\d)", after))
    )


def _leading(text: str, style: TextStyle) -> float:
    """Scripts that stack marks above and below their letters need more room between lines."""
    if any("\u0600" <= character <= "\u17ff" for character in text):
        return max(style.leading, 1.5)
    return max(style.leading, 1.3 * _other_script(text))


def _other_script(text: str) -> bool:
    return any(character.isalpha() and character >= "\u0590" for character in text)


def _names(font: Font) -> str:
    """The two names that fonts.conf gives *font*, then its own, in case Fontconfig was started elsewhere."""
    return f"{font.path}|{font.family},{font.path},{font.family}"


def _load(font: Font) -> None:
    """Hand *font* to Fontconfig, which reads its settings from the environment on the first call only."""
    with _loading:
        if font.path in _loaded_fonts:
            return
        saved = {name: os.environ.get(name) for name in _FONT_SETTINGS}
        os.environ.update(_FONT_SETTINGS)
        try:
            pyvips.Image.text(".", fontfile=str(font.path))
        finally:
            for name, value in saved.items():
                if value is None:
                    del os.environ[name]
                else:
                    os.environ[name] = value
        _loaded_fonts.add(font.path)
