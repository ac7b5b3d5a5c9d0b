"""How a text is to be set, and how it was. Loads no font."""

from __future__ import annotations

import unicodedata
from dataclasses import dataclass

LEGIBLE_SIZE = 18  # Pixels, in a frame whose short side is 1080.


@dataclass(frozen=True, kw_only=True)
class TextStyle:
    """How one piece of text is set. *size* is the largest that it may be, in pixels."""

    size: float
    colour: tuple[int, int, int] = (0, 0, 0)
    face: str = "sans"
    weight: int = 500
    lines: int = 1
    centred: bool = False
    leading: float = 1.16  # In type sizes, for scripts that need no more.
    tracking: float = 0  # In type sizes, for scripts whose letters do not join.
    whole: bool = False  # Shrink without limit instead of cutting: for prices and addresses.


@dataclass(frozen=True, kw_only=True)
class Lettering:
    """One text as it was set. *substituted* are the characters that the brand's font lacks."""

    asked: str
    drawn: str
    dropped: str = ""
    substituted: str = ""
    cut: bool = False
    legible: bool = True
    size: float = 0
    lines: int = 1


def reads_right_to_left(text: str) -> bool:
    """Whether *text* begins in a right-to-left script, or is mostly written in one."""
    strong = [kind != "L" for kind in map(unicodedata.bidirectional, text) if kind in ("L", "R", "AL")]
    return bool(strong) and (strong[0] or 2 * sum(strong) > len(strong))


def reading_seconds(text: str) -> float:
    """Half a second, and a quarter for each word. Where there are no spaces, three letters are a word."""
    unspaced = sum(unicodedata.east_asian_width(one) == "W" or "\u0e01" <= one <= "\u0eff" for one in text)
    words = sum(any(map(str.isalnum, word)) for word in text.split(" "))
    return 0.5 + 0.25 * max(words, round(unspaced / 3))
