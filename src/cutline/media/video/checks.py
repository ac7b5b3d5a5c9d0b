"""Whether a clip is fit to publish, found by decoding all of it."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from cutline.base.aspect import has_aspect
from cutline.base.checkpoint import Checkpoint, unchecked
from cutline.base.errors import TooLarge
from cutline.media.video.facts import ClipCheck, ClipFacts
from cutline.media.video.frames import frames, is_black
from cutline.media.video.opening import MAX_SECONDS, BrokenClip
from cutline.media.video.probe import declared_facts
from cutline.media.video.sound import SAMPLE_RATE, sound

DECLARED_SLACK_SECONDS = 0.25
# Models make a whole number of frame groups, so a "5 s" clip lasts from about 4.7 to 5.4 s.
ASKED_SLACK_SECONDS = 0.5
ASKED_SLACK_SHARE = 0.1
SOUND_GAP_SECONDS = 0.25
SILENT_PEAK = 0.001  # -60 dBFS.


@dataclass(frozen=True, kw_only=True)
class _Picture:
    frames: int
    seconds: float
    first_usable: float | None
    fault: str | None


@dataclass(frozen=True, kw_only=True)
class _Sound:
    end: float = 0
    longest_gap: float = 0
    peak: float = 0
    fault: str | None = None


def check_clip(
    path: Path,
    *,
    name: str,
    aspect: str | None = None,
    seconds: float | None = None,
    audio: bool = False,
    checkpoint: Checkpoint = unchecked,
) -> tuple[ClipFacts, tuple[ClipCheck, ...]]:
    """Check the clip against itself and against the *aspect*, *seconds* and *audio* that were asked for.

    The checks are `decodes`, `declared_length` and `usable_frame`, then `length`, `aspect` and `audio`
    where asked. A failed check is returned, not raised.

    Raises:
        BrokenClip: Not even the first frame can be read.
        TooLarge: The clip is past the limits of `probe`.
    """
    facts = declared_facts(path, name=name)
    picture = _watch(path, name, facts, checkpoint)
    heard = _listen(path, name, checkpoint) if facts.audio else _Sound()
    checks = [_decodes(picture, heard), _declared_length(facts, picture, heard), _usable_frame(picture)]
    if seconds is not None:
        near = abs(picture.seconds - seconds) <= max(ASKED_SLACK_SECONDS, seconds * ASKED_SLACK_SHARE)
        detail = f"asked for {seconds:g} s, got {picture.seconds:.2f} s"
        checks.append(ClipCheck(name="length", passed=near, detail=detail))
    if aspect is not None:
        detail = f"asked for {aspect}, got {facts.aspect} ({facts.width}x{facts.height})"
        fits = has_aspect(facts.width, facts.height, aspect)
        checks.append(ClipCheck(name="aspect", passed=fits, detail=detail))
    if audio:
        fault = _sound_fault(heard, picture) if facts.audio else "asked for sound, got no sound track"
        checks.append(ClipCheck(name="audio", passed=not fault, detail=fault or "the sound is steady"))
    return facts, tuple(checks)


def _watch(path: Path, name: str, facts: ClipFacts, checkpoint: Checkpoint) -> _Picture:
    count, end, first_usable, fault = 0, 0.0, None, None
    try:
        for frame in frames(path, name=name):
            checkpoint("check_frames", progress=min(1, end / facts.seconds) if facts.seconds else None)
            count, end = count + 1, max(end, frame.end)
            if end > MAX_SECONDS + 1:
                raise TooLarge(f"{name}: wanted a clip of at most {MAX_SECONDS:,} s, got a longer one")
            if frame.damaged:
                fault = fault or f"the picture is damaged at {frame.start:.2f} s"
            elif first_usable is None and not is_black(frame):
                first_usable = frame.start
    except BrokenClip:
        fault = fault or f"the picture cannot be decoded after {end:.2f} s"
    return _Picture(frames=count, seconds=end, first_usable=first_usable, fault=fault)


def _listen(path: Path, name: str, checkpoint: Checkpoint) -> _Sound:
    end = gap = peak = 0.0
    fault = None
    try:
        for start, samples in sound(path, name=name, checkpoint=checkpoint):
            gap, end = max(gap, start - end), start + len(samples) / SAMPLE_RATE
            peak = max(peak, float(np.abs(samples).max(initial=0)))
    except BrokenClip:
        fault = f"the sound cannot be decoded after {end:.2f} s"
    return _Sound(end=end, longest_gap=gap, peak=peak, fault=fault)


def _decodes(picture: _Picture, heard: _Sound) -> ClipCheck:
    fault = picture.fault or heard.fault
    return ClipCheck(name="decodes", passed=not fault, detail=fault or f"all {picture.frames} frames decode")


def _declared_length(facts: ClipFacts, picture: _Picture, heard: _Sound) -> ClipCheck:
    # WebM states one length for the whole file, which is that of its longest track.
    real = max(picture.seconds, heard.end) if facts.container == "webm" else picture.seconds
    slack = max(DECLARED_SLACK_SECONDS, 2 / facts.fps if facts.fps else 0)
    detail = f"declares {facts.seconds:.2f} s, holds {real:.2f} s"
    return ClipCheck(name="declared_length", passed=real >= facts.seconds - slack, detail=detail)


def _usable_frame(picture: _Picture) -> ClipCheck:
    if picture.first_usable is None:
        return ClipCheck(name="usable_frame", passed=False, detail="every frame is black")
    return ClipCheck(
        name="usable_frame", passed=True, detail=f"first picture at {picture.first_usable:.2f} s"
    )


def _sound_fault(heard: _Sound, picture: _Picture) -> str | None:
    if heard.fault:
        return heard.fault
    if heard.peak < SILENT_PEAK:
        return "asked for sound, got silence"
    if heard.longest_gap > SOUND_GAP_SECONDS:
        return f"the sound drops out for {heard.longest_gap:.2f} s"
    if abs(heard.end - picture.seconds) > max(ASKED_SLACK_SECONDS, picture.seconds * ASKED_SLACK_SHARE):
        return f"the sound lasts {heard.end:.2f} s, the picture {picture.seconds:.2f} s"
    return None
