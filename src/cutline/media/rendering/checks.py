"""Checks a finished file against its request and its destination's rules."""

from __future__ import annotations

import struct
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

import av
import numpy as np

from cutline.base.checkpoint import Checkpoint
from cutline.base.errors import CutlineError
from cutline.media.rendering.encoder import frame_count
from cutline.media.rendering.geometry import between
from cutline.media.rendering.lettering import reading_seconds
from cutline.media.rendering.presets import Preset
from cutline.media.rendering.promo import Promo
from cutline.media.rendering.shown import Shown, quoted
from cutline.media.sound.records import SAMPLE_RATE
from cutline.media.video.facts import ClipFacts
from cutline.media.video.opening import open_clip
from cutline.media.video.probe import probe

_NAME = "the rendered video"
_BLANK_SPREAD = 8  # Levels of brightness between a frame's darkest and lightest pixel.


class UnfitVideo(CutlineError):
    """The rendered file breaks a rule of its preset, so it is not published."""

    code = "unfit_video"


@dataclass(frozen=True, kw_only=True)
class _Stream:
    frames: int
    bytes: int
    decodes: bool
    blank_end: bool


def check_video(
    path: Path, promo: Promo, preset: Preset, shown: Shown | None, checkpoint: Checkpoint
) -> ClipFacts:
    """Return the file's facts, or raise UnfitVideo with every rule that it breaks."""
    with ThreadPoolExecutor(1) as thread:
        reading = thread.submit(_read_stream, path, checkpoint, whole_end=not preset.blank_ends)
        facts, stream = probe(path, name=_NAME), reading.result()
    with path.open("rb") as file:
        boxes = list(_boxes(file, facts.bytes))
    frames = frame_count(promo.seconds, preset)
    asked = preset.needs_sound_track or (preset.audio and promo.brand and promo.brand.music)
    sound = f"aac at {SAMPLE_RATE} Hz" if (shown.mix if shown else asked) else "none"
    wanted_and_found = {
        "format": ("mp4, h264, yuv420p", f"{facts.container}, {facts.codec}, {facts.pixel_format}"),
        "profile": (preset.profile, (facts.profile or "none").lower()),
        "frame": (f"{preset.width}x{preset.height}", f"{facts.width}x{facts.height}"),
        "frame rate": (preset.fps, round(facts.fps, 2)),
        "frame count": (frames, stream.frames),
        "sound": (sound, f"{facts.audio.codec} at {facts.audio.sample_rate} Hz" if facts.audio else "none"),
    }
    faults = [
        f"wanted {what} {want}, got {got}" for what, (want, got) in wanted_and_found.items() if want != got
    ]
    bitrate = round(8 * stream.bytes * preset.fps / frames)
    slack = 1 / preset.fps
    broken = {
        f"wanted {preset.min_seconds:g} to {preset.max_seconds:g} s, got {facts.seconds:g}": not (
            preset.min_seconds - slack <= facts.seconds <= preset.max_seconds + slack
        ),
        f"wanted at most {preset.max_bytes} bytes, got {facts.bytes}": facts.bytes
        > (preset.max_bytes or facts.bytes),
        f"wanted at least {preset.min_bitrate} bit/s, got {bitrate}": bitrate < (preset.min_bitrate or 0),
        "its index comes after its frames": b"mdat" in boxes[: boxes.index(b"moov")],
        "it has an edit list": b"edts" in boxes,
        "some frames do not decode": not stream.decodes,
        "its first or last frame is blank": stream.blank_end and not preset.blank_ends,
    }
    faults += [*outside_safe_area(shown, preset), *_unreadable(shown, promo)] if shown else []
    if faults := faults + [fault for fault, found in broken.items() if found]:
        raise UnfitVideo(f"The video does not meet the {preset.name} preset: {'; '.join(faults)}.")
    return facts


def outside_safe_area(shown: Shown, preset: Preset) -> Iterator[str]:
    zone, width, height = preset.safe, preset.width, preset.height
    safe = between(zone.left * width, zone.top * height, (1 - zone.right) * width, (1 - zone.bottom) * height)
    for text in _texts(shown):
        if not safe.contains(between(*text["box"]), 0.5):
            yield f"the text {quoted(text['text'])} is outside the safe area"


def _unreadable(shown: Shown, promo: Promo) -> Iterator[str]:
    """Faults of contrast and reading time that no warning owns up to, and any fault of the disclaimer."""
    warned = {warning.code for warning in shown.warnings}
    longest: dict[str, float] = {}
    for text in _texts(shown):
        if text["contrast"] < text["contrast_needed"] and "low_contrast" not in warned:
            yield f"the text {quoted(text['text'])} has a contrast of only {text['contrast']:g}:1"
        if text["role"] == "caption":
            continue  # It keeps the pace of the speech.
        spare = text["end"] - text["start"] - reading_seconds(text["text"])
        longest[text["role"]] = max(longest.get(text["role"], spare), spare)
    for role, spare in longest.items():
        if spare < -0.101 and "text_too_brief" not in warned:
            yield f"the {role.replace('_', ' ')} is gone before it can be read"
    span = ("disclaimer", 0, shown.storyboard["seconds"])
    if promo.shown_disclaimer and all(
        (one["role"], one["start"], one["end"]) != span for one in _texts(shown)
    ):
        yield "the disclaimer does not show from first frame to last"


def _texts(shown: Shown) -> Iterator[dict[str, Any]]:
    return (text for scene in shown.storyboard["scenes"] for text in scene["texts"])


def _read_stream(path: Path, checkpoint: Checkpoint, *, whole_end: bool) -> _Stream:
    """Count every frame and decode the keyframes; with *whole_end*, all that follow the last one too."""
    with open_clip(path, name=_NAME) as (container, video):
        entries = video.index_entries
        last_key = max((n for n in range(len(entries)) if entries[n].is_keyframe), default=0)
        frames = size = sent = zeroed = 0
        intact: list[bool] = []
        blank: list[bool] = []
        for number, packet in enumerate(container.demux(video)):
            frames, size = frames + bool(packet.size), size + packet.size
            zeroed += bytes(8) in bytes(packet)  # H.264 never has such a run, yet it may decode unnoticed.
            if packet.is_keyframe or not packet.size or (whole_end and number > last_key):
                checkpoint("verify_frames")
                sent += bool(packet.size)
                for frame in video.decode(packet):
                    intact.append(not frame.is_corrupt)
                    blank.append(whole_end and _is_blank(frame))
    decodes = len(intact) == sent > 0 and all(intact) and not zeroed
    return _Stream(frames=frames, bytes=size, decodes=decodes, blank_end=any(blank[:1] + blank[-1:]))


def _is_blank(frame: av.VideoFrame) -> bool:
    plane = frame.planes[0]
    luma = np.frombuffer(memoryview(plane), np.uint8).reshape(-1, plane.line_size)[:, : plane.width]
    return bool(np.ptp(luma) < _BLANK_SPREAD)


def _boxes(file: BinaryIO, end: int) -> Iterator[bytes]:
    """The names of the MP4 boxes up to *end*, in order, with those inside the index and its tracks."""
    while (start := file.tell()) + 8 <= end:
        size, name = struct.unpack(">I4s", file.read(8))
        if size == 1:
            size = int.from_bytes(file.read(8))
        yield name
        if name in (b"moov", b"trak"):
            yield from _boxes(file, min(start + size, end))
        file.seek(start + size if size >= 8 else end)
