"""The limit on what one scene may cost to draw. Loads no media library."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from cutline.base.errors import InvalidInput
from cutline.media.rendering.room import Room
from cutline.media.rendering.templates.schema import (
    AnyElement,
    Block,
    Gradient,
    Group,
    Logo,
    Price,
    Svg,
    Template,
    Text,
    every_element,
)
from cutline.media.rendering.templates.values import holds, measure

MAX_FRAMES_OF_AREA = 8  # What the layers of one scene may cover, in all.


def check_area(area: float, room: Room, template: Template) -> None:
    if area > MAX_FRAMES_OF_AREA * room.frame.area:
        raise InvalidInput(
            f"A scene of the template {template.name} costs too much to draw: wanted "
            f"elements that cover the frame at most {MAX_FRAMES_OF_AREA} times.",
            code="invalid_template",
        )


def least_area(elements: Sequence[AnyElement], room: Room, values: Mapping[str, str], width: float) -> float:
    """What *elements* surely cover, within *width*. Whatever depends on words or pictures is not counted."""
    total = 0.0
    for element in (one.shaped(room.shape) for one in elements):
        if element.for_each or not holds(element.when, values):
            continue
        across = measure(element.width, width, room.unit) if element.width else width
        scale = max([1, *(key.scale or 0 for key in element.keyframes)])
        if isinstance(element, Block | Gradient | Svg):
            total += across * measure(element.height or "100%", room.frame.height, room.unit) * scale**2
        elif isinstance(element, Group) and element.type != "row":
            inside = every_element(element.children, room.shape)
            if not any(isinstance(one, Text | Price | Logo) for one in inside):
                inner = max(min(across, width) - 2 * element.padding * room.unit, 0)
                total += least_area(element.children, room, values, inner) * scale**2
    return total
