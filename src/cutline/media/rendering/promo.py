"""What a promo video says and how it looks: the part of a job request that rendering reads."""

from __future__ import annotations

import re
import unicodedata
from decimal import Decimal
from typing import Annotated, Any, ClassVar, Self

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
from cutline.media.rendering import prices

DEFAULT_CURRENCY = "USD"
TEMPLATE_NAMES = ("showcase", "fullscreen", "spotlight")
MAX_SECONDS = 600.0
MAX_TITLE_CHARACTERS = 500
MAX_FEATURES = 6
MAX_FEATURE_CHARACTERS = 120
BRAND_FILE_FIELDS = ("logo", "font", "music")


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


def _blank_is_none(value: object) -> object:
    return None if isinstance(value, str) and not value.strip() else value


_Line = AfterValidator(_one_line)
_Optional = BeforeValidator(_blank_is_none)
_Colour = Annotated[str, Field(max_length=16), AfterValidator(_colour)]
_FileId = Annotated[str, Field(pattern=r"^[A-Za-z0-9_-]{1,128}$")]
_Amount = Annotated[Decimal, WithJsonSchema({"type": "string", "pattern": r"^[0-9]{1,12}(\.[0-9]{1,6})?$"})]
_Price = Annotated[_Amount | None, Flag(metavar="AMOUNT")]
_Feature = Annotated[str, Field(max_length=MAX_FEATURE_CHARACTERS), _Line]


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
    logo: _FileId | None = Field(None, description="Id of a stored PNG, JPEG or WebP logo.")
    font: _FileId | None = Field(None, description="Id of a stored TrueType or OpenType font.")
    music: _FileId | None = Field(None, description="Id of a stored audio file; it is looped or trimmed.")

    def file_ids(self) -> dict[str, str]:
        """The ids of the files that this brand uses, by field name."""
        return {field: file_id for field in BRAND_FILE_FIELDS if (file_id := getattr(self, field))}


class Look(BaseModel):
    """What the videos of a batch share."""

    model_config = ConfigDict(frozen=True, extra="forbid")
    help_panel: ClassVar = "Look"

    locale: str = Field("en_US", max_length=35, description="How prices are written, such as de_DE.")
    preset: str = Field(
        "vertical",
        pattern=r"^[A-Za-z0-9_-]{1,40}$",
        description="The frame and its rules: vertical, square, landscape, or a destination such as etsy.",
    )
    template: str = Field(
        "showcase",
        description=f"The design: {', '.join(TEMPLATE_NAMES)}.",
        json_schema_extra={"enum": list(TEMPLATE_NAMES)},
    )
    seconds: float = Field(
        12.0,
        gt=0,
        le=MAX_SECONDS,
        allow_inf_nan=False,
        description="The video's length, within the preset's range.",
    )
    brand: Annotated[Brand | None, Flag(metavar="FILE", help="A brand kit, in TOML.")] = Field(
        None, description="Logo, colours, font, call to action and music."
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
        if _blank_is_none(value) is None:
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

    @field_validator("template")
    @classmethod
    def _known_template(cls, name: str) -> str:
        if name not in TEMPLATE_NAMES:
            raise ValueError(f"wanted one of {', '.join(TEMPLATE_NAMES)}, got {name[:40]!r}")
        return name
