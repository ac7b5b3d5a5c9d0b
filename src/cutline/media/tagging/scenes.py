"""Which frames are worth a model's time."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from cutline.media.video.frames import Frame, Pixels

LOOKS_PER_SECOND = 4
SETTLE_SECONDS = 0.5  # A scene is judged this long after it starts, when a crossfade is over.
MAX_SCENE_SECONDS = 4.0  # Something small can enter a scene without ending it.
SCENE_SIDE = 32
SCENE_LEVELS = 32
SCENE_SHARE = 0.12
CUT_SHARE = 0.6


@dataclass(frozen=True, kw_only=True)
class Scene:
    """A stretch of a clip that one *frame* stands for."""

    start: float
    end: float
    frame: Frame


def looks(frames: Iterable[Frame]) -> Iterator[tuple[Frame, float]]:
    """`LOOKS_PER_SECOND` of the *frames*, each with the second at which the next takes over."""
    held, end = None, 0.0
    for frame in frames:
        if held is None or _slot(frame) > _slot(held):
            if held is not None:
                yield held, frame.start
            held = frame
        end = frame.end
    if held is not None:
        yield held, end


def _slot(frame: Frame) -> int:
    return int(frame.start * LOOKS_PER_SECOND + 1e-6)


def changed_share(before: Pixels, after: Pixels, levels: int) -> float:
    """The share of pixels of which some channel moved by more than *levels*."""
    moved = np.abs(before.astype(np.int16) - after) > levels
    return float(np.mean(moved.any(axis=2) if moved.ndim == 3 else moved))


def scenes(frames: Iterable[Frame]) -> Iterator[Scene]:
    """Split the clip where the picture has changed. The scenes leave no gap."""
    scene, reference, previous, settled = None, None, None, False
    for frame, end in looks(frames):
        small = frame.rgb(SCENE_SIDE)
        if scene is not None and reference is not None and previous is not None:
            cut = changed_share(previous, small, SCENE_LEVELS) > CUT_SHARE
            drift = changed_share(reference, small, SCENE_LEVELS)
            overdue = drift > 0 and frame.start - scene.start >= MAX_SCENE_SECONDS
            # In shaky footage every look is a cut: a scene has two looks at least, to bound the cost.
            brief = frame.start - scene.start < 1.5 / LOOKS_PER_SECOND
            if (cut and not brief) or (settled and (drift > SCENE_SHARE or overdue)):
                yield scene
                scene = None
        if scene is None:
            scene, reference, settled = Scene(start=frame.start, end=end, frame=frame), small, False
        elif settled:
            scene = Scene(start=scene.start, end=end, frame=scene.frame)
        else:
            scene, reference = Scene(start=scene.start, end=end, frame=frame), small
        settled = settled or end - scene.start > SETTLE_SECONDS + 0.5 / LOOKS_PER_SECOND
        previous = small
    if scene is not None:
        yield scene
