"""Drawn product shots whose boxes are known, and the labels of the corpus's photos."""

import io
import tomllib
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageChops, ImageDraw, ImageFilter, ImageOps

from cutline.media.subject.settings import FramingSettings

LABELS = tomllib.loads((Path(__file__).parents[1] / "media/subject/boxes.toml").read_text())
needs_model = pytest.mark.skipif(
    not FramingSettings().usable_model, reason="the tagging extra is not installed"
)


def ground(size, colour, other=None, *, radial=False):
    """One colour, or a gradient from it to *other*."""
    ramp = (Image.radial_gradient if radial else Image.linear_gradient)("L").resize(size)
    ramp = ramp.point(lambda level: level**2 / 255) if radial else ramp  # Light has no point at its middle.
    return Image.composite(Image.new("RGB", size, other or colour), Image.new("RGB", size, colour), ramp)


def grass(size, seed=0):
    """A background that is not plain."""
    blades = np.random.default_rng(seed).integers(40, 160, (size[1] // 3, size[0] // 3), np.uint8)
    blades = Image.fromarray(blades).resize(size, Image.Resampling.BICUBIC)
    return ImageOps.colorize(blades, (10, 40, 0), (170, 230, 110))


def with_product(picture, box, colour=(200, 30, 40), *, shadow=0):
    """*picture* with a bottle that fills *box*. It has a dark label, and a soft *shadow* of that opacity."""
    left, top, right, bottom = (share * side for share, side in zip(box, picture.size * 2, strict=True))
    width, height = right - left, bottom - top
    if shadow:
        pool = Image.new("L", picture.size)
        ImageDraw.Draw(pool).ellipse((left, bottom - 0.03 * height, right, bottom + 0.08 * height), shadow)
        picture.paste("black", mask=pool.filter(ImageFilter.GaussianBlur(0.02 * max(picture.size))))
    draw = ImageDraw.Draw(picture)
    draw.rounded_rectangle((left, top + 0.25 * height, right - 1, bottom - 1), min(width, height) / 8, colour)
    draw.rectangle((left + 0.35 * width, top, right - 0.35 * width, top + 0.3 * height), colour)
    label = (left + 0.3 * width, top + 0.5 * height, right - 0.3 * width, top + 0.7 * height)
    draw.rectangle(label, (20, 20, 60))
    return picture


def as_photographed(picture, *, grain=0, quality=90):
    """*picture* after a sensor's noise and JPEG."""
    noise = np.random.default_rng(0).normal(128, grain, (picture.height, picture.width, 3))
    file = io.BytesIO()
    noisy = ImageChops.add(picture, Image.fromarray(noise.round().astype(np.uint8)), offset=-128)
    noisy.save(file, "JPEG", quality=quality)
    return Image.open(file).convert("RGB")


def margins(box, truth):
    """How far the edges *box* reach beyond each side of *truth*; below 0, the box cuts it."""
    return truth[0] - box[0], truth[1] - box[1], box[2] - truth[2], box[3] - truth[3]
