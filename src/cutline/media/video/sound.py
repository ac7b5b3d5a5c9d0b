"""Decoded sound as samples: a clip's in mono, to check or hear it, and any other for the mixer."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import av
import numpy as np
from numpy.typing import NDArray

from cutline.base.checkpoint import Checkpoint, unchecked
from cutline.media.video.opening import first_second, open_clip, sound_track

Samples = NDArray[np.float32]

SAMPLE_RATE = 16_000
_JITTER_SECONDS = 0.012  # Timestamps that are off by less were only rounded.


def _for_speakers(frame: av.AudioFrame) -> av.AudioFrame:
    """FFmpeg cannot mix spatial (ambisonic) sound down. Its first channel is the sound from all around."""
    if not frame.layout.name.startswith("ambisonic"):
        return frame
    channels: NDArray[Any] = frame.to_ndarray()
    first = channels[:1] if frame.format.is_planar else channels[:, :: frame.layout.nb_channels]
    mono = av.AudioFrame.from_ndarray(np.ascontiguousarray(first), frame.format.name, "mono")
    mono.sample_rate, mono.time_base, mono.pts = frame.sample_rate, frame.time_base, frame.pts
    return mono


def sound(
    path: Path, *, name: str, number: int | None = None, checkpoint: Checkpoint = unchecked
) -> Iterator[tuple[float, Samples]]:
    """Short runs of mono samples at `SAMPLE_RATE`, each with the second of the picture at which it starts.

    They are of the main sound track, or of the one with this *number*, from 0.

    Raises:
        BrokenClip: The sound cannot be decoded.
    """
    with open_clip(path, name=name) as (container, video):
        track = sound_track(container) if number is None else container.streams.audio[number]
        if track is None:
            return
        for place, run in resampled(container.decode(track), first_second(video), "mono", SAMPLE_RATE):
            checkpoint("sound")
            yield place / SAMPLE_RATE, run[0]


def resampled(
    frames: Iterable[av.AudioFrame], origin: float | None, layout: str, rate: int
) -> Iterator[tuple[int, Samples]]:
    """Runs of samples, a row a channel, each with its place. With no *origin*, timestamps are ignored."""
    resampler: av.AudioResampler | None = None
    form, due, place = None, 0.0, 0

    def runs(frame: av.AudioFrame | None) -> Iterator[tuple[int, Samples]]:
        nonlocal place
        for run in resampler.resample(frame) if resampler else []:
            yield place, np.asarray(run.to_ndarray(), np.float32)
            place += run.samples

    for frame in map(_for_speakers, frames):
        time = due if origin is None or frame.time is None else frame.time - origin
        # A resampler refuses input whose format changes, as it may where files were joined.
        found = (frame.format.name, frame.layout.name, frame.sample_rate)
        if found != form or abs(time - due) > _JITTER_SECONDS:
            yield from runs(None)
            resampler = av.AudioResampler("fltp", layout, rate)
            form, due, place = found, time, round(time * rate)
        due += frame.samples / frame.sample_rate
        frame.pts = None
        yield from runs(frame)
    yield from runs(None)
