"""Reads SRT and WebVTT, and writes WebVTT. What cannot be read is refused by its line, never skipped."""

from __future__ import annotations

import html
import re
import unicodedata
from collections.abc import Iterable, Iterator
from itertools import groupby

from cutline.base.errors import InvalidInput
from cutline.media.sound.records import Caption

MAX_CAPTIONS = 2000
MAX_CAPTION_CHARACTERS = 500

_TIME = r"(?:(\d{1,3}):)?(\d{1,2}):(\d{1,2})(?:[.,](\d{1,6}))?"
_TIMES = re.compile(rf"{_TIME}\s*(?:-{{1,3}}|[\u2013\u2014]) ?>\s*{_TIME}(?:\s+\w+:\S+)*")
_MEANT_AS_TIMES = re.compile(r"-->|\d:\d\d[:.,]\d.*\d:\d\d[:.,]\d")
_NOT_A_CUE = re.compile(r"(WEBVTT|NOTE|STYLE|REGION)(\s|$)")
_TERMINAL_CODE = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]")  # A transcriber colours words by its confidence.
_MARKUP = re.compile(
    r"<rt>[^<]*</rt>|</?(?:[biusc]|v|lang|ruby|rt|font|span|em|strong)(?:[.\s][^<>]*)?>|<[\d:.]+>"
    r"|\{(?:\\[^{}]*|/?[bius]|[cfsyp]:[^{}]*)\}",  # From SubStation and MicroDVD files that were converted.
    re.IGNORECASE,
)


def read_captions(text: str, name: str = "The captions") -> list[Caption]:
    """In order of time, as plain text. Raises InvalidInput, naming the line, for anything else in *text*."""
    text = _TERMINAL_CODE.sub("", text)
    lines = [line.strip("\ufeff\x1a\x00").strip() for line in re.split(r"\r{0,4}\n|\r", text)]
    is_webvtt = next(filter(None, lines), "").startswith("WEBVTT")
    cues: list[tuple[int, float, float, list[str]]] = []

    def refusal(number: int, fault: str) -> InvalidInput:
        return InvalidInput(f"{name}, line {number}: {fault}.", code="invalid_captions")

    for number, line in _content(lines, is_webvtt=is_webvtt):
        if times := _TIMES.fullmatch(line):
            start, end = _seconds(times.groups()[:4]), _seconds(times.groups()[4:])
            if end <= start:
                raise refusal(number, f"wanted an end after the start, got {line[:60]!r}")
            cues.append((number, start, end, []))
        elif not cues or (_MEANT_AS_TIMES.search(line) and line[0].isdigit()):
            raise refusal(number, f"wanted times such as 00:00:01,000 --> 00:00:03,500, got {line[:60]!r}")
        else:
            cues[-1][3].append(line)
    captions = []
    for number, start, end, words in cues:
        if len(plain := _plain(" ".join(words))) > MAX_CAPTION_CHARACTERS:
            raise refusal(number, f"wanted at most {MAX_CAPTION_CHARACTERS} characters, got {len(plain):,}")
        captions += [Caption(start, end, plain)] if plain else []
    if not 0 < len(captions) <= MAX_CAPTIONS:
        raise InvalidInput(
            f"{name}: wanted SRT or WebVTT with 1 to {MAX_CAPTIONS:,} captions, got {len(captions):,}.",
            code="invalid_captions",
        )
    return sorted(dict.fromkeys(captions), key=lambda caption: caption.start)


def as_webvtt(captions: Iterable[Caption]) -> str:
    cues = (
        f"{_stamp(one.start)} --> {_stamp(one.end)}\n{html.escape(one.text, quote=False)}\n"
        for one in captions
    )
    return "\n".join(["WEBVTT\n", *cues])


def _content(lines: list[str], *, is_webvtt: bool) -> Iterator[tuple[int, str]]:
    """Times and words, with their line numbers: no headers, notes, counters or names of cues."""
    filled = [(number, line) for number, line in enumerate(lines, 1) if line]
    times = {number for number, line in filled if _TIMES.fullmatch(line)}
    labels = set()
    for at, (number, line) in enumerate(filled[:-1]):
        before, after = filled[at - 1][0] if at else -1, filled[at + 1][0]
        # A number right under the times is the caption, unless the next times follow at once.
        counts = line.rstrip(".").isdigit() and (before not in times or after == number + 1)
        names = is_webvtt and before < number - 1 and after == number + 1
        if after in times and number not in times and (counts or names):
            labels.add(number)
    for _, block in groupby(enumerate(filled), lambda pair: pair[1][0] - pair[0]):
        skipping = None
        for _, (number, line) in block:
            if skipping is None:
                skipping = is_webvtt and bool(_NOT_A_CUE.match(line))
            skipping = skipping and number not in times
            if not skipping and number not in labels:
                yield number, line


def _seconds(parts: tuple[str | None, ...]) -> float:
    hours, minutes, seconds, fraction = (part or "0" for part in parts)
    return round(3600 * int(hours) + 60 * int(minutes) + float(f"{seconds}.{fraction}"), 3)


def _plain(text: str) -> str:
    text = _MARKUP.sub("", re.sub(r"(?i:<br ?/?>)|\\[Nh]", " ", text))
    text = html.unescape(re.sub(r"&(?=#[0-9]{20})", "&amp;", text))  # It raises for a very long number.
    printable = (one if unicodedata.category(one) not in ("Cc", "Cs", "Cn") else " " for one in text)
    return unicodedata.normalize("NFC", " ".join("".join(printable).split()))


def _stamp(seconds: float) -> str:
    minutes, milliseconds = divmod(round(seconds * 1000), 60_000)
    return f"{minutes // 60:02}:{minutes % 60:02}:{milliseconds / 1000:06.3f}"
