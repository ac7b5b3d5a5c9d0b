"""Where a line may end, by each script's rules. Pango alone knows no words of Thai, Korean or Japanese."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Sequence
from itertools import accumulate

from icu4py.breakers import LineBreaker

_HANGUL = re.compile("[\uac00-\ud7a3]")
_KANA = re.compile("[\u3041-\u30ff]")
_NO_SPACES = re.compile("[\u0e01-\u0eff\u1000-\u109f\u1780-\u17ff]")  # Thai, Lao, Burmese and Khmer.
_MAY_BREAK, _NO_BREAK = "\u200b", "\u2060"


def word_ends(clusters: Sequence[str], *, loose: bool = False) -> list[int]:
    """The counts of *clusters* after which a line may end.

    Korean ends at spaces and Japanese between phrases. If *loose*, both may end between syllables, as
    their rules also allow.
    """
    text = "".join(clusters)
    phrases = "ko@lw=phrase" if _HANGUL.search(text) else "ja@lw=phrase" if _KANA.search(text) else None
    ends = set(accumulate(map(len, LineBreaker(text, phrases if phrases and not loose else "en"))))
    return [count for count, end in enumerate(accumulate(map(len, clusters)), start=1) if end in ends]


def is_korean(text: str) -> bool:
    return _HANGUL.search(text) is not None


def with_break_marks(clusters: Sequence[str], ends: Sequence[int]) -> list[str]:
    """*clusters*, with the invisible marks that make Pango break them only at *ends*."""
    marked, allowed = list(clusters), set(ends)
    for count in range(1, len(clusters)):
        pair = clusters[count - 1][0] + clusters[count][0]
        if " " in pair:
            continue
        if count in allowed:
            marked[count - 1] += _MAY_BREAK * bool(_NO_SPACES.search(pair))
        elif any(unicodedata.east_asian_width(character) in "WFH" for character in pair):
            marked[count - 1] += _NO_BREAK
    return marked
