"""A brand's music as the video's sound: looped or trimmed, at a set loudness, faded in and out."""

from __future__ import annotations

from collections.abc import Callable, Generator
from contextlib import closing
from fractions import Fraction
from pathlib import Path

import av
import av.filter
import numpy as np

from cutline.base.errors import InvalidInput
from cutline.media.rendering.encoder import SAMPLE_RATE
from cutline.media.rendering.sprites import Plane

TARGET_LUFS = -16.0
PEAK_CEILING = 0.84  # -1.5 dB, which leaves room for the overshoot of AAC.
MAX_GAIN_DB = 30.0
FADE_IN_SECONDS = 0.3
FADE_OUT_SECONDS = 1.2
MIN_MUSIC_SECONDS = 0.5
_SEAM_SECONDS = 0.01
_SILENT_LUFS = -70.0
_AAC_DELAY = 1024
_BLOCK = 4800
# Left to guess, FFmpeg would follow a playlist to other files and URLs.
_INPUT = {"format_whitelist": "mp3,wav,flac,ogg,aac,aiff,mov,matroska", "protocol_whitelist": "none"}


def soundtrack(path: Path, seconds: float, pause: Callable[[], None]) -> Generator[av.AudioFrame]:
    """Stereo frames that last *seconds*. The file is streamed: once to measure it, then to play it."""
    name = "the brand's music"
    # With no edit list to hide the encoder's delay, the music starts after it and ends on time.
    total = round(seconds * SAMPLE_RATE) - _AAC_DELAY
    gain, length = measure(path, total, pause, name=name)
    played = 0
    while played < total:
        lap_start = played
        with closing(_decode(path, total - played, name)) as blocks:
            for block in blocks:
                at = played + np.arange(block.shape[1])
                fades = (
                    at / min(FADE_IN_SECONDS * SAMPLE_RATE, total / 4),
                    (total - at) / min(FADE_OUT_SECONDS * SAMPLE_RATE, total / 3),
                    # A dip too short to hear takes the click out of each repeat.
                    np.minimum(at - lap_start, lap_start + length - at) / (_SEAM_SECONDS * SAMPLE_RATE),
                )
                yield _frame(block * gain * np.clip(np.min(fades, axis=0), 0, 1), _AAC_DELAY + played)
                played += block.shape[1]


def measure(path: Path, samples: int, pause: Callable[[], None], *, name: str) -> tuple[float, int]:
    """The gain that brings the first *samples* to the target loudness, and how many of them there are."""
    meter = av.filter.Graph()
    source = meter.add_abuffer(format="fltp", sample_rate=SAMPLE_RATE, layout="stereo")
    meter.link_nodes(source, meter.add("ebur128", metadata="1"), meter.add("abuffersink")).configure()
    loudness, peak, length = _SILENT_LUFS, 0.0, 0
    with closing(_decode(path, samples, name)) as blocks:
        for block in blocks:
            pause()
            meter.push(_frame(block, length))
            if block.shape[1] == _BLOCK:  # The meter answers once for each tenth of a second.
                loudness = float(meter.pull().metadata.get("lavfi.r128.I", loudness))
            peak, length = max(peak, float(np.abs(block).max())), length + block.shape[1]
    if length < min(MIN_MUSIC_SECONDS * SAMPLE_RATE, samples):
        raise InvalidInput(
            f"Cannot use {name}: wanted at least {MIN_MUSIC_SECONDS:g} s of sound, "
            f"got {length / SAMPLE_RATE:.2f} s.",
            code="invalid_music",
        )
    if loudness <= _SILENT_LUFS:
        return 1.0, length
    return min(10 ** (min(TARGET_LUFS - loudness, MAX_GAIN_DB) / 20), PEAK_CEILING / peak), length


def _decode(path: Path, samples: int, name: str) -> Generator[Plane]:
    """Blocks of two channels, up to *samples* in all."""
    resampler = av.AudioResampler("fltp", "stereo", SAMPLE_RATE, frame_size=_BLOCK)
    try:
        with (
            path.open("rb") as file,
            av.open(file, "r", container_options=_INPUT, metadata_errors="replace") as container,
        ):
            for frame in _then_none(container):
                for resampled in resampler.resample(frame):
                    yield np.nan_to_num(resampled.to_ndarray()[:, :samples], posinf=0, neginf=0)
                    samples -= resampled.samples
                    if samples <= 0:
                        return
    except (av.FFmpegError, OSError, ValueError, IndexError) as error:
        raise InvalidInput(
            f"Cannot read {name} as sound: wanted a whole MP3, M4A, AAC, WAV, AIFF, FLAC or Ogg file.",
            code="invalid_music",
        ) from error


def _then_none(container: av.container.InputContainer) -> Generator[av.AudioFrame | None]:
    yield from container.decode(audio=0)
    yield None  # Empties the resampler.


def _frame(block: Plane, start: int) -> av.AudioFrame:
    frame = av.AudioFrame.from_ndarray(
        np.ascontiguousarray(block, np.float32), format="fltp", layout="stereo"
    )
    frame.sample_rate, frame.time_base, frame.pts = SAMPLE_RATE, Fraction(1, SAMPLE_RATE), start
    return frame
