"""Whether slowly moving text keeps its path and its sharpness in the encoded video."""

from __future__ import annotations

from pathlib import Path

import numpy as np

from benchmarks.render.quality import decoded_frames
from cutline.base.checkpoint import unchecked
from cutline.media.rendering import tasks
from cutline.media.rendering.presets import resolve_preset
from cutline.media.rendering.promo import Promo
from cutline.media.rendering.templates.reading import parse_template

# About a third of a pixel a frame: slow enough that an eye follows each letter.
DRIFT = """
name: drift
scenes:
  - background: black
    elements:
      - type: text
        text: Thumbhole cuffs
        style: headline
        keyframes: [{at: 0, x: 0, y: 0}, {at: 100%, x: 21, y: -17, ease: linear}]
"""


def measure(photo: Path, video: Path) -> tuple[float, float]:
    """As RMS: the text's distance from a straight path, and the share by which its edges' energy changes.

    Text that snaps to pixels fails the first, and text that blurs between them the second.
    """
    template, preset = parse_template(DRIFT, name="drift"), resolve_preset("vertical", {})
    tasks.render(Promo(seconds=2), preset, [photo], video, files={}, checkpoint=unchecked, template=template)
    centres, energies = [], []
    for frame in decoded_frames(video):
        ink = np.maximum(frame[800:1100].astype(float) - frame[0, 0] - 4, 0)
        centres.append([np.average(np.arange(len(sums)), weights=sums) for sums in (ink.sum(0), ink.sum(1))])
        energies.append(sum((np.diff(ink, axis=axis) ** 2).sum() for axis in (0, 1)))
    times = np.arange(len(centres))
    off = np.array(centres) - np.vander(times, 2) @ np.polyfit(times, centres, 1)
    changes = np.diff(energies) / np.mean(energies)
    return float(np.sqrt((off**2).sum(axis=1).mean())), float(np.sqrt((changes**2).mean()))
