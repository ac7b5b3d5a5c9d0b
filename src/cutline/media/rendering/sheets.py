"""Stills of a storyboard, drawn as the video draws them but not encoded."""

from __future__ import annotations

import math

import numpy as np
from PIL import Image

from cutline.media.rendering.design import Design
from cutline.media.rendering.painter import Painter
from cutline.media.rendering.sprites import blank_frame, to_image
from cutline.media.rendering.storyboard import Storyboard

MAX_TILES = 12
TILE_SIDE = 540  # The short side.
_GAP = 16
_PAPER = (38, 38, 42)


def draw_still(painter: Painter, time: float) -> Image.Image:
    frame = blank_frame(*painter.size)
    painter.draw(frame, time)
    return to_image(frame)


def draw_sheet(board: Storyboard, design: Design) -> Image.Image:
    """One frame each of up to MAX_TILES scenes, evenly chosen from first to last."""
    painter = Painter(board, design, min(TILE_SIDE / min(board.width, board.height), 1))
    (width, height), count = painter.size, min(len(board.scenes), MAX_TILES)
    chosen = np.linspace(0, len(board.scenes) - 1, count).round().astype(int)
    rows = math.ceil(count / math.ceil(math.sqrt(2.4 * count * height / width)))
    columns = math.ceil(count / rows)
    sheet = Image.new("RGB", (columns * (width + _GAP) + _GAP, rows * (height + _GAP) + _GAP), _PAPER)
    for tile, scene in enumerate(chosen):
        row, column = divmod(tile, columns)
        corner = (_GAP + column * (width + _GAP), _GAP + row * (height + _GAP))
        sheet.paste(draw_still(painter, board.scenes[scene].highlight), corner)
    return sheet
