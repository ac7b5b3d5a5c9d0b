"""The small values of a template: lengths, colours, conditions and placeholders."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Annotated, Literal

from pydantic import AfterValidator, Field, PlainValidator

from cutline.base.validation import worded

MAX_PIXELS = 4000
MAX_PERCENT = 150
COLOUR_NAMES = (
    "background", "text", "muted", "highlight", "button", "surface", "accent", "vivid", "deep", "mat",
    "white", "black",
)  # fmt: skip
# What each placeholder is to a viewer. In a text that has several, the first of these gives the role.
ROLES = {
    "price": "price",
    "was_price": "old_price",
    "discount": "discount",
    "saving": "discount",
    "title": "title",
    "item.text": "feature",
    "call_to_action": "call_to_action",
    "ask": "call_to_action",
    "website": "website",
    "brand.name": "brand_name",
    "item.number": "text",
}
CONDITIONS = (
    "brand", "brand.logo", "features", "item.odd", "item.even",
    "clips.fill", "clips.narrow", "clips.wide", "frame.tall", "frame.square", "frame.wide", "frame.low",
)  # fmt: skip
PLACEHOLDER = re.compile(r"\{\{|\}\}|\{([^{}]*)\}")

Ease = Literal["linear", "in_cubic", "out_cubic", "in_out_cubic", "out_quint", "out_back"]
Shape = Literal["tall", "square", "wide"]
SHAPES: tuple[Shape, ...] = ("tall", "square", "wide")


def _signed_length(value: object) -> float | str:
    match = re.fullmatch(r"(-?[0-9]{1,4}(?:\.[0-9]{1,6})?) ?(%?)", str(value))
    if not match or abs(float(match[1])) > (MAX_PERCENT if match[2] else MAX_PIXELS):
        raise ValueError(f"wanted a number up to {MAX_PIXELS}, or a share up to {MAX_PERCENT}%")
    return f"{match[1]}%" if match[2] else float(match[1])


def _length(value: object) -> float | str:
    if measure(length := _signed_length(value), 1, 1) < 0:
        raise ValueError("wanted 0 or more")
    return length


def measure(length: float | str, whole: float, unit: float) -> float:
    """A share of *whole*, or so many of *unit*."""
    return float(length[:-1]) / 100 * whole if isinstance(length, str) else length * unit


def _colour(text: str) -> str:
    if text not in COLOUR_NAMES and not re.fullmatch(r"#[0-9a-fA-F]{6}|#[0-9a-fA-F]{3}|\{\w+\}", text):
        raise ValueError(f'wanted "#RRGGBB", a color field or one of {", ".join(COLOUR_NAMES)}')
    return text


_Written = float | Annotated[str, Field(pattern=worded(r"^-?[0-9.]+ ?%?$", "a number or a percentage"))]
Length = Annotated[float | str, PlainValidator(_length, json_schema_input_type=_Written)]
SignedLength = Annotated[float | str, PlainValidator(_signed_length, json_schema_input_type=_Written)]
Colour = Annotated[str, AfterValidator(_colour)]


def placeholders(text: str) -> list[str]:
    return [match[1] for match in PLACEHOLDER.finditer(text) if match[1] is not None]


def filled(text: str, values: Mapping[str, str]) -> str:
    """*text* with its values, which are never read again. It is empty if one of them is."""
    if not all(values.get(name) for name in placeholders(text)):
        return ""
    return PLACEHOLDER.sub(lambda match: match[0][0] if match[1] is None else values[match[1]], text)


def holds(conditions: tuple[str, ...], values: Mapping[str, str]) -> bool:
    """Whether every `NAME` has a value, and every `not NAME` has none."""
    return all(bool(values.get(one.removeprefix("not "))) != one.startswith("not ") for one in conditions)
