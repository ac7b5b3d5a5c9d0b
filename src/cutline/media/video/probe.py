"""A clip's facts, from its headers and its first frame."""

from __future__ import annotations

from pathlib import Path

import av
from av.container import InputContainer

from cutline.base.errors import TooLarge
from cutline.media.video.facts import AudioFacts, ClipFacts, aspect_label
from cutline.media.video.opening import (
    MAX_PIXELS,
    MAX_SECONDS,
    BrokenClip,
    container_of,
    open_clip,
    orientation_of,
    sound_track,
)


def probe(path: Path, *, name: str) -> ClipFacts:
    """Describe the clip at *path*, which messages call *name*. Only the first frame is decoded.

    Raises:
        BrokenClip: It is not an MP4, MOV or WebM clip, or its index points past its end.
        TooLarge: It has more than `MAX_PIXELS` a frame, or lasts over `MAX_SECONDS`.
    """
    with open_clip(path, name=name) as (container, video):
        if len(video.index_entries):
            last = video.index_entries[len(video.index_entries) - 1]
            if (size := last.pos + last.size) > (found := path.stat().st_size):
                raise BrokenClip(
                    f"{name}: the clip is cut short: wanted at least {size:,} bytes, got {found:,}"
                )
        return _facts(path, name, container, video)


def declared_facts(path: Path, *, name: str) -> ClipFacts:
    """As `probe`, but a file that is cut short is described as it claims to be."""
    with open_clip(path, name=name) as (container, video):
        return _facts(path, name, container, video)


def _facts(path: Path, name: str, container: InputContainer, video: av.VideoStream) -> ClipFacts:
    _refuse_large_frames(*(size := (video.width, video.height)), name)
    frame = next(container.decode(video), None)
    if frame is None or not all(size):
        raise BrokenClip(f"{name}: wanted a clip with at least one frame, got none")
    shown = orientation_of(frame, video, size)
    _refuse_large_frames(shown.width, shown.height, name)
    seconds = _declared_seconds(container, video) or _counted_seconds(path, name)
    if seconds > MAX_SECONDS:
        raise TooLarge(f"{name}: wanted a clip of at most {MAX_SECONDS:,} s, got {seconds:,.0f} s")
    return ClipFacts(
        container=container_of(path, name=name),
        codec=video.codec_context.codec.canonical_name,
        profile=video.profile,
        pixel_format=frame.format.name,
        width=shown.width,
        height=shown.height,
        aspect=aspect_label(shown.width, shown.height),
        rotation=shown.rotation,
        seconds=round(seconds, 3),
        fps=round(float(video.average_rate or video.guessed_rate or 0), 3),
        bytes=path.stat().st_size,
        has_audio=bool(container.streams.audio),
        audio=_audio_facts(sound_track(container)),
    )


def _refuse_large_frames(width: int, height: int, name: str) -> None:
    if width * height > MAX_PIXELS:
        raise TooLarge(f"{name}: wanted frames of at most {MAX_PIXELS:,} pixels, got {width}x{height}")


def _declared_seconds(container: InputContainer, video: av.VideoStream) -> float:
    if video.duration and video.time_base:
        return float(video.duration * video.time_base)
    return (container.duration or 0) / av.time_base


def _counted_seconds(path: Path, name: str) -> float:
    """The length of a clip that states none, as a browser's recorder writes them."""
    with open_clip(path, name=name) as (container, video):
        packets = (packet for packet in container.demux(video) if packet.pts is not None)
        end = max((packet.pts + (packet.duration or 0) for packet in packets if packet.pts), default=0)
        return float((end - (video.start_time or 0)) * (video.time_base or 0))


def _audio_facts(track: av.AudioStream | None) -> AudioFacts | None:
    if track is None:
        return None
    codec = track.codec_context
    return AudioFacts(
        codec=codec.codec.canonical_name, sample_rate=codec.sample_rate, channels=codec.channels
    )
