"""What an image must achieve and what it may be: the `[images]` table of the settings file."""

from __future__ import annotations

import hashlib
from enum import StrEnum
from typing import Any, Literal

from pydantic import Field, ValidationInfo, field_validator

from cutline.base.validation import Strict
from cutline.media.imaging.formats import ImageFormat

# Raise this whenever the same source and policy would give other bytes: caches are keyed by it.
ALGORITHM_REVISION = 1
RENDERING_FORMATS = (ImageFormat.WEBP, ImageFormat.JPEG, ImageFormat.PNG)


class ContentClass(StrEnum):
    """What a picture shows, which decides its gate."""

    PHOTO = "photo"
    LOGO = "logo"
    TEXT = "text"


class Gate(Strict):
    """The least quality that an output may have."""

    score: float = Field(ge=0, le=100, description="The least SSIMULACRA2 score of the whole picture.")
    worst_tile: float = Field(ge=0, le=100, description="The least score of its worst 256 px tile.")
    legibility: float = Field(
        default=0,
        ge=0,
        le=100,
        description="The least score of small marks on a plain ground; 0 turns it off.",
    )


class Gates(Strict):
    """One gate for each content class."""

    photo: Gate = Gate(score=80, worst_tile=70)
    logo: Gate = Gate(score=80, worst_tile=80, legibility=70)
    text: Gate = Gate(score=80, worst_tile=80, legibility=70)

    @field_validator("photo", "logo", "text", mode="before")
    @classmethod
    def _keep_unset_defaults(cls, value: Any, info: ValidationInfo) -> Any:
        default = cls.model_fields[str(info.field_name)].default
        return default.model_dump() | value if isinstance(value, dict) else value


class ImagePolicy(Strict):
    """The quality gates and the delivery rules that every output must meet."""

    gates: Gates = Gates()
    formats: tuple[ImageFormat, ...] = Field(
        default=tuple(ImageFormat), min_length=1, description="The formats that may be written."
    )
    max_bytes: int | None = Field(default=None, gt=0, description="The largest output; no limit if unset.")
    keep_transparency: bool = Field(default=True, description="If false, pictures are laid on white.")
    content_class: ContentClass | None = Field(
        default=None, description="Every picture's class; detected if unset."
    )
    effort: Literal["fast", "thorough"] = Field(
        default="thorough",
        description="`fast` takes the first quick encoder that passes, within about 20% of its best.",
    )

    @field_validator("formats", mode="before")
    @classmethod
    def _read_names_as_typed(cls, value: Any) -> Any:
        names = value.replace(",", " ").split() if isinstance(value, str) else value
        if not isinstance(names, list | tuple):
            return value
        return [str(name).strip().lower().replace("jpg", "jpeg") for name in names]

    @field_validator("formats")
    @classmethod
    def _in_one_order(cls, value: tuple[ImageFormat, ...]) -> tuple[ImageFormat, ...]:
        return tuple(known for known in ImageFormat if known in value)

    @property
    def version(self) -> str:
        """A short name that changes whenever the outputs could."""
        digest = hashlib.sha256(self.model_dump_json().encode()).hexdigest()
        return f"r{ALGORITHM_REVISION}-{digest[:8]}"

    def gate(self, content_class: ContentClass) -> Gate:
        gate: Gate = getattr(self.gates, content_class.value)
        return gate

    def replace(self, **changes: object) -> ImagePolicy:
        """This policy with some fields changed, and checked again."""
        return ImagePolicy.model_validate(self.model_dump() | changes)

    def for_rendering(self) -> ImagePolicy:
        """The same gates for a video's assets, which only the renderer reads: no delivery rule applies."""
        return ImagePolicy(
            gates=self.gates, content_class=self.content_class, formats=RENDERING_FORMATS, effort="fast"
        )
