"""Writes frames and sound as an MP4 file that every destination accepts."""

from __future__ import annotations

import errno
import math
from collections.abc import Generator, Iterable, Iterator
from contextlib import contextmanager, suppress
from fractions import Fraction
from pathlib import Path
from typing import Any

import av
import numpy as np
from av.container import OutputContainer
from av.video.frame import PictureType

from cutline.base.cores import available_cores
from cutline.base.errors import Unavailable
from cutline.media.rendering.frame_plan import FramePlan, within_memory
from cutline.media.rendering.presets import Preset
from cutline.media.rendering.sprites import Planes

SAMPLE_RATE = 48_000
AUDIO_BITRATE = 128_000
QUANTISER = 22
MAX_THREADS = 6  # Each holds frames of its own.
_BT709, _LIMITED_RANGE = 1, 1
_MUXER = {"movflags": "+faststart+negative_cts_offsets", "use_editlist": "0"}
# The plan gives every frame's type, so x264 looks for no cuts. Temporal prediction scales an anchor's
# motion to the frames before it, which is exact for a steady zoom; their quantiser can then be coarse.
_X264 = (
    "sync-lookahead=0:b-adapt=0:b-pyramid=none:scenecut=0:keyint=infinite:direct=temporal:"
    "me=dia:chroma-me=0:weightp=0:no-deblock=1:trellis=1:ipratio=1:pbratio=3.6"
)
# While the picture changes, an anchor's motion says nothing about the frames before it.
_X264_CHANGING = "direct=spatial"
_UNEVEN_QUANTISER_DROP = 5
_BUSIEST_BITS_PER_PIXEL = 0.6  # More than fine detail needs, when scenes change five times a second.


def frame_count(seconds: float, preset: Preset) -> int:
    return max(round(seconds * preset.fps), 1)


class Encoder:
    """An open MP4 file. Draw on `canvas`, then call `add_frame`; x264 works meanwhile on its own threads."""

    def __init__(self, container: OutputContainer, preset: Preset, plan: FramePlan, *, sound: bool) -> None:
        self._container, self._plan = container, plan
        self._video = container.add_stream("libx264", preset.fps, options=_x264_options(preset, plan))
        self._video.width, self._video.height, self._video.pix_fmt = preset.width, preset.height, "yuv420p"
        codec = self._video.codec_context
        codec.colorspace = codec.color_primaries = codec.color_trc = _BT709
        codec.color_range = _LIMITED_RANGE
        codec.thread_type = "FRAME"
        codec.thread_count = max(min(available_cores() + 1, within_memory(MAX_THREADS, preset)), 2)
        self._audio = container.add_stream("aac", SAMPLE_RATE, bit_rate=AUDIO_BITRATE) if sound else None
        # x264 copies each frame as it takes it, so one buffer serves them all.
        self._frame = av.VideoFrame(preset.width, preset.height, "yuv420p")
        self._frame.time_base = Fraction(1, preset.fps)
        self.canvas: Planes = tuple(
            np.frombuffer(memoryview(plane), np.uint8).reshape(-1, plane.line_size)[:, : plane.width]
            for plane in self._frame.planes
        )
        self.frames = 0
        self.written = 0

    def add_frame(self) -> None:
        self._frame.pts = self.frames
        anchor = PictureType.I if self.frames in self._plan.keyframes else PictureType.P
        self._frame.pict_type = anchor if self.frames in self._plan.anchors else PictureType.B
        self.frames += 1
        self._write(self._video.encode(self._frame))

    def add_sound(self, sound: av.AudioFrame) -> None:
        if self._audio:
            self._write(self._audio.encode(sound))

    def finish(self) -> Iterator[None]:
        """Write what the codecs still hold and close the file, yielding so that the caller can stop."""
        for packet in self._video.codec_context.encode_lazy(None):
            packet.stream = self._video
            self._write([packet])
            yield
        if self._audio:
            self._write(self._audio.encode(None))
        self._container.close()

    def _write(self, packets: Iterable[av.Packet[Any]]) -> None:
        for packet in packets:
            self.written += packet.size
            self._container.mux_one(packet)


@contextmanager
def open_encoder(destination: Path, preset: Preset, plan: FramePlan, *, sound: bool) -> Generator[Encoder]:
    """An encoder for *destination*, to be finished in the block. If anything fails, no file is left.

    Raises:
        Unavailable: The file cannot be written.
    """
    # Without "file:", FFmpeg would read a name with a colon as a URL.
    container = av.open(f"file:{destination}", "w", format="mp4", container_options=_MUXER)
    try:
        yield Encoder(container, preset, plan, sound=sound)
    except BaseException as error:
        with suppress(OSError):
            destination.unlink()  # First, so that closing has no file to move the index in.
        with suppress(av.FFmpegError):
            container.close()
        if isinstance(error, av.FFmpegError) and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise Unavailable("No space is left on the disk for the video.", code="disk_full") from error
        raise


def _x264_options(preset: Preset, plan: FramePlan) -> dict[str, str]:
    bounded = _bounded_rate(preset, plan.frames / preset.fps)
    settings = [
        _X264,
        f"bframes={plan.longest_run - 1}",
        bounded or f"qp={QUANTISER}",
        f"partitions={'i8x8' if preset.profile == 'high' else 'i4x4'}",
    ]
    finer = "b=1" if bounded else f"q={QUANTISER - _UNEVEN_QUANTISER_DROP}"
    if zones := [
        f"{run.first},{run.last},{'b=1' if run.even else finer},{_X264_CHANGING}" for run in plan.changing
    ]:
        settings.append(f"zones={'/'.join(zones)}")
    return {
        "preset": "veryfast",
        "profile": preset.profile,
        "forced-idr": "1",
        "x264-params": ":".join(settings),
    }


def _bounded_rate(preset: Preset, seconds: float) -> str | None:
    """Rate control for a destination with a floor or a ceiling that constant quality might break."""
    ceiling = busiest = _BUSIEST_BITS_PER_PIXEL * preset.width * preset.height * preset.fps
    if preset.max_bytes:  # With room for the index, a full buffer of one second, and the sound.
        ceiling = 0.9 * 8 * preset.max_bytes / (seconds + 1) - AUDIO_BITRATE * preset.audio
    if preset.min_bitrate:
        # A still backdrop needs far fewer bits than the floor: only filler keeps the rate up.
        kilobits = math.ceil(max(min(busiest / 8, ceiling), 1.5 * preset.min_bitrate) / 1000)
        return f"bitrate={kilobits}:vbv-maxrate={kilobits}:vbv-bufsize={kilobits}:filler=1"
    if ceiling < busiest:
        kilobits = max(round(ceiling / 1000), 10)
        return f"crf={QUANTISER}:vbv-maxrate={kilobits}:vbv-bufsize={kilobits}"
    return None
