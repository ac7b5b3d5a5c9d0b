"""What a person can say about a feed that the file itself does not."""

from __future__ import annotations

import io
from typing import Annotated, Literal
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from pydantic import BaseModel, ConfigDict, Field, field_validator

from cutline.base.money import read_currency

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
_Name = Annotated[str, Field(min_length=1, max_length=200)]


class FeedOptions(BaseModel):
    """How to read a feed. A clean export needs none of these but, where it names none, a currency."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    format: FeedFormat | None = Field(None, description="By default, told from the headings.")
    columns: dict[_Name, Annotated[list[_Name], Field(min_length=1, max_length=50)]] = Field(
        default_factory=dict,
        max_length=30,
        description='Headings to read fields from, such as {"title": ["Name"]}.',
    )
    currency: _Name | None = Field(None, description="ISO 4217 code for prices that name no currency.")
    decimal_mark: Literal[".", ","] | None = Field(None, description="Settles amounts such as 1,299.")
    date_order: Literal["dmy", "mdy"] | None = Field(None, description="Settles dates such as 01/02/2027.")
    timezone: _Name | None = Field(None, description="The shop's zone, for sale dates that name none.")
    encoding: _Name | None = Field(None, description="For text that is neither Unicode nor Windows-1252.")
    sheet: _Name | None = Field(None, description="The workbook's sheet, or the archive's file, to read.")
    prices: bool = Field(True, description="False leaves prices out, unread.")
    include_unpublished: bool = Field(False, description="Also list drafts and archived products.")
    in_stock_only: bool = Field(False, description="Skip products that are sold out.")
    ignore_columns: list[_Name] = Field(
        default_factory=list, max_length=200, description="Headings of columns to pass over."
    )
    image_base: str | None = Field(
        None,
        max_length=1000,
        pattern=r"^https?://\S+$",
        description="The address that pictures named by path are under.",
    )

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
