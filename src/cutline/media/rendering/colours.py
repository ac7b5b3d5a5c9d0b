"""A video's colours: the brand's where it has them, otherwise drawn from the product."""

from __future__ import annotations

import colorsys
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from PIL import Image

from cutline.media.rendering.promo import Brand

Colour: TypeAlias = tuple[int, int, int]

WHITE: Colour = (255, 255, 255)
NEAR_BLACK: Colour = (20, 20, 24)
READABLE = 4.5  # The contrast ratio that WCAG asks of text.
READABLE_WHEN_LARGE = 3.0
_NEUTRAL_HUE = 0.09  # A warm stone, for products with no colour of their own.
_HUE_BINS = 24


@dataclass(frozen=True, kw_only=True)
class Theme:
    """The colours that a template paints with."""

    background: Colour
    shape: Colour
    text: Colour
    muted: Colour
    accent: Colour
    on_accent: Colour
    highlight: Colour  # The accent, or as near to it as can be read on the background.
    mat: Colour  # Behind a cut-out product that has no backdrop to stand on.


def choose_theme(brand: Brand, tone: str, thumbnail: Image.Image) -> Theme:
    """Colours for a `light`, `dark` or `panel` *tone* that suit *brand* and the product's RGBA thumbnail."""
    if brand.color:
        accent = _parse(brand.color)
        hue, _, strength = colorsys.rgb_to_hls(*(channel / 255 for channel in accent))
    else:
        hue, strength = _product_hue(thumbnail)
        accent = _accent(hue, strength, dark=tone == "dark")
    mat = _hls(hue, 0.93, 0.55 * strength)
    by_tone = {"light": mat, "dark": _hls(hue, 0.08, 0.3 * strength), "panel": WHITE}
    background = _parse(brand.background) if brand.background else by_tone[tone]
    text = most_readable(background, _hls(hue, 0.11, 0.4 * strength), _hls(hue, 0.98, 0.4 * strength))
    if brand.text_color:
        text = _parse(brand.text_color)
    steps = (mix(accent, text, share / 10) for share in range(11))
    # A dark backdrop is lightened by the picture's haze, which takes some of the contrast away.
    wanted = 2 * READABLE_WHEN_LARGE if tone == "dark" else READABLE_WHEN_LARGE
    muted = mix(text, background, 0.28)
    return Theme(
        background=background,
        shape=mix(background, accent, 0.11),
        text=text,
        muted=muted if contrast(muted, background) >= READABLE else text,
        accent=accent,
        on_accent=WHITE if contrast(WHITE, accent) >= READABLE_WHEN_LARGE else NEAR_BLACK,
        highlight=next((step for step in steps if contrast(step, background) >= wanted), text),
        mat=mat,
    )


def _product_hue(thumbnail: Image.Image) -> tuple[float, float]:
    """The hue that stands out near the middle of the picture, and how colourful a theme it earns."""
    hue, saturation, value = np.moveaxis(np.asarray(thumbnail.convert("RGB").convert("HSV")) / 255, 2, 0)
    middle = np.outer(np.hanning(thumbnail.height), np.hanning(thumbnail.width)) ** 2
    middle *= np.asarray(thumbnail.getchannel("A")) / 255
    weights = middle * (saturation * value) ** 2 / max(middle.sum(), 1)
    votes = np.histogram(hue, _HUE_BINS, (0, 1), weights=weights)[0]
    around = np.array([np.roll(votes, 1), votes, np.roll(votes, -1)])
    best = int(around.sum(axis=0).argmax())
    if around[:, best].sum() < 0.001:
        return _NEUTRAL_HUE, 0.35
    return float((best + 0.5 + np.average([-1, 0, 1], weights=around[:, best])) / _HUE_BINS % 1), 1.0


def _accent(hue: float, strength: float, *, dark: bool) -> Colour:
    if dark:
        return _hls(hue, 0.74, 0.75 * strength)
    if strength < 1:
        return NEAR_BLACK
    if 0.11 < hue < 0.2:  # A yellow dark enough for white text would be mud.
        return _hls(hue, 0.55, 0.92)
    shades = (_hls(hue, lightness / 100, 0.74) for lightness in range(50, 10, -2))
    return next(shade for shade in shades if contrast(shade, WHITE) >= READABLE)


def _hls(hue: float, lightness: float, saturation: float) -> Colour:
    red, green, blue = (round(255 * channel) for channel in colorsys.hls_to_rgb(hue, lightness, saturation))
    return red, green, blue


def _parse(code: str) -> Colour:
    red, green, blue = bytes.fromhex(code[1:])
    return red, green, blue


def mix(first: Colour, second: Colour, share: float) -> Colour:
    """*first* with *share* of *second*."""
    red, green, blue = (round(a + (b - a) * share) for a, b in zip(first, second, strict=True))
    return red, green, blue


def contrast(first: Colour, second: Colour) -> float:
    """The WCAG contrast ratio, from 1 to 21."""
    darker, lighter = sorted((_luminance(first), _luminance(second)))
    return (lighter + 0.05) / (darker + 0.05)


def most_readable(background: Colour, *choices: Colour) -> Colour:
    return max(choices, key=lambda choice: contrast(choice, background))


def _luminance(colour: Colour) -> float:
    red, green, blue = (c / 3294.6 if c <= 10 else ((c / 255 + 0.055) / 1.055) ** 2.4 for c in colour)
    return float(0.2126 * red + 0.7152 * green + 0.0722 * blue)
