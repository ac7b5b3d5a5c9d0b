"""The `[framing]` table. Importing this loads no model and no media library."""

from __future__ import annotations

from importlib.util import find_spec

from pydantic import BaseModel, ConfigDict, Field, field_validator

DEFAULT_MODEL = "facebook/dinov2-small"
OFF = "off"


class FramingSettings(BaseModel):
    """How the product is found in a photo that has neither transparency nor a plain background."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    model: str = Field(
        default=DEFAULT_MODEL,
        min_length=1,
        description="The DINOv2 model that finds the product in a scene: a name on the model hub with an"
        " optional `@revision`, a folder with `model.safetensors`, or `off`. It needs the `tagging` extra.",
    )
    download_seconds: float = Field(
        default=60,
        gt=0,
        le=3600,
        description="How long a render waits for the model's first download before it goes on without.",
    )

    @field_validator("model", mode="before")
    @classmethod
    def _off_as_typed(cls, value: object) -> object:
        return OFF if str(value).strip().lower() in (OFF, "false", "none") else value

    @property
    def usable_model(self) -> str | None:
        """None if the model is off, or the packages that load it are not installed."""
        usable = self.model != OFF and find_spec("huggingface_hub") and find_spec("safetensors")
        return self.model if usable else None

    def without_model(self) -> FramingSettings:
        return self.model_copy(update={"model": OFF})
