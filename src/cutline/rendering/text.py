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
from pathlib import Path

import pyvips
from PIL import Image

from cutline.rendering.colours import Colour
from cutline.rendering.fonts import Font, FontChooser, split_clusters

SMALLEST_SHARE = 0.62  # Of the wanted size, before the text is cut.
_SHRINK_STEP = 0.92
_PANGO_UNITS = 1024
_EXTRA_SPACE = 0.05  # Of the type size: bold words run together on a small screen.
# Thai has no spaces, and this Pango no dictionary. A syllable always starts or ends at these vowels.
_THAI_BREAK = re.compile("(?<=[\\u0e01-\\u0e4e])(?=[เแโใไ])|(?<=[ะำๆ])(?=[ก-ฮ](?!์))")
_FONT_SETTINGS = {
    "FONTCONFIG_FILE": str(Path(__file__).with_name("fonts.conf")),
    "PANGOCAIRO_BACKEND": "fontconfig",
}
_loaded_fonts: set[Path] = set()
_loading = threading.Lock()


@dataclass(frozen=True, kw_only=True)
class TextStyle:
    """How one piece of text is set. *size* is the largest that it may be, in pixels."""

    size: float
    colour: Colour
    face: str = "sans"
    weight: int = 500
    lines: int = 1
    centred: bool = False
    struck: bool = False
    whole: bool = False  # Shrink without limit instead of cutting: for prices and addresses.


@dataclass(frozen=True, kw_only=True)
class _Setting:
    ink: pyvips.Image
    line_height: int

    @property
    def lines(self) -> int:
        # The last line's ink ends about four fifths of the way down it.
        return max(1, round(float(self.ink.yoffset + self.ink.height) / self.line_height + 0.15))


def reads_right_to_left(text: str) -> bool:
    """Whether *text* begins in a right-to-left script, or is mostly written in one."""
    strong = [kind != "L" for kind in map(unicodedata.bidirectional, text) if kind in ("L", "R", "AL")]
    return bool(strong) and (strong[0] or 2 * sum(strong) > len(strong))


class Typesetter:
    """Sets the text of one video."""

    def __init__(self, brand_font: Path | None, locale: str, pause: Callable[[], None]) -> None:
        self._fonts = FontChooser(brand_font, locale, pause)
        self._pause = pause

    def set(self, text: str, style: TextStyle, width: float) -> Image.Image | None:
        """Draw *text* no wider than *width*, or return None if it has nothing to draw."""
        text = "".join(run for _, run in self._fonts.runs(text, style.face))
        if not any(unicodedata.category(character)[0] in "LNPS" for character in text):
            return None
        setting = self._fit(_THAI_BREAK.sub("\u200b", text), style, max(int(width), 8))
        ink = setting.ink
        top = max(ink.yoffset, 0)
        height = min(top + ink.height, (style.lines + 1) * setting.line_height)
        mask = Image.new("L", (ink.width, max(height, min(setting.lines, style.lines) * setting.line_height)))
        mask.paste(Image.frombytes("L", (ink.width, ink.height), ink.write_to_memory()), (0, top))
        image = Image.new("RGBA", mask.size, style.colour)
        image.putalpha(mask)
        return image

    def _fit(self, text: str, style: TextStyle, width: int) -> _Setting:
        def fits(setting: _Setting, lines: int) -> bool:
            return setting.ink.width <= width and setting.lines <= lines

        if style.whole:
            while not fits(setting := self._lay_out(text, style, 0, "none"), 2) and style.size > 1:
                style = replace(style, size=style.size * min(width / setting.ink.width, 0.98))
            return setting
        largest = style.size
        if style.lines > 1:  # One slightly smaller line looks better than two.
            line = self._lay_out(text, style, 0, "none")
            if 0.98 * width < line.ink.width < 1.15 * width:
                style = replace(style, size=0.97 * largest * width / line.ink.width)
        while style.size >= largest * SMALLEST_SHARE:
            # Many lines of the largest type would crowd out the product.
            lines = style.lines if style.size < largest * 0.8 else min(style.lines, max(2, style.lines - 2))
            if fits(setting := self._lay_out(text, style, width, "word"), lines):
                return self._balance(text, style, setting)
            style = replace(style, size=style.size * _SHRINK_STEP)
        style = replace(style, size=largest * SMALLEST_SHARE)
        if fits(setting := self._lay_out(text, style, width, "word-char"), style.lines):
            return setting
        cuts = _shortenings(text)
        too_long = bisect_left(
            cuts, True, key=lambda cut: not fits(self._lay_out(cut, style, width, "word-char"), style.lines)
        )
        return self._lay_out(cuts[max(too_long - 1, 0)], style, width, "word-char")

    def _balance(self, text: str, style: TextStyle, setting: _Setting) -> _Setting:
        """Narrow the lines while their number holds, so that no word is left alone on the last one."""
        while setting.lines > 1:
            narrower = self._lay_out(text, style, max(int(setting.ink.width * 0.95), 1), "word")
            if narrower.lines > setting.lines or narrower.ink.width >= setting.ink.width:
                break
            setting = narrower
        return setting

    def _lay_out(self, text: str, style: TextStyle, width: int, wrap: str) -> _Setting:
        self._pause()
        runs = self._fonts.runs(text, style.face)
        for font, _ in runs:
            _load(font)
        line_height = max(2, round(style.size * _leading(text)))
        direction = "\u200f" if reads_right_to_left(text) else "\u200e"
        runs[0] = (runs[0][0], direction + runs[0][1])
        space = f'<span letter_spacing="{round(_EXTRA_SPACE * style.size * _PANGO_UNITS)}"> </span>'
        spans = "".join(
            f'<span face="{escape(_names(font))}">{escape(run).replace(" ", space)}</span>'
            for font, run in runs
        )
        markup = (
            f'<span size="{round(style.size * _PANGO_UNITS)}" weight="{style.weight}" font_features="lnum" '
            f'line_height="{line_height * _PANGO_UNITS}" strikethrough="{str(style.struck).lower()}" '
            f'insert_hyphens="false">{spans}</span>'
        )
        align = "centre" if style.centred else "low"  # Pango reads "low" as the side where lines start.
        if width:  # Ink may overhang the width that Pango wraps at.
            width = max(round(width - 0.1 * style.size), 1)
        ink = pyvips.Image.text(markup, width=width, dpi=72, wrap=wrap, align=align)
        return _Setting(ink=ink, line_height=line_height)


def _leading(text: str) -> float:
    """Scripts that stack marks above and below their letters need more room between lines."""
    if any("\u0600" <= character <= "\u17ff" for character in text):
        return 1.5
    return 1.3 if any(character.isalpha() and character >= "\u0590" for character in text) else 1.16


def _shortenings(text: str) -> list[str]:
    """Ever longer starts of *text* with an ellipsis, cut between words wherever words are short."""
    cuts, start = [], ""
    for word in text.split(" "):
        clusters = split_clusters(word)
        for end in range(1, len(clusters) + 1) if len(clusters) > 12 else [len(clusters)]:
            # Half of a number would be another number.
            if end == len(clusters) or not (clusters[end].isdigit() or clusters[end] in ".,"):
                cuts.append((start + "".join(clusters[:end])).rstrip(" ,;:-|/") + "…")
        start += word + " "
    return ["…", *cuts]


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
