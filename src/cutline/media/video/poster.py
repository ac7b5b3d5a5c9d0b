"""The still that stands for a clip in lists."""

from __future__ import annotations

import io
from contextlib import closing
from pathlib import Path

from PIL import Image

from cutline.base.checkpoint import Checkpoint, unchecked
from cutline.media.video.frames import Frame, frames, is_black
from cutline.media.video.opening import BrokenClip

POSTER_SIDE = 640
POSTER_QUALITY = 82
POSTER_SECONDS = 1.0  # Past the usual fade-in.
LAST_POSTER_SECONDS = 10.0


def poster(
    path: Path,
    *,
    name: str,
    at: float | None = None,
    max_side: int = POSTER_SIDE,
    checkpoint: Checkpoint = unchecked,
) -> bytes:
    """An upright JPEG of the frame shown *at* that second, or else of an early frame that is not black."""
    chosen: Frame | None = None
    with closing(frames(path, name=name, checkpoint=checkpoint, near=at or 0)) as decoded:
        for chosen in decoded:
            if chosen.end > (LAST_POSTER_SECONDS if at is None else at):
                break
            if at is None and chosen.end > POSTER_SECONDS and not is_black(chosen):
                break
    if chosen is None:
        raise BrokenClip(f"{name}: wanted a clip with at least one frame, got none")
    jpeg = io.BytesIO()
    Image.fromarray(chosen.rgb(max_side)).save(jpeg, "JPEG", quality=POSTER_QUALITY)
    return jpeg.getvalue()
