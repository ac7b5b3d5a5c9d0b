"""Continue a plain or softly graded background beyond its picture."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from cutline.base.fit import Edges

_SIDE = 96  # The background is smooth, so it is worked out small.
_OUTLIER = 10  # Levels by which a product that reaches the edge differs from the background beside it.
_SETTLING = 0.1  # In longer sides: this far out, only the broad shading is left.
_FEATHER = 0.03


def extended(picture: Image.Image, window: Edges, size: tuple[int, int]) -> Image.Image:
    """The *window* of the RGB *picture*, in its pixels and perhaps beyond them, at *size*."""
    left, top, right, bottom = window
    across, down = size[0] / (right - left), size[1] / (bottom - top)
    # The whole pixels of the result that the picture covers.
    x0, x1 = max(0, math.ceil(-left * across)), min(size[0], math.floor((picture.width - left) * across))
    y0, y1 = max(0, math.ceil(-top * down)), min(size[1], math.floor((picture.height - top) * down))
    if x1 <= x0 or y1 <= y0:
        return _ground(picture, window, size)
    source = (
        max(0, left + x0 / across),
        max(0, top + y0 / down),
        min(picture.width, left + x1 / across),
        min(picture.height, top + y1 / down),
    )
    part = picture.resize((x1 - x0, y1 - y0), Image.Resampling.LANCZOS, source, reducing_gap=3)
    if part.size == size:
        return part
    canvas = _ground(picture, window, size)
    feather = max(1, round(_FEATHER * max(picture.size) * across))
    open_sides = (x0 > 0, y0 > 0, x1 < size[0], y1 < size[1])
    part = _feathered(np.array(part), np.asarray(canvas.crop((x0, y0, x1, y1))), open_sides, feather)
    canvas.paste(part, (x0, y0))
    return canvas


def _ground(picture: Image.Image, window: Edges, size: tuple[int, int]) -> Image.Image:
    """The colours of the picture's edges, drawn outwards and ever more blurred."""
    small = np.asarray(picture.resize((_SIDE, _SIDE), Image.Resampling.BOX, reducing_gap=2), np.float32)
    across = small.swapaxes(0, 1)
    edges = [across[0], small[0], across[-1], small[-1]]
    edges = [_without_product(edge, np.median(edges, (0, 1))) for edge in edges]
    blurred = [
        cv2.GaussianBlur(edge[None], (0, 0), _SIDE / 8, borderType=cv2.BORDER_REPLICATE)[0] for edge in edges
    ]
    left, top, right, bottom = window
    steps = (np.arange(2 * _SIDE) + 0.5) / (2 * _SIDE)
    x, y = (left + steps * (right - left)) / picture.width, (top + steps * (bottom - top)) / picture.height
    near, far = (_between(lines, np.clip(x, 0, 1), np.clip(y, 0, 1)) for lines in (edges, blurred))
    beyond = np.hypot((x - np.clip(x, 0, 1))[None], (y - np.clip(y, 0, 1))[:, None])
    mixed = near + (far - near) * np.minimum(beyond / _SETTLING, 1)[..., None]
    return Image.fromarray(cv2.resize(np.clip(mixed + 0.5, 0, 255).astype(np.uint8), size))


def _between(edges: Sequence[NDArray[Any]], x: NDArray[Any], y: NDArray[Any]) -> NDArray[Any]:
    """The smooth surface that meets all four *edges* (a Coons patch), at these shares of its sides."""
    left, top, right, bottom = (
        np.stack([np.interp(at * _SIDE - 0.5, np.arange(_SIDE), band) for band in edge.T], axis=1)
        for edge, at in zip(edges, (y, x, y, x), strict=True)
    )
    across, down = x[None, :, None], y[:, None, None]
    upper, lower = (
        line - (edge[0] + across * (edge[-1] - edge[0]))
        for line, edge in ((top, edges[1]), (bottom, edges[3]))
    )
    return np.asarray(left[:, None] + across * (right - left)[:, None] + upper + down * (lower - upper))


def _without_product(line: NDArray[np.float32], usual: NDArray[np.float32]) -> NDArray[np.float32]:
    """One edge's colours, bridged where they leave the gentle curve that the background follows."""
    places = np.linspace(-1, 1, len(line))
    terms, errors = np.vander(places, 3), np.abs(line - usual).max(axis=1)
    for _ in range(6):
        weights = (1 / (1 + (errors / 3) ** 2))[:, None]
        errors = np.abs(line - terms @ np.linalg.lstsq(terms * weights, line * weights)[0]).max(axis=1)
    clear = np.convolve(errors > _OUTLIER, np.ones(3), "same") == 0
    if not clear.any():
        return np.broadcast_to(usual, line.shape)
    bands = [np.interp(places, places[clear], band[clear]) for band in line.T]
    return np.stack(bands, axis=1).astype(np.float32)


def _feathered(
    part: NDArray[np.uint8], ground: NDArray[np.uint8], open_sides: tuple[bool, ...], width: int
) -> Image.Image:
    """*part*, with the grain of its background fading out towards each open side. The product stays."""
    for is_open, turns in zip(open_sides, (3, 0, 1, 2), strict=True):
        if is_open:
            band, under = np.rot90(part, turns)[:width], np.rot90(ground, turns)[:width]
            change = under.astype(np.float32) - band
            is_ground = np.clip(2 - np.abs(change).max(axis=2, keepdims=True) / _OUTLIER, 0, 1)
            band[:] = band + change * is_ground * np.linspace(1, 0, len(band))[:, None, None] + 0.5
    return Image.fromarray(part)
