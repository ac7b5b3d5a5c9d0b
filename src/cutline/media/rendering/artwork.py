"""Shapes with smooth edges, and rows and columns of RGBA images."""

from __future__ import annotations

from collections.abc import Sequence

import cv2
import numpy as np
from PIL import Image, ImageDraw

from cutline.media.rendering.colours import Colour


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


def tick(size: float, colour: Colour) -> Image.Image:
    """A check mark in a square of *size*."""
    mask = Image.new("L", (128, 128))
    points = [(18, 70), (50, 100), (110, 32)]
    pen = ImageDraw.Draw(mask)
    pen.line(points, fill=255, width=19)
    for point in points:
        pen.circle(point, 9, fill=255)
    image = Image.new("RGBA", (max(round(size), 1),) * 2, colour)
    image.putalpha(mask.resize(image.size, Image.Resampling.BOX))
    return image


def with_shadow(card: Image.Image, margin: int) -> Image.Image:
    """The RGBA *card* over a soft shadow, which fades out within *margin* on every side."""
    width, height = card.width + 2 * margin, card.height + 2 * margin

    def profile(length: int, shift: float) -> np.ndarray:
        inside = np.minimum(np.arange(length) - shift, length - 1 - np.arange(length) + shift)
        ramp = np.clip((inside - 0.3 * margin) / (1.4 * margin), 0, 1)
        return np.asarray(ramp * ramp * (3 - 2 * ramp), np.float32)

    shadow = cv2.convertScaleAbs(np.outer(profile(height, 0.28 * margin), profile(width, 0)), alpha=70)
    canvas = Image.new("RGBA", (width, height))
    canvas.putalpha(Image.fromarray(shadow))
    canvas.alpha_composite(card, (margin, margin))
    return canvas


def row(images: Sequence[Image.Image | None], gap: float, *, mirrored: bool = False) -> Image.Image:
    """The images side by side, centred on one line."""
    present = [image for image in images if image][:: -1 if mirrored else 1]
    width = sum(image.width for image in present) + round(gap) * (len(present) - 1)
    canvas = Image.new("RGBA", (width, max(image.height for image in present)))
    x = 0
    for image in present:
        canvas.paste(image, (x, (canvas.height - image.height) // 2))
        x += image.width + round(gap)
    return canvas


def column(images: Sequence[Image.Image | None], gap: float) -> Image.Image:
    """The images one under another, centred."""
    turned = [image.transpose(Image.Transpose.TRANSPOSE) for image in images if image]
    return row(turned, gap).transpose(Image.Transpose.TRANSPOSE)
