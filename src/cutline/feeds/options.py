"""What a person can say about a feed that the file itself does not."""

from __future__ import annotations

import io
from collections.abc import Iterable
from typing import Annotated, ClassVar, Literal, Self
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from pydantic import BaseModel, ConfigDict, Field, field_validator

from cutline.base.flag import Flag
from cutline.base.money import read_currency
from cutline.base.validation import worded
from cutline.feeds.cells import simplified

FeedFormat = Literal[
    "shopify",
    "woocommerce",
    "etsy",
    "squarespace",
    "wix",
    "magento",
    "bigcommerce",
    "prestashop",
    "google",
    "meta",
    "plain",
]
# Google's is video_link, and Meta's video[0].url.
_VIDEO_HEADINGS = "video videos videolink videourl videourls productvideo productvideourl clip clips clipurl"
_Name = Annotated[str, Field(min_length=1, max_length=200)]


def _headings_by_field(pairs: list[tuple[str, str]]) -> dict[str, list[str]]:
    columns: dict[str, list[str]] = {}
    for field, heading in pairs:
        columns.setdefault(field.lower().replace("-", "_"), []).append(heading)
    return columns


class FeedOptions(BaseModel):
    """How to read a feed. A clean export needs none of these but, where it names none, a currency."""

    model_config = ConfigDict(frozen=True, extra="forbid")
    always_hashed: ClassVar = (
        "format columns currency decimal_mark date_order timezone encoding sheet prices include_unpublished "
        "in_stock_only"
    )
    help_panel: ClassVar = "Reading the feed"

    format: Annotated[FeedFormat | None, Flag(metavar="NAME")] = Field(
        None, description="The make of export, such as shopify or plain. By default, told from the headings."
    )
    columns: Annotated[
        dict[_Name, Annotated[list[_Name], Field(min_length=1, max_length=50)]],
        Flag("--column", "FIELD=HEADING", "Where a field is.", from_pairs=_headings_by_field),
    ] = Field(
        default_factory=dict,
        max_length=30,
        description='Headings to read fields from, such as {"title": ["Name"]}.',
    )
    currency: Annotated[_Name | None, Flag(metavar="CODE")] = Field(
        None, description="ISO 4217 code for prices that name no currency."
    )
    decimal_mark: Literal[".", ","] | None = Field(None, description="Settles amounts such as 1,299.")
    date_order: Literal["dmy", "mdy"] | None = Field(None, description="Settles dates such as 01/02/2027.")
    timezone: _Name | None = Field(None, description="The shop's, such as Europe/Berlin, for sale dates.")
    encoding: _Name | None = Field(None, description="For text that is neither Unicode nor Windows-1252.")
    sheet: _Name | None = Field(None, description="The workbook's sheet, or the archive's file, to read.")
    prices: Annotated[bool, Flag(help="Show no prices.")] = Field(
        True, description="False leaves prices out, unread."
    )
    include_unpublished: bool = Field(False, description="Also list drafts and archived products.")
    in_stock_only: bool = Field(False, description="Skip products that are sold out.")
    ignore_columns: Annotated[list[_Name], Flag("--ignore-column", "HEADING")] = Field(
        default_factory=list, max_length=200, description="Headings of columns to pass over."
    )
    image_base: Annotated[str | None, Flag(metavar="URL")] = Field(
        None,
        max_length=1000,
        pattern=worded(r"^https?://\S+$", "an address that starts with https:// or http://, with no spaces"),
        description="The address that pictures named by path are under.",
    )

    _fields: tuple[str, ...] = ()

    def with_fields(self, names: Iterable[str]) -> Self:
        """These options, for a template that has fields of these *names*. Their columns are then read."""
        options = self.model_copy()
        options._fields = tuple(names)
        return options

    @property
    def extra_headings(self) -> dict[str, str]:
        """What a feed of any make may have beside its shop's own columns, written as in `Shop.headings`."""
        plain = {name: simplified(name) for name in self._fields}
        fields = {f"fields.{name}": f"fields{word} field{word} {word}" for name, word in plain.items()}
        return {"disclaimer": "disclaimer", "narration": "narration", "video": _VIDEO_HEADINGS, **fields}

    @field_validator("currency")
    @classmethod
    def _known_currency(cls, code: str | None) -> str | None:
        return code and read_currency(code)

    @field_validator("timezone")
    @classmethod
    def _known_timezone(cls, name: str | None) -> str | None:
        try:
            return name and ZoneInfo(name).key
        except (ZoneInfoNotFoundError, ValueError, OSError):
            raise ValueError(f"wanted a time zone such as Europe/Berlin, got {name!r}") from None

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, name: str | None) -> str | None:
        try:
            return name and io.TextIOWrapper(io.BytesIO(), encoding=name).encoding
        except (LookupError, ValueError):
            raise ValueError(f"wanted a text encoding such as cp1251 or shift_jis, got {name!r}") from None
