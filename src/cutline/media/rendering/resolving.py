"""The steps from a request to its storyboard."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from cutline.base.errors import InvalidInput
from cutline.media.rendering.checks import outside_safe_area
from cutline.media.rendering.composing import compose
from cutline.media.rendering.design import Design
from cutline.media.rendering.layout import check_layout, pacer
from cutline.media.rendering.legibility import Legibility
from cutline.media.rendering.presets import Preset
from cutline.media.rendering.promo import Promo
from cutline.media.rendering.proof import prove
from cutline.media.rendering.shots import Shot
from cutline.media.rendering.shown import Shown
from cutline.media.rendering.storyboard import Storyboard
from cutline.media.rendering.templates.catalog import load_template
from cutline.media.rendering.templates.schema import Template


class Resolved(NamedTuple):
    design: Design
    board: Storyboard
    shown: Shown


def resolve(
    promo: Promo,
    preset: Preset,
    pictures: Sequence[Path],
    files: Mapping[str, Path],
    template: Template | None = None,
    shots: Sequence[Shot] = (),
    pause: Callable[[], None] = lambda: None,
) -> Resolved:
    """By default, *template* is the built-in one that *promo* names. *pause* raises to stop the work."""
    template, shots = template or load_template(promo.template), shots or [Shot()] * len(pictures)
    check_layout(promo, preset, shots, template)
    design = Design(
        promo=promo,
        preset=preset,
        template=template,
        pictures=pictures,
        shots=shots,
        files=files,
        pause=pause,
    )
    pace = pacer(promo, preset, shots, template).pace()
    legibility = Legibility(compose(design, pace.beats), design)
    board = legibility.mended()
    shown = prove(board, design, pace, legibility)
    if fault := next(outside_safe_area(shown, preset), None):
        raise InvalidInput(f"In the template {template.name}, {fault}.", code="text_outside_safe_area")
    return Resolved(design, board, shown)
