"""A clip's frames, upright and in square pixels."""

from __future__ import annotations

from collections.abc import Generator
from dataclasses import dataclass
from pathlib import Path

import av
import numpy as np
from av.video.reformatter import Interpolation, VideoReformatter
from numpy.typing import NDArray

from cutline.base.checkpoint import Checkpoint, unchecked
from cutline.media.video.opening import Orientation, open_clip, orientation_of

Pixels = NDArray[np.uint8]


class _Scalers(dict[tuple[str, int | None], VideoReformatter]):
    """One scaler for each output, since setting one up costs more than running it."""

    def __missing__(self, key: tuple[str, int | None]) -> VideoReformatter:
        return self.setdefault(key, VideoReformatter())


@dataclass(frozen=True, kw_only=True)
class Frame:
    """A decoded picture, shown from *start* to *end* seconds. Its pixels are converted only on request."""

    start: float
    end: float
    damaged: bool
    _picture: av.VideoFrame
    _orientation: Orientation
    _scalers: _Scalers

    def rgb(self, max_side: int | None = None) -> Pixels:
        """Rows of RGB pixels, shrunk to *max_side* if larger."""
        return self._pixels("rgb24", max_side)

    def grey(self, max_side: int | None = None) -> Pixels:
        """Rows of brightness from 0 to 255, shrunk to *max_side* if larger."""
        return self._pixels("gray", max_side)

    def _pixels(self, layout: str, max_side: int | None) -> Pixels:
        shown = self._orientation
        scale = min(1, max_side / max(shown.width, shown.height)) if max_side else 1
        width, height = max(1, round(shown.width * scale)), max(1, round(shown.height * scale))
        if shown.transposed:
            width, height = height, width
        scaled = self._scalers[layout, max_side].reformat(
            self._picture, width, height, layout, interpolation=Interpolation.AREA, threads=1
        )
        pixels = scaled.to_ndarray()
        if shown.transposed:
            pixels = pixels.swapaxes(0, 1)
        flipped = pixels[:: -1 if shown.flip_y else 1, :: -1 if shown.flip_x else 1]
        return np.ascontiguousarray(flipped, dtype=np.uint8)


def frames(
    path: Path, *, name: str, checkpoint: Checkpoint = unchecked, near: float = 0
) -> Generator[Frame, None, None]:
    """Decode the clip in order, from the last key frame at or before *near* seconds.

    Raises:
        BrokenClip: The clip cannot be opened, or a frame cannot be decoded.
    """
    with open_clip(path, name=name) as (container, video):
        tick = float(video.time_base or 0)
        origin = video.start_time or 0
        usual = 1 / float(video.average_rate or video.guessed_rate or 30)
        if near and tick:
            container.seek(origin + int(near / tick), stream=video)
        scalers, orientation, end = _Scalers(), None, 0.0
        for packet in container.demux(video):
            checkpoint("frames")
            for picture in packet.decode():
                orientation = orientation or orientation_of(picture, video)
                start = end if picture.pts is None else max(0, (picture.pts - origin) * tick)
                end = start + (picture.duration * tick or usual)
                yield Frame(
                    start=start,
                    end=end,
                    damaged=picture.is_corrupt or packet.is_corrupt,
                    _picture=picture,
                    _orientation=orientation,
                    _scalers=scalers,
                )


def is_black(frame: Frame) -> bool:
    """Whether the frame shows next to nothing. One small line of text on black is something."""
    return bool(np.mean(frame.grey(256) > 24) < 0.001)
