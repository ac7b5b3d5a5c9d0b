"""Speech: what is said, and when. Whisper hears only what a speech detector passed."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from importlib.metadata import version
from typing import Any

import numpy as np

from cutline.media.tagging.records import Finding, finding
from cutline.media.video.sound import SAMPLE_RATE, Samples

Span = tuple[float, float]

WINDOW_SECONDS = 28  # Whisper takes 30.
PAD_SECONDS = 0.2
PAUSE_SECONDS = 0.3
LONG_PAUSE_SECONDS = 3.0  # Whisper invents words for long pauses, so a window ends at one.
MIN_SPEECH_CONFIDENCE = 0.25

_SENTENCE_END = re.compile(r"[.!?\u3002\uff01\uff1f]\W*$")
_SOUND_NOTE = re.compile(r"\[[^\]]*\]|\([^)]*\)|\*[^*]*\*|\u266a")  # Such as "[Music]".


def gather(runs: Iterable[tuple[float, Samples]], seconds: float) -> Samples:
    """At most *seconds* of sound, with each run at its own time so that gaps shift nothing."""
    track = np.zeros(round(seconds * SAMPLE_RATE), np.float32)  # It takes memory only where it is written.
    position = end = 0
    for start, samples in runs:
        stated = round(start * SAMPLE_RATE)
        if abs(stated - position) > SAMPLE_RATE // 100:  # Less is only the rounding of timestamps.
            position = stated
        if position >= len(track):
            return track
        kept = samples[max(0, -position) : len(track) - position]
        track[max(0, position) : max(0, position) + len(kept)] = kept
        position += len(samples)
        end = max(end, position)
    return track[:end]


def unless_repeated(heard: Iterable[Finding], earlier: Sequence[Finding]) -> list[Finding]:
    """A clip may carry the same sound twice, such as in stereo and in surround."""
    return [
        one
        for one in heard
        if not any(old.text == one.text and old.start < one.end and one.start < old.end for old in earlier)
    ]


def detector_version() -> str:
    return f"silero-vad@{version('silero-vad')}"


@cache
def _detector() -> Any:
    from silero_vad import load_silero_vad

    return load_silero_vad(sequence=True)


def detect_speech(track: Samples) -> list[Span]:
    """Where somebody speaks, in spans no longer than a window."""
    from silero_vad import get_speech_timestamps_sequence

    spans = get_speech_timestamps_sequence(
        track,
        _detector(),
        max_speech_duration_s=WINDOW_SECONDS,
        min_silence_duration_ms=round(PAUSE_SECONDS * 1000),
        speech_pad_ms=round(PAD_SECONDS * 1000),
    )
    return [(span["start"] / SAMPLE_RATE, span["end"] / SAMPLE_RATE) for span in spans]


def find_speech(
    track: Samples, spans: list[Span], transcribe: Callable[[Samples], list[Finding]]
) -> list[Finding]:
    """Transcribe the *spans* of *track*, a window at a time, as sentences."""
    phrases: list[Finding] = []
    while spans:
        window = _next_window(spans)
        origin = window[0][0]
        heard = transcribe(track[round(origin * SAMPLE_RATE) : round(window[-1][1] * SAMPLE_RATE)])
        phrases += filter(None, (_placed(phrase, origin, window) for phrase in heard))
        # Whisper sometimes stops at a pause: what it did not reach starts the next window.
        reached = origin + max((phrase.end for phrase in heard), default=0)
        spans = spans[max(1, sum(start + 2 * PAD_SECONDS < reached for start, _ in window)) :]
    return _sentences(phrases)


def _next_window(spans: list[Span]) -> list[Span]:
    window = spans[:1]
    for start, end in spans[1:]:
        if end - window[0][0] > WINDOW_SECONDS or start - window[-1][1] > LONG_PAUSE_SECONDS:
            break
        window.append((start, end))
    return window


def _placed(phrase: Finding, origin: float, window: list[Span]) -> Finding | None:
    """The phrase on the clip's clock, trimmed to where there was speech; nothing if there was none."""
    text = " ".join(_SOUND_NOTE.sub(" ", phrase.text).split())
    start, end = origin + phrase.start, origin + phrase.end
    overlaps = [
        (max(start, first), min(end, last)) for first, last in window if first <= end and start <= last
    ]
    if not overlaps or phrase.confidence < MIN_SPEECH_CONFIDENCE or not any(map(str.isalnum, text)):
        return None
    spoken = [(first, last) for first, last in overlaps if last - first > 2 * PAD_SECONDS] or overlaps
    return finding(text, confidence=phrase.confidence, start=spoken[0][0], end=spoken[-1][1])


def _sentences(phrases: list[Finding]) -> list[Finding]:
    """Whisper also breaks in mid-sentence, where a break would hide a phrase from a search."""
    sentences: list[Finding] = []
    for phrase in phrases:
        last = sentences[-1] if sentences else None
        if last is None or _SENTENCE_END.search(last.text) or phrase.start - last.end > LONG_PAUSE_SECONDS:
            sentences.append(phrase)
        else:
            confidence = min(last.confidence, phrase.confidence)
            text = f"{last.text} {phrase.text}"
            sentences[-1] = finding(text, confidence=confidence, start=last.start, end=phrase.end)
    return sentences
