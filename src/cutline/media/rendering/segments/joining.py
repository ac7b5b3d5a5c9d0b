"""Copies segments' packets, and the sound's, into one video."""

from __future__ import annotations

import heapq
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from itertools import groupby, islice
from pathlib import Path
from typing import Any

import av
from av.container import InputContainer

from cutline.media.rendering.encoder import writing
from cutline.media.rendering.segments.records import Encoded

_MUXER = {"movflags": "+faststart+negative_cts_offsets", "use_editlist": "0"}
_PACKETS_A_PAUSE = 100


@contextmanager
def _opened(path: Path, *, quickly: bool = False) -> Iterator[InputContainer]:
    """Opened *quickly*, no frame is decoded to learn the picture's format."""
    quick = {"codec_whitelist": "none", "probesize": "32"} if quickly else {}
    with av.open(
        f"file:{path}", format="mov", container_options={"protocol_whitelist": "file", **quick}
    ) as file:
        yield file


def _packets(path: Path, parts: Iterable[Encoded], header: bytes | None) -> Iterator[av.Packet[Any]]:
    """Those of the *parts* in that file, with their times in the whole video's frames."""
    with _opened(path, quickly=True) as file:
        stream = file.streams.video[0]
        if stream.codec_context.extradata != header:
            raise ValueError("Segments with different H.264 headers cannot be joined.")
        packets, position = (packet for packet in file.demux(stream) if packet.size), 0
        for part in parts:
            first, skipped, start = part.segment.first, part.at - position, None
            for number, packet in enumerate(islice(packets, skipped, skipped + part.segment.frames)):
                shown, duration = packet.pts or 0, packet.duration or 1
                start = shown if start is None else start
                packet.pts = first + round((shown - start) / duration)
                # Each is decoded a frame ahead, since B-frames need the anchor that follows them.
                packet.dts, packet.duration = first + number - 1, 1
                packet.time_base = duration * packet.time_base
                yield packet
            position = part.at + part.segment.frames


def join(parts: Sequence[Encoded], track: Path | None, destination: Path, pause: Callable[[], None]) -> None:
    """Write *parts*, in their order, and the sound *track* as one file. If anything raises, none is left."""

    def pictures() -> Generator[av.Packet[Any]]:
        # Segments with the same bytes can share one file, which is then read once for each.
        for (path, _), group in groupby(parts, lambda part: (part.path, part.segment.first - part.at)):
            for packet in _packets(path, group, header):
                packet.stream = video
                yield packet

    def sounds(file: InputContainer) -> Generator[av.Packet[Any]]:
        for packet in file.demux(audio=0):
            if packet.size:
                packet.stream = audio
                yield packet

    with writing(destination, _MUXER) as output, ExitStack() as inputs:
        with _opened(parts[0].path, quickly=True) as first:
            header = first.streams.video[0].codec_context.extradata
            video = output.add_stream_from_template(first.streams.video[0], opaque=True)
        tracks = [inputs.enter_context(closing(pictures()))]
        if track:
            file = inputs.enter_context(_opened(track))
            audio = output.add_stream_from_template(file.streams.audio[0], opaque=True)
            tracks.append(sounds(file))
        in_order = heapq.merge(*tracks, key=lambda packet: (packet.dts or 0) * float(packet.time_base))
        for number, packet in enumerate(in_order):
            output.mux_one(packet)
            if number % _PACKETS_A_PAUSE == 0:
                pause()
