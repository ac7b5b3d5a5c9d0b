"""How a stored picture is turned and stretched for display."""

from __future__ import annotations

import struct
from dataclasses import dataclass

import av
from av.sidedata.sidedata import Type


@dataclass(frozen=True, kw_only=True)
class Orientation:
    """Swap the axes if *transposed*, then flip. The size is the displayed one."""

    width: int
    height: int
    transposed: bool
    flip_x: bool
    flip_y: bool

    @property
    def rotation(self) -> int:
        """Degrees clockwise, leaving out any mirroring."""
        if self.transposed:
            return 90 if self.flip_x else 270
        return 180 if self.flip_y else 0


def orientation_of(frame: av.VideoFrame, video: av.VideoStream) -> Orientation:
    """Read the display matrix that FFmpeg attaches to a decoded *frame*, and the track's pixel aspect."""
    matrix = frame.side_data.get(Type.DISPLAYMATRIX)
    # The matrix sends (x, y) to (a x + c y, b x + d y).
    a, b, _, c, d = struct.unpack_from("=5i", bytes(matrix)) if matrix is not None else (1, 0, 0, 0, 1)
    width, height = max(1, round(frame.width * (video.sample_aspect_ratio or 1))), frame.height
    if abs(b) > abs(a):
        return Orientation(width=height, height=width, transposed=True, flip_x=c < 0, flip_y=b < 0)
    return Orientation(width=width, height=height, transposed=False, flip_x=a < 0, flip_y=d < 0)
