"""The `[images]` and `[delivery]` tables of the settings file."""

from __future__ import annotations

from enum import StrEnum
from typing import Annotated, Self

from pydantic import Field, SecretStr, field_validator, model_validator
from pydantic_settings import NoDecode

from cutline.base.validation import Strict, worded
from cutline.core.settings_table import Table
from cutline.media.imaging.policy import ImagePolicy

MAX_WIDTHS = 32
LARGEST_WIDTH = 16_384
LARGEST_UPLOAD_BYTES = 1_000_000_000
YEAR_SECONDS = 365 * 86_400

Width = Annotated[int, Field(ge=1, le=LARGEST_WIDTH)]


class Originals(StrEnum):
    """When an original gives way to a working copy: never, after `retention.sources_days`, or at once."""

    KEEP = "keep"
    EXPIRE = "expire"
    DISCARD = "discard"


class DeliverySettings(Strict):
    """Uploads and their variants. Slots and queues count for each server."""

    widths: Annotated[tuple[Width, ...], NoDecode] = Field(
        (320, 640, 960, 1280, 1920),
        min_length=1,
        max_length=MAX_WIDTHS,
        description="Made ahead of demand, and listed in `srcset`.",
    )
    max_width: Width = Field(default=2560, description="The widest variant, and the widest working copy.")
    max_rare_widths: int = Field(
        12, ge=0, le=1000, description="How many sizes an image may have beside `widths`."
    )
    originals: Originals = Field(
        default=Originals.KEEP, description="When an upload is replaced by a working copy."
    )

    max_upload_bytes: int = Field(
        50_000_000, ge=1, le=LARGEST_UPLOAD_BYTES, description="The largest image that may be uploaded."
    )
    upload_slots: int = Field(2, ge=1, le=256, description="Uploads checked at a time, in at most 60 s each.")

    precompute_slots: int = Field(
        1,
        ge=0,
        le=256,
        description="Variants made ahead at a time; 0 leaves that to other servers, or to demand.",
    )
    precompute_niceness: int = Field(
        10, ge=0, le=19, description="The CPU priority of that work; 19 is the lowest."
    )
    on_demand_slots: int = Field(2, ge=1, le=256, description="Variants made for waiting clients at a time.")
    on_demand_queue: int = Field(64, ge=0, le=1000, description="How many more each tenant may have waiting.")
    on_demand_seconds: float = Field(
        120, gt=0, le=600, description="The longest that making a variant may take."
    )
    wait_seconds: float = Field(30, gt=0, le=600, description="The longest that a client waits for one.")

    public_url: str | None = Field(
        None,
        pattern=worded(
            r"^https?://[^\s/?#,][^\s?#,]*$",
            "an address that starts with https:// or http://, such as https://cdn.example.com, "
            "with no space, comma, ? or #",
        ),
        description="Where signed URLs point, such as a CDN; the request's host if unset.",
    )
    url_secret: SecretStr = Field(
        default=SecretStr(""), description="Mixed into every signature; changing it revokes all URLs."
    )
    url_seconds: int | None = Field(
        None,
        ge=1,
        le=100 * YEAR_SECONDS,
        description="Signed URLs last one to two such periods; for ever if unset.",
    )
    cache_seconds: int = Field(
        86_400, ge=0, le=YEAR_SECONDS, description="How long caches may keep the answer to a signed URL."
    )

    @field_validator("widths", mode="before")
    @classmethod
    def _read_as_typed(cls, value: object) -> object:
        if isinstance(value, str):
            return value.strip("[] ").replace(",", " ").split()
        return [value] if isinstance(value, int) else value

    @field_validator("widths")
    @classmethod
    def _ascending(cls, widths: tuple[int, ...]) -> tuple[int, ...]:
        return tuple(sorted(set(widths)))

    @model_validator(mode="after")
    def _widths_within_limit(self) -> Self:
        if "widths" in self.model_fields_set and self.widths[-1] > self.max_width:
            raise ValueError(f"widths has {self.widths[-1]}, but max_width is {self.max_width}")
        return self


IMAGES = Table("images", ImagePolicy, ImagePolicy(), version=lambda policy: policy.version)
DELIVERY = Table("delivery", DeliverySettings, DeliverySettings(), limits=("max_width",))
TABLES = (IMAGES, DELIVERY)
PERIODS = {"sources_days": Field(30, description="Cached assets, counted from their last use.")}
