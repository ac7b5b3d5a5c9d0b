"""Shares the frame between the pictures and the caption."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from cutline.media.rendering.design import MARGIN, Design
from cutline.media.rendering.geometry import Box
from cutline.media.rendering.pictures import read_aspect

if TYPE_CHECKING:
    from cutline.media.rendering.caption import Caption

_GAP = 84  # Between the pictures and the caption; the progress dots stand in it.
_DEEP_BOTTOM_ZONE = 0.3
_WIDEST_PANEL = 1250


@dataclass(frozen=True, kw_only=True)
class Arrangement:
    """*stage* holds every picture at its largest. The caption never touches it, unless pictures cover."""

    stage: Box
    caption: Caption | None = None
    corner: tuple[float, float] = (0, 0)
    dots_y: float | None = None


def arrange(design: Design) -> Arrangement:
    """Place the stage and the caption."""
    if design.template.covers:
        return _over(design)
    aspects = [read_aspect(path) for path in design.pictures]
    room = design.frame.grown(-MARGIN * design.unit)
    placed = (
        _beside(design, room, aspects) if design.style.place == "beside" else _stacked(design, room, aspects)
    )
    return placed or Arrangement(stage=room)


def _caption(design: Design, width: float, height: float) -> Caption | None:
    words = design.words
    if not (words.title or words.price or words.features or words.brand_name or design.brand.logo):
        return None
    from cutline.media.rendering.caption import set_caption

    return set_caption(design, width, height)


def _over(design: Design) -> Arrangement:
    safe = design.safe
    caption = _caption(design, min(safe.width, _WIDEST_PANEL * design.unit), 0.4 * safe.height)
    if not caption:
        return Arrangement(stage=design.frame)
    x = safe.right - caption.width if caption.mirrored else safe.x
    bottom = safe.bottom
    if design.style is design.template.tall:
        x, bottom = _centred_x(design, caption.width), min(bottom, 0.9 * design.frame.height)
    # Above a deep bottom zone, the caption would stand in the very middle of the product.
    y = safe.y if design.preset.safe.bottom >= _DEEP_BOTTOM_ZONE else bottom - caption.height
    return Arrangement(stage=design.frame, caption=caption, corner=(x, y))


def _centred_x(design: Design, width: float) -> float:
    """As near to the middle of the frame as the safe zone allows."""
    return min(max((design.frame.width - width) / 2, design.safe.x), design.safe.right - width)


def _stacked(design: Design, room: Box, aspects: list[float]) -> Arrangement | None:
    safe, gap = design.safe, _GAP * design.unit
    width = safe.width
    if design.style.align == "center":
        width = 2 * min(design.frame.width / 2 - safe.x, safe.right - design.frame.width / 2)
    if design.style is design.template.square:
        gap *= 0.66
    above = design.preset.safe.bottom >= _DEEP_BOTTOM_ZONE
    caption = _caption(design, width, (0.5 if above else 0.34) * safe.height)
    if not caption:
        return None
    x = _centred_x(design, caption.width)
    # No taller than the pictures need, so that the caption stays close to them.
    needed = room.width / min(*aspects, 1.5)
    if above:
        top = safe.y + caption.height + gap
        stage = Box(room.x, top, room.width, min(needed, room.bottom - top))
        return Arrangement(stage=stage, caption=caption, corner=(x, safe.y), dots_y=top - gap / 2)
    spare = safe.height - caption.height - gap
    if design.style is design.template.tall:
        spare -= max(0.12 * design.frame.height - (design.frame.height - safe.height), 0)
    height = min(needed, spare)
    stage = Box(room.x, safe.y + (safe.height - height - gap - caption.height) / 2, room.width, height)
    corner = (x, stage.bottom + gap)
    return Arrangement(stage=stage, caption=caption, corner=corner, dots_y=stage.bottom + 0.45 * gap)


def _beside(design: Design, room: Box, aspects: list[float]) -> Arrangement | None:
    safe, gap = design.safe, _GAP * design.unit
    room = room.centred(room.width, room.height - 0.5 * gap)
    width = min(room.height * max(*aspects, 1), 0.56 * safe.width)
    caption = _caption(design, min(safe.width - width - 1.4 * gap, 800 * design.unit), 0.9 * safe.height)
    if not caption:
        return None
    both = safe.centred(width + gap + caption.width, caption.height)
    stage_x, x = (both.right - width, both.x) if caption.mirrored else (both.x, both.right - caption.width)
    stage = Box(stage_x, room.y, width, room.height)
    return Arrangement(stage=stage, caption=caption, corner=(x, both.y), dots_y=stage.bottom + 0.42 * gap)
