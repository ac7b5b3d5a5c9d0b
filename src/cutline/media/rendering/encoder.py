"""Writes a segment's frames as H.264 that every destination accepts."""

from __future__ import annotations

import errno
import math
from collections import deque
from collections.abc import Generator, Iterable, Iterator, Mapping
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from fractions import Fraction
from pathlib import Path
from typing import Any

import av
import numpy as np
from av.container import OutputContainer
from av.video.frame import PictureType

from cutline.base.errors import Unavailable
from cutline.media.rendering.frame_plan import FramePlan, plan_frames, within_memory
from cutline.media.rendering.geometry import WHOLE
from cutline.media.rendering.presets import Preset
from cutline.media.rendering.sprites import Planes
from cutline.media.rendering.storyboard import Change, Picture, Storyboard
from cutline.media.sound.records import AUDIO_BITRATE

QUANTISER = 22
FOOTAGE_QUANTISER = 25
MAX_THREADS = 6  # Each holds frames of its own.
_FRAMES_AHEAD = 4
_COARSEST = 63
_BT709, _LIMITED_RANGE = 1, 1
# All segments get one header, and the same pixels from any number of threads above one. So there is no
# rate control, whose choices depend on how the threads happen to run.
_X264_JOINABLE = "stitchable=1:mvrange-thread=120:sync-lookahead=0:b-pyramid=none:weightp=0:keyint=infinite"
# The plan gives every frame's type, so x264 looks for no cuts.
_X264 = "b-adapt=0:scenecut=0:chroma-me=0"
# Temporal prediction scales an anchor's motion to the frames before it, which is exact for a steady zoom;
# their quantiser can then be coarse. Narrow dead zones keep nearly as much detail as trellis, in less time.
_X264_STILLS = (
    "direct=temporal:me=dia:no-deblock=1:ipratio=1:pbratio=3.6:"
    "trellis=0:deadzone-intra=4:deadzone-inter=20:dct-decimate=0"
)
_X264_FOOTAGE = "direct=spatial:me=hex:trellis=1:pbratio=1.6"
# While the picture changes, an anchor's motion says nothing about the frames before it.
_X264_CHANGING = "direct=spatial"
_UNEVEN_QUANTISER_DROP = 5
# A keyframe at the start of a crossfade repeats a picture that is about to go, so it can be coarser.
# That would tint a flat backdrop; and in any other transition, the next anchor would pay for it.
_LEAVING_QUANTISER_RISE = 7
_BUSIEST_BITS_PER_PIXEL = 0.6  # More than fine detail needs, when scenes change five times a second.
_FLOOR_MARGIN = 1.25
_FILLER_START, _FILLER_END = b"\0\0\0\1\x0c", b"\x80"  # H.264's filler data, which decoders skip.


def frame_count(seconds: float, preset: Preset) -> int:
    return max(round(seconds * preset.fps), 1)


@dataclass(frozen=True, kw_only=True)
class Encoding:
    """How one segment is encoded. *least_bytes* and *most_bytes* are its share of a preset's limits."""

    width: int
    height: int
    fps: int
    profile: str
    plan: FramePlan
    has_footage: bool
    quantiser: int
    starts_leaving: bool
    least_bytes: int
    most_bytes: int | None


def choose_encoding(board: Storyboard, frames: range, total: int, preset: Preset) -> Encoding:
    """For these *frames* of a video that has *total*."""
    seconds, start = len(frames) / preset.fps, frames.start / preset.fps
    changes = [replace(one, start=one.start - start, end=one.end - start) for one in board.changes()]
    contents = (layer.content for scene in board.scenes for layer in scene.layers)
    has_footage = any(isinstance(content, Picture) and content.play for content in contents)
    if has_footage:  # Nothing in it moves evenly.
        changes = [Change(start=0, end=seconds, even=False)]
    least, most = (preset.min_bitrate or 0) * seconds / 8, math.inf
    if preset.max_bytes:  # With room for the index and the sound.
        most = (0.95 * preset.max_bytes - 2000 - 16 * total) * len(frames) / total
        most = max(most - 1.1 * AUDIO_BITRATE / 8 * seconds * preset.audio, most / 4, 1)
    busiest = _BUSIEST_BITS_PER_PIXEL * preset.width * preset.height * len(frames) / 8
    return Encoding(
        width=preset.width,
        height=preset.height,
        fps=preset.fps,
        profile=preset.profile,
        plan=plan_frames(changes, len(frames), preset),
        has_footage=has_footage,
        quantiser=FOOTAGE_QUANTISER if has_footage else QUANTISER,
        starts_leaving=_fades_out_of_a_picture(board, start),
        least_bytes=math.ceil(max(least, min(_FLOOR_MARGIN * least, most))),
        most_bytes=int(most) if most < 2 * busiest else None,
    )


def _fades_out_of_a_picture(board: Storyboard, time: float) -> bool:
    """Whether a plain crossfade starts then, from a picture that fills the frame."""
    return any(change.even and abs(change.start - time) < 1e-6 for change in board.changes()) and any(
        isinstance(picture := layer.content, Picture)
        and picture.around not in ("haze", "wash")
        and layer.box.area >= board.width * board.height
        and picture.placed.contains(WHOLE, 0.01)
        for layer in board.scenes[0].layers
    )


class Encoder:
    """An open MP4 file. Draw on `canvas`, then call `add_frame`.

    x264 takes no frame while its threads wait for an anchor. So *feeder*, one thread, hands the frames over,
    and the next few are drawn meanwhile.
    """

    def __init__(self, container: OutputContainer, encoding: Encoding, cores: int, feeder: Executor) -> None:
        self._container, self._encoding = container, encoding
        width, height = encoding.width, encoding.height
        self._video = container.add_stream("libx264", encoding.fps, options=_x264_options(encoding))
        self._video.width, self._video.height, self._video.pix_fmt = width, height, "yuv420p"
        codec = self._video.codec_context
        codec.colorspace = codec.color_primaries = codec.color_trc = _BT709
        codec.color_range = _LIMITED_RANGE
        codec.thread_type = "FRAME"
        codec.thread_count = max(min(cores + 1, within_memory(MAX_THREADS, width * height)), 2)
        self._feeder = feeder
        ahead = max(within_memory(_FRAMES_AHEAD, width * height), 1)
        self._blanks = [av.VideoFrame(width, height, "yuv420p") for _ in range(ahead)]
        self._fed: deque[Future[None]] = deque()
        self.frames = self.written = self._packets = 0
        # Set once the segment is too large: how to encode it again.
        self.coarser: Encoding | None = None

    @property
    def awaited(self) -> Future[None] | None:
        """What `canvas` would wait for: x264 frees a frame by copying it."""
        return self._fed[0] if len(self._fed) == len(self._blanks) and not self._fed[0].done() else None

    @property
    def canvas(self) -> Planes:
        if len(self._fed) == len(self._blanks):
            self._fed.popleft().result()
        return tuple(
            np.frombuffer(memoryview(plane), np.uint8).reshape(-1, plane.line_size)[:, : plane.width]
            for plane in self._blanks[self.frames % len(self._blanks)].planes
        )

    def add_frame(self) -> None:
        frame = self._blanks[self.frames % len(self._blanks)]
        frame.pts, frame.time_base = self.frames, Fraction(1, self._encoding.fps)
        anchor = PictureType.P if self.frames else PictureType.I
        frame.pict_type = anchor if self.frames in self._encoding.plan.anchors else PictureType.B
        self.frames += 1
        self._fed.append(self._feeder.submit(self._feed, frame, self._fed[-1] if self._fed else None))

    def finish(self) -> Iterator[None]:
        """Write what the codec still holds and close the file, yielding so that the caller can stop."""
        while self._fed:
            self._fed.popleft().result()
            yield
        for packet in self._video.codec_context.encode_lazy(None):
            self._write([packet])
            yield
        self._container.close()

    def _feed(self, frame: av.VideoFrame, previous: Future[None] | None) -> None:
        if previous:
            previous.result()  # FFmpeg crashes if it is given a packet after a write has failed.
        self._write(self._video.encode(frame))

    def _write(self, packets: Iterable[av.Packet[Any]]) -> None:
        encoding = self._encoding
        for packet in packets:
            self._packets += 1
            share = self._packets / encoding.plan.frames
            over = (self.written + packet.size) / (encoding.most_bytes or math.inf)
            if over > 1 and not self.coarser and encoding.quantiser < _COARSEST:
                # Six steps halve the size. Early frames overstate it, since the keyframe is among them.
                rise = min(math.ceil(6 * math.log2(over / share)) + 1, 8)
                self.coarser = replace(encoding, quantiser=min(encoding.quantiser + rise, _COARSEST))
            # A still backdrop needs far fewer bits than a destination's floor.
            packet = _padded(packet, math.ceil(encoding.least_bytes * share) - self.written)
            packet.stream = self._video
            self.written += packet.size
            self._container.mux_one(packet)


def _padded(packet: av.Packet[Any], size: int) -> av.Packet[Any]:
    if packet.size >= size:
        return packet
    padded = av.Packet(b"".join((packet, _FILLER_START, b"\xff" * (size - packet.size), _FILLER_END)))
    for name in ("time_base", "pts", "dts", "duration", "is_keyframe"):
        setattr(padded, name, getattr(packet, name))
    return padded


@contextmanager
def writing(destination: Path, options: Mapping[str, str]) -> Generator[OutputContainer]:
    """A new MP4 file. If anything fails, none is left.

    Raises:
        Unavailable: The file cannot be written.
    """
    # Without "file:", FFmpeg would read a name with a colon as a URL.
    container = av.open(f"file:{destination}", "w", format="mp4", container_options=dict(options))
    try:
        yield container
        container.close()
    except BaseException as error:
        with suppress(OSError):
            destination.unlink()  # First, so that closing has no file to move the index in.
        with suppress(av.FFmpegError):
            container.close()
        if isinstance(error, av.FFmpegError) and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise Unavailable("No space is left on the disk for the video.", code="disk_full") from error
        raise


@contextmanager
def open_encoder(destination: Path, encoding: Encoding, cores: int) -> Generator[Encoder]:
    """An encoder for *destination*, to be finished in the block."""
    with writing(destination, {"use_editlist": "0"}) as container:
        feeder = ThreadPoolExecutor(1)
        try:
            yield Encoder(container, encoding, cores, feeder)
        finally:
            feeder.shutdown(cancel_futures=True)


def _x264_options(encoding: Encoding) -> dict[str, str]:
    plan, quantiser = encoding.plan, encoding.quantiser
    settings = [
        _X264_JOINABLE,
        _X264,
        _X264_FOOTAGE if encoding.has_footage else _X264_STILLS,
        f"bframes={plan.longest_run - 1}:qp={quantiser}",
        f"partitions={'i8x8' if encoding.profile == 'high' else 'i4x4'}",
    ]
    zones = [f"0,0,q={quantiser + _LEAVING_QUANTISER_RISE}"] * encoding.starts_leaving
    finer = f"q={quantiser - _UNEVEN_QUANTISER_DROP}"
    zones += [
        f"{run.first},{run.last},{'b=1' if run.even else finer},{_X264_CHANGING}" for run in plan.changing
    ]
    if zones and not encoding.has_footage:
        settings.append(f"zones={'/'.join(zones)}")
    return {"preset": "veryfast", "profile": encoding.profile, "x264-params": ":".join(settings)}
