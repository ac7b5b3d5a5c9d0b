"""What a template may say. Lengths are pixels of a frame whose short side is 1080, or shares such as 40%."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from cutline.base.validation import blank_is_none, worded
from cutline.media.rendering.templates.svg import check_drawing
from cutline.media.rendering.templates.values import Colour, Ease, Length, Shape, SignedLength

MAX_SCENES = 12
MAX_FIELDS = 20
MAX_KEYFRAMES = 12
MAX_TEXT_CHARACTERS = 300
MAX_SVG_CHARACTERS = 16_000


def _as_list(value: object) -> object:
    return value if isinstance(value, list | tuple) else [value]


def _as_type(value: object) -> object:
    return {"type": value} if isinstance(value, str) else value


def _as_range(value: object) -> object:
    return {"min": value, "max": value} if isinstance(value, str) else value


class _Part(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)


_Name = Annotated[
    str,
    Field(
        pattern=worded(r"^[a-z][a-z0-9_]{0,39}$", "a name of up to 40 of a-z, 0-9 and _, with a letter first")
    ),
]
_Conditions = Annotated[
    tuple[str, ...], Field(max_length=8), BeforeValidator(_as_list, json_schema_input_type=str | list[str])
]
_Share = Annotated[float, Field(ge=0, le=1)]
_Pixels = Annotated[float, Field(ge=0, le=1000)]
_Overrides = Annotated[dict[str, Any], Field(description="Settings that differ in frames of this shape.")]
_EffectType = Literal["fade", "rise", "drop", "slide", "unmask", "wipe", "pop", "land"]
_TransitionType = Literal["cut", "fade", "push", "wipe", "zoom"]


class Effect(_Part):
    """A named entrance, or the same backwards as an exit."""

    type: _EffectType
    seconds: float = Field(0.45, gt=0, le=5)
    delay: float = Field(0, ge=0, le=60, description="After the scene's start; for an exit, before its end.")
    after: float | None = Field(
        None, gt=0, le=60, description="An exit comes so long after the start, or once its words are read."
    )
    ease: Ease | None = None
    by: Literal["all", "line", "word", "child"] = "all"
    stagger: float = Field(0.07, ge=0, le=2, description="Seconds from one part to the next.")


class Keyframe(_Part):
    """Values at one moment. *ease* shapes the way to them."""

    at: Length = Field(description="Seconds into the scene, or a share of it.")
    x: SignedLength | None = None
    y: SignedLength | None = None
    scale: float | None = Field(None, ge=0, le=3)
    rotation: float | None = Field(None, ge=-3600, le=3600, description="Degrees, clockwise.")
    opacity: _Share | None = None
    mask: _Share | None = Field(None, description="The share that shows, from the side where reading starts.")
    ease: Ease = "in_out_cubic"


_Effect = Annotated[Effect, BeforeValidator(_as_type, json_schema_input_type=Effect | _EffectType)]


class _Element(_Part):
    when: _Conditions = Field((), description="Names that must have a value; `not NAME` must have none.")
    for_each: Literal["features"] | None = Field(None, description="In a group: once for each {item.text}.")
    place: Literal[
        "center", "top", "bottom", "left", "right", "top_left", "top_right", "bottom_left", "bottom_right",
        "clear",
    ] = Field("center", description="`clear` is the edge where it hides least of the product.")  # fmt: skip
    width: Length | None = Field(None, description="For words and groups, the most that they may take.")
    height: Length | None = Field(None, description="For words and groups, the most that they may take.")
    offset: tuple[SignedLength, SignedLength] = (0, 0)
    hold: bool = Field(False, description="Stay in place while a repeated scene changes its picture.")
    enter: _Effect | None = None
    exit: _Effect | None = None
    keyframes: tuple[Keyframe, ...] = Field((), max_length=MAX_KEYFRAMES)
    tall: _Overrides = {}
    square: _Overrides = {}
    wide: _Overrides = {}

    def shaped(self, shape: Shape) -> Self:
        """This element as it is in frames of *shape*."""
        if not (changes := getattr(self, shape)):
            return self
        if shape not in self._variants:
            settings = {name: getattr(self, name) for name in self.model_fields_set}
            self._variants[shape] = self.model_validate(settings | changes)
        return self._variants[shape]

    @cached_property
    def _variants(self) -> dict[Shape, Self]:
        return {}


class Media(_Element):
    """A picture or clip, framed in the part of its box that words leave free."""

    type: Literal["media"]
    source: Literal["item", "first", "last"] = "item"
    fit: Literal["subject", "card", "whole", "cover", "haze"] = "subject"
    move: Literal["none", "push_in", "pull_out", "alternate"] = "push_in"
    zoom: float = Field(0.06, ge=0, le=0.3, description="How far it moves in a scene.")
    punch: float = Field(0, ge=0, le=0.3, description="More zoom, which eases away as the scene starts.")
    radius: _Pixels = 36
    margin: _Pixels = Field(44, description="Kept between the product and words.")


class Style(_Part):
    """How words are set. They wrap, then shrink, and are cut only as a last resort."""

    size: float = Field(48, ge=24, le=600)
    face: Literal["sans", "serif"] = "sans"
    weight: int = Field(600, ge=200, le=900)
    color: Colour | None = Field(None, description="It is changed where it could not be read.")
    lines: int = Field(2, ge=1, le=8)
    case: Literal["as_typed", "upper"] = "as_typed"
    leading: float = Field(1.16, ge=1, le=2, description="Line height, in type sizes.")
    tracking: float = Field(0, ge=-0.05, le=0.4, description="Added between letters, in type sizes.")


class _Words(_Element, Style):
    style: _Name | None = Field(None, description="One of the template's styles, or headline, body or label.")
    plate: Colour | None = Field(None, description="The colour of a plate behind the words.")
    radius: _Pixels = Field(1000, description="Of the plate's corners.")


class Text(_Words):
    """Words; a badge has a plate. It is left out if one of its placeholders has no value."""

    type: Literal["text", "badge"]
    text: str = Field(max_length=MAX_TEXT_CHARACTERS)
    align: Literal["start", "center"] | None = Field(None, description="By default, as its group.")
    whole: bool = Field(False, description="Keep it on one line, and never cut it.")


class Price(_Words):
    """The price, with the old one struck out."""

    type: Literal["price"]
    stacked: bool = Field(False, description="Put the old price above, not beside.")


class Logo(_Words):
    """The brand's logo or, without one, its name."""

    type: Literal["logo"]


class Block(_Element):
    """A flat rectangle or ellipse."""

    type: Literal["shape"]
    shape: Literal["rectangle", "ellipse"] = "rectangle"
    color: Colour = "accent"
    opacity: _Share = 1
    radius: _Pixels = 0


class Gradient(_Element):
    """From *color* to *to*, or to nothing."""

    type: Literal["gradient"]
    color: Colour = "black"
    to: Colour | None = None
    opacity: _Share = 1
    direction: Literal["down", "up", "left", "right", "outward"] = "down"


class Svg(_Element):
    """A drawing of shapes and paths, written in the template. *color* is its `currentColor`."""

    type: Literal["svg"]
    svg: Annotated[str, Field(max_length=MAX_SVG_CHARACTERS), AfterValidator(check_drawing)]
    color: Colour = "highlight"


class Group(_Element):
    """Elements one under another (stack), side by side (row) or on top of each other (group)."""

    type: Literal["stack", "row", "group"]
    children: tuple[Element, ...]
    gap: _Pixels = 24
    padding: _Pixels = 0
    align: Literal["start", "center", "end"] | None = Field(None, description="Across its direction.")
    stretch: bool = Field(False, description="Take the whole width; a row spreads its children over it.")
    plate: Colour | None = None
    radius: _Pixels = 0


AnyElement = Media | Text | Price | Logo | Block | Gradient | Svg | Group
Element = Annotated[AnyElement, Field(discriminator="type")]


class Transition(_Part):
    """How a scene replaces the one before."""

    type: _TransitionType = "cut"
    seconds: float = Field(0.4, gt=0, le=3)
    ease: Ease | None = None
    direction: Literal["left", "right", "up", "down"] = "left"


_Weight = Annotated[float, Field(ge=0.1, le=10)]


class Seconds(_Part):
    """A scene gets time to read its words, then its *share* of what is left."""

    min: float = Field(1, ge=0.2, le=60)
    max: float | None = Field(None, ge=0.2, le=600, description="Pictures come again to keep under this.")
    share: Annotated[
        tuple[_Weight, ...],
        Field(min_length=1, max_length=8),
        BeforeValidator(_as_list, json_schema_input_type=float | list[float]),
    ] = (1,)

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if self.max and self.max < self.min:
            raise ValueError(f"wanted a max of at least the min, {self.min:g}")
        return self


_Transition = Annotated[Transition, BeforeValidator(_as_type)]
_WrittenTransition = Transition | _TransitionType


class Scene(_Part):
    """Elements from back to front. A repeated scene takes a list's values in turn."""

    for_each: Literal["pictures", "first", "rest"] | None = None
    when: _Conditions = ()
    optional: bool = Field(False, description="Leave it out of a video that is too short for it.")
    poster: bool = Field(False, description="Skip entrances when it opens the video.")
    seconds: Annotated[Seconds, BeforeValidator(_as_range, json_schema_input_type=Seconds | float)] = Field(
        default_factory=Seconds
    )
    background: Annotated[
        tuple[Colour, ...],
        Field(min_length=1, max_length=8),
        BeforeValidator(_as_list, json_schema_input_type=str | list[str]),
    ] = ("background",)
    transition: Annotated[
        tuple[_Transition, ...],
        Field(min_length=1, max_length=8),
        BeforeValidator(_as_list, json_schema_input_type=_WrittenTransition | list[_WrittenTransition]),
    ] = Field(default_factory=lambda: (Transition(),))
    elements: tuple[Element, ...] = Field(min_length=1)


class FieldSpec(_Part):
    """A value that each request may set."""

    type: Literal["text", "number", "percent", "money", "color", "boolean"] = "text"
    default: Annotated[
        str | None, BeforeValidator(blank_is_none, json_schema_input_type=str | float | bool | None)
    ] = None
    required: bool = False
    max: int = Field(80, ge=1, le=MAX_TEXT_CHARACTERS, description="The most characters of a text.")
    description: str = Field("", max_length=200)


class Captions(Style):
    """How captions are set, on a solid plate in a band that other words and the product keep out of."""

    size: float = Field(46, ge=30, le=80)
    weight: int = Field(700, ge=200, le=900)
    lines: int = Field(2, ge=1, le=3)
    plate: Colour = "black"
    radius: _Pixels = Field(14, description="Of the plate's corners.")
    place: Literal["auto", "top", "bottom"] = Field("auto", description="`auto` hides least of the product.")


class Template(_Part):
    """A design for Cutline's videos."""

    name: str = Field(
        pattern=worded(
            r"^[A-Za-z0-9][A-Za-z0-9_-]{0,39}$",
            "a name of up to 40 of A-Z, a-z, 0-9, - and _, with a letter or digit first",
        )
    )
    description: str = Field("", max_length=200)
    tone: Literal["light", "dark", "white", "logo"] = Field(
        "light",
        description="Of the `background` colour. `logo` is dark for a logo that needs it, or else light.",
    )
    margin: float = Field(60, ge=24, le=200, description="Kept between words and the frame's edge.")
    length: Literal["usual", "clips"] = Field(
        "usual", description="With `clips`, a video lasts as long as its clips unless `seconds` is given."
    )
    fields: dict[_Name, FieldSpec] = Field({}, max_length=MAX_FIELDS)
    styles: dict[_Name, Style] = Field({}, max_length=MAX_FIELDS)
    captions: Captions = Field(default_factory=Captions)
    scenes: tuple[Scene, ...] = Field(min_length=1, max_length=MAX_SCENES)


STYLES: dict[str, dict[str, Any]] = {
    "headline": {"size": 104, "weight": 800, "lines": 4, "leading": 1.08, "tracking": -0.015},
    "body": {},
    "label": {"size": 36, "weight": 700, "lines": 1, "case": "upper", "tracking": 0.08},
}


def every_element(elements: Sequence[AnyElement], shape: Shape) -> Iterator[AnyElement]:
    """*elements* and all inside them, as they are in frames of *shape*."""
    for element in elements:
        yield (shaped := element.shaped(shape))
        if isinstance(shaped, Group):
            yield from every_element(shaped.children, shape)
