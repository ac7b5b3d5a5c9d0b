"""A contact sheet: one frame of each scene, drawn as the video draws them but small and not encoded."""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np
from PIL import Image

from cutline.media.rendering.design import Design
from cutline.media.rendering.geometry import even
from cutline.media.rendering.sprites import Planes, to_image
from cutline.media.rendering.storyboard import build_timeline
from cutline.media.rendering.timeline import Painter

MAX_TILES = 12
TILE_SIDE = 540  # The short side.
_GAP = 16
_PAPER = (38, 38, 42)


def blank_frame(width: int, height: int) -> Planes:
    return tuple(np.zeros((height // step, width // step), np.uint8) for step in (1, 2, 2))


def draw_sheet(design: Design) -> Image.Image:
    """Up to MAX_TILES scenes, evenly chosen from first to last."""
    preset = design.preset
    scale = min(TILE_SIDE / min(preset.width, preset.height), 1)
    width, height = even(preset.width * scale), even(preset.height * scale)
    timeline = build_timeline(
        replace(design, preset=preset.model_copy(update={"width": width, "height": height}))
    )
    count = min(len(timeline.highlights), MAX_TILES)
    chosen = np.linspace(0, len(timeline.highlights) - 1, count).round().astype(int)
    rows = math.ceil(count / math.ceil(math.sqrt(2.4 * count * height / width)))
    columns = math.ceil(count / rows)
    sheet = Image.new("RGB", (columns * (width + _GAP) + _GAP, rows * (height + _GAP) + _GAP), _PAPER)
    painter, frame = Painter(timeline, design.pause), blank_frame(width, height)
    for tile, scene in enumerate(chosen):
        painter.draw(frame, timeline.highlights[scene])
        row, column = divmod(tile, columns)
        sheet.paste(to_image(frame), (_GAP + column * (width + _GAP), _GAP + row * (height + _GAP)))
    return sheet
