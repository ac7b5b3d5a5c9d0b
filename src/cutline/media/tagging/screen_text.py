"""On-screen text: what is written, and from when to when."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace

import numpy as np

from cutline.media.tagging.ocr import Passage
from cutline.media.tagging.records import Finding, finding
from cutline.media.tagging.scenes import changed_share, looks
from cutline.media.video.frames import Frame, Pixels

READ_SIDE = 1920
COMPARE_SIDE = 640
CHANGE_LEVELS = 20  # Above an encoder's noise, below one changed digit of small print.
SAME_PATCH_CORRELATION = 0.85
FIRST_READ_SECONDS = 0.5  # Captions tend to change on whole seconds.
MIN_LONE_CHARACTER_CONFIDENCE = 0.98  # Buttons, rings and stitches pass for one character.


@dataclass(frozen=True, kw_only=True)
class _Look:
    start: float
    end: float
    grey: Pixels


@dataclass(kw_only=True)
class _Sighting:
    passage: Passage
    grey: Pixels
    start: float
    end: float

    def shown_in(self, look: _Look) -> bool:
        """Whether the text's patch of the picture looks the same there, which costs no model."""
        height, width = self.grey.shape
        box = self.passage
        rows = slice(int(box.top * height), int(box.bottom * height) + 1)
        columns = slice(int(box.left * width), int(box.right * width) + 1)
        ours, theirs = (grey[rows, columns] - grey[rows, columns].mean() for grey in (self.grey, look.grey))
        scale = np.sqrt((ours * ours).sum() * (theirs * theirs).sum())
        return bool((ours * theirs).sum() > SAME_PATCH_CORRELATION * scale)

    def as_finding(self) -> Finding:
        return finding(self.passage.text, confidence=self.passage.confidence, start=self.start, end=self.end)


class _Timeline:
    """Joins the passages of successive reads into spans, whose edges the looks in between refine."""

    def __init__(self) -> None:
        self._ended: list[Finding] = []
        self._showing: dict[str, _Sighting] = {}
        self._unread: list[_Look] = []

    def glance(self, look: _Look) -> None:
        self._unread.append(look)
        for sighting in self._showing.values():
            if sighting.end == look.start and sighting.shown_in(look):
                sighting.end = look.end

    def read(self, look: _Look, passages: list[Passage]) -> None:
        before, self._showing = self._showing, {}
        for passage in {passage.text: passage for passage in passages}.values():
            sighting = _Sighting(passage=passage, grey=look.grey, start=look.start, end=look.end)
            if last := before.pop(passage.text, None):
                sighting.start = last.start
                sighting.passage = replace(
                    passage, confidence=max(passage.confidence, last.passage.confidence)
                )
            else:
                for earlier in reversed(self._unread):
                    if not sighting.shown_in(earlier):
                        break
                    sighting.start = earlier.start
            self._showing[passage.text] = sighting
        self._ended += [sighting.as_finding() for sighting in before.values()]
        self._unread.clear()

    def findings(self) -> list[Finding]:
        showing = [sighting.as_finding() for sighting in self._showing.values()]
        return sorted(self._ended + showing, key=lambda found: found.start)


def find_text(frames: Iterable[Frame], read_lines: Callable[[Pixels], list[Passage]]) -> list[Finding]:
    """Read a frame each second, and the last one, unless it is the same as the one read before."""
    timeline, due = _Timeline(), FIRST_READ_SECONDS
    last_read: Pixels | None = None
    passages: list[Passage] = []

    def read(frame: Frame, look: _Look) -> None:
        nonlocal last_read, passages
        if last_read is None or changed_share(last_read, look.grey, CHANGE_LEVELS) > 0:
            last_read, passages = look.grey, join_lines(read_lines(frame.rgb(READ_SIDE)))
        timeline.read(look, passages)

    waiting = None
    for frame, end in looks(frames):
        if waiting is not None:
            timeline.glance(waiting[1])
        waiting = frame, _Look(start=frame.start, end=end, grey=frame.grey(COMPARE_SIDE))
        if end > due + 0.1:
            read(*waiting)
            waiting, due = None, max(due + 1, end)
    if waiting is not None:
        read(*waiting)
    return timeline.findings()


def join_lines(lines: list[Passage]) -> list[Passage]:
    """Join the lines of each paragraph, so that a phrase is found across a line break."""
    paragraphs: list[list[Passage]] = []
    for line in lines:
        if len(line.text) == 1 and line.confidence < MIN_LONE_CHARACTER_CONFIDENCE:
            continue
        home = next((lines for lines in reversed(paragraphs) if _continues(lines, line)), None)
        if home is None:
            paragraphs.append([line])
        else:
            home.append(line)
    return [
        Passage(
            text=" ".join(line.text for line in paragraph),
            confidence=min(line.confidence for line in paragraph),
            left=min(line.left for line in paragraph),
            top=min(line.top for line in paragraph),
            right=max(line.right for line in paragraph),
            bottom=max(line.bottom for line in paragraph),
        )
        for paragraph in paragraphs
    ]


def _continues(paragraph: list[Passage], line: Passage) -> bool:
    last = paragraph[-1]
    height = min(last.bottom - last.top, line.bottom - line.top)
    if line.top < last.bottom - height / 2:  # The same row, which a wide space split.
        return -height < line.left - last.right < 2 * height
    beneath = any(line.left < above.right and above.left < line.right for above in paragraph)
    return beneath and line.top - last.bottom < height
