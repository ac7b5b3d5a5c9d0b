"""What a promo video says and how it looks: the part of a job request that rendering reads."""

from __future__ import annotations

import re
import unicodedata
from decimal import Decimal
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationInfo,
    WithJsonSchema,
    field_validator,
    model_validator,
)

from cutline.base import money
from cutline.base.flag import Flag
from cutline.base.validation import Strict, blank_is_none, worded
from cutline.media.rendering import prices

DEFAULT_CURRENCY = "USD"
MAX_SECONDS = 600.0
MAX_TITLE_CHARACTERS = 500
MAX_FEATURES = 6
MAX_FEATURE_CHARACTERS = 120
MAX_DISCLAIMER_CHARACTERS = 20_000  # Far above what fits, so that the refusal can say how much would.
MAX_FIELD_CHARACTERS = 500
MAX_SCENES = 50
MAX_NARRATION_CHARACTERS = 10_000
MAX_LINE_CHARACTERS = 1000
MAX_CAPTIONS_CHARACTERS = 200_000
NAME_PATTERN = r"[A-Za-z0-9][A-Za-z0-9_-]{0,39}"  # Of a stored template or brand kit.
TEMPLATE_PATTERN = worded(
    f"^{NAME_PATTERN}(@[1-9][0-9]{{0,8}})?$", "a template's name, such as showcase, or NAME@3 for a version"
)
BRAND_FILE_FIELDS = ("logo", "font", "music")

ClipFit = Literal["auto", "crop", "whole"]


def _one_line(text: str) -> str:
    line = " ".join(text.split())
    for character in line:
        if unicodedata.category(character) in ("Cc", "Cs") or character in "\ufffe\uffff":
            raise ValueError(f"wanted printable text, got the character U+{ord(character):04X}")
    return unicodedata.normalize("NFC", line)


def _colour(text: str) -> str:
    match = re.fullmatch(r"#?([0-9a-fA-F]{3}|[0-9a-fA-F]{6})", text.strip())
    if not match:
        raise ValueError(f"wanted a colour such as #00BDF2, got {text[:40]!r}")
    digits = match[1].upper()
    return "#" + (digits if len(digits) == 6 else "".join(digit * 2 for digit in digits))


def _as_typed(value: object) -> object:
    """A field's value is text, as on the command line and in a feed. The template says what it must hold."""
    if isinstance(value, bool):
        return str(value).lower()
    return f"{Decimal(str(value)):f}" if isinstance(value, int | float | Decimal) else value


def _kit_by_name(value: object) -> object:
    return {"kit": value} if isinstance(value, str) else value


def joined(*disclaimers: str | None) -> str | None:
    """One disclaimer never takes the place of another. The same one is said once."""
    return " ".join(dict.fromkeys(filter(None, disclaimers))) or None


_Line = AfterValidator(_one_line)
_Optional = BeforeValidator(blank_is_none)
_Colour = Annotated[str, Field(max_length=16), AfterValidator(_colour)]
_FileId = Annotated[
    str,
    Field(
        pattern=worded(r"^[A-Za-z0-9_-]{1,128}$", "the id of a stored file, as POST /v1/brand-files gives it")
    ),
]
_Amount = Annotated[Decimal, WithJsonSchema({"type": "string", "pattern": r"^[0-9]{1,12}(\.[0-9]{1,6})?$"})]
_Price = Annotated[_Amount | None, Flag(metavar="AMOUNT")]
_Feature = Annotated[str, Field(max_length=MAX_FEATURE_CHARACTERS), _Line]
_Disclaimer = Annotated[Annotated[str, Field(max_length=MAX_DISCLAIMER_CHARACTERS), _Line] | None, _Optional]
_Name = Annotated[
    str,
    Field(
        pattern=worded(
            f"^{NAME_PATTERN}$", "a name of up to 40 of A-Z, a-z, 0-9, - and _, with a letter or digit first"
        )
    ),
]
_Share = Annotated[float, Field(ge=0, le=1, allow_inf_nan=False)]
_Moment = Annotated[float, Field(ge=0, le=86_400, allow_inf_nan=False)]
_FieldValue = Annotated[
    str,
    Field(max_length=MAX_FIELD_CHARACTERS),
    _Line,
    BeforeValidator(_as_typed, json_schema_input_type=str | float | bool),
]
# Some files are padded with NUL, and PostgreSQL cannot look into a stored request that holds one.
_CaptionText = Annotated[
    str, Field(max_length=MAX_CAPTIONS_CHARACTERS), AfterValidator(lambda text: text.replace("\0", " "))
]


class Brand(BaseModel):
    """A seller's look. Every field is optional."""

    model_config = ConfigDict(frozen=True, extra="forbid")
    always_hashed: ClassVar = (
        "name color background text_color call_to_action website end_card logo font music"
    )

    name: Annotated[Annotated[str, Field(max_length=60), _Line] | None, _Optional] = Field(
        None, description="The shop's name, shown where there is no logo."
    )
    color: _Colour | None = Field(
        None, description="Accent colour as #RRGGBB. By default it is taken from the product."
    )
    background: _Colour | None = Field(None, description="Backdrop colour as #RRGGBB.")
    text_color: _Colour | None = Field(
        None, description="Colour of text on the backdrop. By default dark or light, whichever reads better."
    )
    call_to_action: Annotated[Annotated[str, Field(max_length=60), _Line] | None, _Optional] = Field(
        None, description="The button on the end card, such as 'Shop now'."
    )
    website: Annotated[Annotated[str, Field(max_length=80), _Line] | None, _Optional] = Field(
        None, description="An address or handle, shown as text on the end card."
    )
    end_card: bool = Field(True, description="Close with the logo or name, call to action and website.")
    logo: _FileId | None = Field(None, description="Id of a stored PNG, JPEG, WebP or SVG logo.")
    font: _FileId | None = Field(None, description="Id of a stored TrueType or OpenType font.")
    music: _FileId | None = Field(None, description="Id of a stored audio file; it is looped or trimmed.")
    disclaimer: _Disclaimer = Field(
        None, description="Shown throughout every video, after the request's own."
    )
    kit: _Name | None = Field(None, description="A stored brand kit, which gives whatever is not set here.")

    def file_ids(self) -> dict[str, str]:
        """The ids of the files that this brand uses, by field name."""
        return {field: file_id for field in BRAND_FILE_FIELDS if (file_id := getattr(self, field))}


class Scene(Strict):
    """What a request chooses for one picture or clip."""

    text: Annotated[_Feature | None, _Optional] = Field(None, description="The words that go with it.")
    seconds: float | None = Field(
        None, gt=0, le=MAX_SECONDS, allow_inf_nan=False, description="How long it is shown."
    )
    focus: tuple[_Share, _Share, _Share, _Share] | None = Field(
        None, description="The product's left, top, right and bottom, as shares of the picture."
    )
    start: _Moment = Field(0, description="The second of a clip at which it begins to play.")
    fit: ClipFit | None = Field(None, description="For a clip, in place of the request's `fit`.")
    mute: bool | None = Field(None, description="For a clip, in place of the request's `mute`.")
    loop: bool = Field(False, description="Repeat a clip that is too short, rather than hold its last frame.")
    overlay: bool = Field(False, description="Lay this transparent clip over the other scenes.")
    at: _Moment = Field(0, description="The second of the video at which an overlay appears.")
    narration: Annotated[Annotated[str, Field(max_length=MAX_LINE_CHARACTERS), _Line] | None, _Optional] = (
        Field(None, description="A line that is spoken while it is shown.")
    )

    @field_validator("focus")
    @classmethod
    def _has_an_area(cls, edges: tuple[float, ...] | None) -> tuple[float, ...] | None:
        if edges and min(edges[2] - edges[0], edges[3] - edges[1]) < 0.01:
            raise ValueError("wanted left, top, right and bottom, such as [0.2, 0.1, 0.7, 0.9]")
        return edges

    @model_validator(mode="after")
    def _suits_an_overlay(self) -> Self:
        if self.at and not self.overlay:
            raise ValueError("at is for an overlay; use start to trim a clip")
        if self.overlay and (self.text or self.narration):
            raise ValueError("an overlay takes no text or narration: give it to the scene beneath")
        return self


class Look(BaseModel):
    """What the videos of a batch share."""

    model_config = ConfigDict(frozen=True, extra="forbid")
    help_panel: ClassVar = "Look"

    locale: str = Field("en_US", max_length=35, description="How prices are written, such as de_DE.")
    preset: str = Field(
        "vertical",
        pattern=worded(r"^[A-Za-z0-9_-]{1,40}$", "a preset's name, such as vertical, square or landscape"),
        description="The frame and its rules: vertical, square, landscape, or a destination such as etsy.",
    )
    template: Annotated[
        str, Flag(metavar="NAME|FILE", help="The design: one from `cutline templates list`, or a YAML file.")
    ] = Field(
        "showcase",
        pattern=TEMPLATE_PATTERN,
        description="The design: one from `GET /v1/templates`. `NAME@3` is that version of a stored one.",
    )
    seconds: float = Field(
        12.0,
        gt=0,
        le=MAX_SECONDS,
        allow_inf_nan=False,
        description="The video's length, within the preset's range. Without it, `frame` keeps its clip's.",
    )
    brand: Annotated[
        Brand | None,
        BeforeValidator(_kit_by_name, json_schema_input_type=Brand | _Name | None),
        Flag(metavar="NAME|FILE", help="A stored brand kit, or one in a TOML file."),
    ] = Field(None, description="Logo, colours, font, call to action and music; or a stored kit's name.")
    disclaimer: Annotated[_Disclaimer, Flag(metavar="TEXT")] = Field(
        None, description="Shown whole from the first frame to the last. One that cannot be is refused."
    )
    fields: Annotated[
        dict[Annotated[str, Field(max_length=80), _Line], _FieldValue],
        AfterValidator(lambda values: dict(sorted(values.items()))),
        Flag("--set", "FIELD=VALUE", "A value for one of the template's own fields."),
    ] = Field({}, max_length=100, description="Values for the template's own fields.")
    scenes: Annotated[
        tuple[Scene, ...], Flag(metavar="FILE", help="Each picture's text, seconds and focus.", is_file=True)
    ] = Field((), max_length=MAX_SCENES, description="Text, seconds and focus for the pictures, in order.")
    template_yaml: Annotated[str | None, Flag(is_left_out=True)] = Field(
        None, min_length=1, description="A template's whole document, in place of `template`."
    )
    fit: ClipFit = Field(
        "auto", description="Whether clips are cropped to fill their place (crop) or not at all (whole)."
    )
    mute: bool = Field(False, description="Leave out the clips' own sound.")
    narration: Annotated[
        Annotated[str, Field(max_length=MAX_NARRATION_CHARACTERS), _Line] | None,
        _Optional,
        Flag(metavar="TEXT"),
    ] = Field(None, description="Spoken over the video. It may hold placeholders: {title}, {price}.")
    narration_file: Annotated[
        _FileId | None, Flag(metavar="AUDIO", help="A recording to play over the video.")
    ] = Field(None, description="Id of a stored recording to play over the video.")
    voice: Annotated[str | None, Flag(metavar="NAME")] = Field(
        None,
        pattern=worded(r"^\w[\w.-]{0,79}$", "a voice's name, such as en_GB-cori-high"),
        description="One of the installation's voices. By default, one that speaks the locale's language.",
    )
    captions: Annotated[
        _CaptionText | None,
        _Optional,
        Flag(
            metavar="FILE|speech|off", help="An SRT or WebVTT file; speech, to write down what is said; off."
        ),
    ] = Field(
        None,
        description="The text of an SRT or WebVTT file; `speech`, to write down what is said; or `off`. "
        "By default, the narration's words.",
    )


class Words(BaseModel):
    """What one listing says."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    title: Annotated[Annotated[str, Field(max_length=MAX_TITLE_CHARACTERS), _Line] | None, _Optional] = Field(
        None, description="The product's name. A long one is wrapped, shrunk, then ended with an ellipsis."
    )
    # Declared before the amounts, whose validator reads it.
    currency: Annotated[
        Annotated[str, Field(max_length=8), AfterValidator(money.read_currency)] | None,
        _Optional,
        Flag(metavar="CODE", help="The price's currency.", shown_default=DEFAULT_CURRENCY),
    ] = Field(None, description="ISO 4217 code, such as EUR. Required with a price.")
    price: _Price = Field(None, description='The price to pay, such as "49.90". It is never rounded.')
    was_price: _Price = Field(None, description="The higher price before a sale, shown struck out.")
    price_from: bool = Field(False, description="The price is the lowest among several variants.")
    features: Annotated[tuple[_Feature, ...], Flag("--feature", help="A selling point.")] = Field(
        (), max_length=MAX_FEATURES, description="Short selling points, shown one after another."
    )

    @field_validator("price", "was_price", mode="before")
    @classmethod
    def _exact_amount(cls, value: Any, info: ValidationInfo) -> Decimal | None:
        if blank_is_none(value) is None:
            return None
        if not info.data.get("currency"):
            raise ValueError("a price needs a valid currency, such as USD or EUR")
        return money.read_amount(value, info.data["currency"])

    @field_validator("features")
    @classmethod
    def _without_blanks(cls, features: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(filter(None, features))

    @model_validator(mode="after")
    def _prices_agree(self) -> Self:
        if self.price is None:
            if self.was_price is not None or self.price_from:
                raise ValueError("was_price and price_from need a price")
        elif self.was_price is not None and self.was_price <= self.price:
            raise ValueError(f"wanted a was_price above the price {self.price}, got {self.was_price}")
        return self


class Promo(Look, Words):
    """The words, look and length of one video."""

    always_hashed: ClassVar = (
        "title currency price was_price price_from locale features preset template seconds brand"
    )

    # Not in `Look`, since a batch's key is hashed with the locale as it was typed.
    @field_validator("locale")
    @classmethod
    def _known_locale(cls, name: str) -> str:
        return prices.read_locale(name)

    @property
    def shown_disclaimer(self) -> str | None:
        return joined(self.disclaimer, self.brand.disclaimer if self.brand else None)
