"""The `[delivery]` table of the settings file."""

from __future__ import annotations

from enum import StrEnum
from typing import Annotated, Self

from pydantic import BaseModel, ConfigDict, Field, SecretStr, field_validator, model_validator
from pydantic_settings import NoDecode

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


class DeliverySettings(BaseModel):
    """Quality and formats are the `[images]` policy's. Slots and queues are for each server."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    widths: Annotated[tuple[Width, ...], NoDecode] = Field(
        (320, 640, 960, 1280, 1920), min_length=1, max_length=MAX_WIDTHS
    )
    max_width: Width = 2560
    max_rare_widths: int = Field(12, ge=0, le=1000)
    originals: Originals = Originals.KEEP

    max_upload_bytes: int = Field(50_000_000, ge=1, le=LARGEST_UPLOAD_BYTES)
    upload_slots: int = Field(2, ge=1, le=256)

    precompute_slots: int = Field(1, ge=0, le=256)
    precompute_niceness: int = Field(10, ge=0, le=19)
    on_demand_slots: int = Field(2, ge=1, le=256)
    on_demand_queue: int = Field(64, ge=0, le=1000)
    on_demand_seconds: float = Field(120, gt=0, le=600)
    wait_seconds: float = Field(30, gt=0, le=600)

    public_url: str | None = Field(None, pattern=r"^https?://[^\s/?#,][^\s?#,]*$")
    url_secret: SecretStr = SecretStr("")
    url_seconds: int | None = Field(None, ge=1, le=100 * YEAR_SECONDS)
    cache_seconds: int = Field(86_400, ge=0, le=YEAR_SECONDS)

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
