"""Templates as data, and what the rest of Cutline needs to know about them. Loads no media library."""

from __future__ import annotations

import hashlib
import math
import tomllib
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Literal

from cutline.base.errors import InvalidInput
from cutline.base.fit import Fit
from cutline.media.rendering.presets import Preset
from cutline.media.rendering.promo import Promo

# Raise this when a change to the code alters how videos look: feeds then render their listings again.
LOOK_REVISION = 1
DESIGN_SIDE = 1080
_SQUARISH = 1.2
_WIDEST_STAGE = 0.915  # Of the frame: the rest is margin.
_LONGEST_STAGE = 1.25  # In short sides of the frame.


@dataclass(frozen=True, kw_only=True)
class CaptionStyle:
    """Where the caption stands in frames of one shape, and its largest type sizes."""

    place: Literal["below", "row", "beside"]
    align: Literal["start", "center"]
    title_size: int
    title_lines: int
    price_size: int
    detail_size: int


@dataclass(frozen=True, kw_only=True)
class Template:
    """One design from templates.toml."""

    layers: tuple[str, ...]
    tone: Literal["light", "dark", "panel"]
    zoom: float
    transition_seconds: float
    slide: int
    title_face: Literal["sans", "serif"]
    title_weight: int
    price: Literal["pill", "plain"]
    tall: CaptionStyle
    square: CaptionStyle
    wide: CaptionStyle

    @property
    def covers(self) -> bool:
        """Whether pictures are cropped to fill the frame."""
        return "cover_pictures" in self.layers

    def caption_style(self, preset: Preset) -> CaptionStyle:
        """The style for the shape of *preset*'s frame."""
        if preset.height > preset.width * _SQUARISH:
            return self.tall
        return self.wide if preset.width > preset.height * _SQUARISH else self.square


@cache
def load_template(name: str) -> Template:
    """The template *name*."""
    templates = tomllib.loads(Path(__file__).with_name("templates.toml").read_text(encoding="utf-8"))
    if name not in templates:
        raise InvalidInput(f"Unknown template {name!r}: wanted one of {', '.join(templates)}.")
    fields = templates[name]
    styles = {shape: CaptionStyle(**fields[shape]) for shape in ("tall", "square", "wide")}
    return Template(**{**fields, **styles, "layers": tuple(fields["layers"])})


def template_version(name: str) -> str:
    """A short text that changes when the template's data or the renderer's look does."""
    return hashlib.sha256(f"{LOOK_REVISION} {load_template(name)}".encode()).hexdigest()[:12]


def picture_fit(promo: Promo, preset: Preset) -> Fit:
    """The largest size at which the video can show a picture."""
    template = load_template(promo.template)
    if template.covers:
        zoom = 1 + template.zoom
        return Fit(width=math.ceil(preset.width * zoom), height=math.ceil(preset.height * zoom), crop=True)
    longest = min(preset.width, preset.height) * _LONGEST_STAGE
    width, height = (round(min(side * _WIDEST_STAGE, longest)) for side in (preset.width, preset.height))
    return Fit(width=width, height=height)
