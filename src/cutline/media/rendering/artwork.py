"""Shapes with smooth edges, shadows and gradients."""

from __future__ import annotations

import cv2
import numpy as np
from PIL import Image

from cutline.media.rendering.colours import Colour
from cutline.media.rendering.geometry import Box


def rounded_mask(size: tuple[int, int], radius: float) -> Image.Image:
    """The opacity of a rectangle with round corners."""
    width, height = size
    mask = np.full((height, width), 255, np.uint8)
    if reach := int(min(radius, width / 2, height / 2)):
        distance = np.arange(reach, 0, -1, dtype=np.float32) - 0.5
        corner = np.clip(reach + 0.5 - np.hypot(distance[:, None], distance), 0, 1) * 255
        mask[:reach, :reach], mask[:reach, -reach:] = corner, corner[:, ::-1]
        mask[-reach:, :reach], mask[-reach:, -reach:] = corner[::-1], corner[::-1, ::-1]
    return Image.fromarray(mask)


def rounded(size: tuple[float, float], radius: float, colour: Colour) -> Image.Image:
    """A filled rectangle with round corners; with a large *radius*, a pill or a disc."""
    image = Image.new("RGBA", (max(round(size[0]), 1), max(round(size[1]), 1)), colour)
    image.putalpha(rounded_mask(image.size, radius))
    return image


def on_plate(
    content: Image.Image, colour: Colour, padding: tuple[float, float], radius: float
) -> Image.Image:
    """*content* in the middle of a rounded plate."""
    across, down = round(padding[0]), round(padding[1])
    plate = rounded((content.width + 2 * across, content.height + 2 * down), radius, colour)
    plate.alpha_composite(content, (across, down))
    return plate


def with_shadow(card: Image.Image, margin: int) -> Image.Image:
    """The RGBA *card* over a soft shadow, which fades out within *margin* on every side."""
    width, height = card.width + 2 * margin, card.height + 2 * margin

    def profile(length: int, shift: float) -> np.ndarray:
        inside = np.minimum(np.arange(length) - shift, length - 1 - np.arange(length) + shift)
        return smooth((inside - 0.3 * margin) / (1.4 * margin))

    shadow = cv2.convertScaleAbs(np.outer(profile(height, 0.28 * margin), profile(width, 0)), alpha=70)
    canvas = Image.new("RGBA", (width, height))
    canvas.putalpha(Image.fromarray(shadow))
    canvas.alpha_composite(card, (margin, margin))
    return canvas


def ellipse(size: tuple[int, int], colour: Colour) -> Image.Image:
    image = Image.new("RGBA", size, colour)
    image.putalpha(rounded_mask((max(size),) * 2, max(size)).resize(size, Image.Resampling.BOX))
    return image


def gradient(size: tuple[int, int], colour: Colour, to: Colour | None, direction: str) -> Image.Image:
    """From *colour* to *to*, or to nothing, with no edge where it ends."""
    down, across = np.mgrid[0:1:128j, 0:1:128j]
    ways = {"down": down, "up": 1 - down, "right": across, "left": 1 - across}
    way = smooth(ways.get(direction, 2 * np.hypot(across - 0.5, down - 0.5)))[..., None]
    start, end = np.array([*colour, 255]), np.array([*(to or colour), 255 * bool(to)])
    return Image.fromarray(cv2.resize((start + way * (end - start)).round().astype(np.uint8), size))


def shade(size: tuple[int, int], colour: Colour, core: Box) -> Image.Image:
    """*colour*, solid over the *core* shares and fading to nothing at each side that the core leaves free."""

    def profile(length: int, start: float, end: float) -> np.ndarray:
        at = (np.arange(length, dtype=np.float32) + 0.5) / length
        return smooth(np.minimum(at / max(start, 1e-6), (1 - at) / max(1 - end, 1e-6)))

    opacity = np.outer(profile(size[1], core.y, core.bottom), profile(size[0], core.x, core.right))
    image = Image.new("RGBA", size, colour)
    image.putalpha(Image.fromarray(cv2.convertScaleAbs(opacity, alpha=255)))
    return image


def smooth(ramp: np.ndarray) -> np.ndarray:
    """From 0 to 1, level at both ends."""
    ramp = np.clip(ramp, 0, 1)
    return np.asarray(ramp * ramp * (3 - 2 * ramp), np.float32)
