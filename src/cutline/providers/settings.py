"""A `[providers.NAME]` table of the settings file."""

from __future__ import annotations

import os
from typing import Annotated, Literal, Self
from urllib.parse import urlsplit

from pydantic import BaseModel, ConfigDict, Field, JsonValue, field_validator, model_validator

ProviderType = Literal["generic", "replicate", "fal", "runway"]
PolicyName = Literal["interactive", "batch", "adaptive"]

MAX_DEADLINE_SECONDS = 24 * 3600
DEFAULT_JOBS_PER_DAY = 100
HOSTED_URLS = {
    "replicate": "https://api.replicate.com",
    "fal": "https://queue.fal.run",
    "runway": "https://api.dev.runwayml.com",
}
HOSTED_KEY_VARIABLES = {"replicate": "REPLICATE_API_TOKEN", "fal": "FAL_KEY", "runway": "RUNWAYML_API_SECRET"}
_GENERIC_ONLY = {
    "paths",
    "answers",
    "states",
    "idempotent_submit",
    "cancel_destroys_result",
    "deadline_header",
}

Seconds = Annotated[float, Field(gt=0, le=MAX_DEADLINE_SECONDS)]
HeaderName = Annotated[str, Field(pattern=r"^[A-Za-z0-9-]+$")]


class _Table(BaseModel):
    # A key pasted into the wrong field must not come back in the error.
    model_config = ConfigDict(frozen=True, extra="forbid", hide_input_in_errors=True, defer_build=True)


class DeadlineSettings(_Table):
    """How long to wait for a clip when the job names no deadline of its own."""

    policy: PolicyName = "adaptive"
    interactive_seconds: Seconds = 120
    batch_seconds: Seconds = 3600
    batch_poll_seconds: Seconds = 30
    percentile: float = Field(default=99, ge=50, lt=100)
    min_samples: int = Field(default=50, ge=1, le=500)
    initial_seconds: Seconds = 600
    floor_seconds: Seconds = 60
    max_seconds: Seconds = 1800

    @model_validator(mode="after")
    def _floor_is_below_maximum(self) -> Self:
        if "floor_seconds" in self.model_fields_set and self.floor_seconds > self.max_seconds:
            raise ValueError(
                f"floor_seconds ({self.floor_seconds:g}) exceeds max_seconds ({self.max_seconds:g})"
            )
        return self


class CanarySettings(DeadlineSettings):
    """A candidate policy for a *share* of jobs. What it leaves unset is as in the `deadline` table."""

    share: float = Field(gt=0, le=1)


class InputNames(_Table):
    """What the model calls each input. None is the adapter's default, and "" leaves the input out."""

    prompt: str | None = Field(default=None, min_length=1)
    model: str | None = None
    seconds: str | None = None
    aspect: str | None = None
    audio: str | None = None
    image: str | None = None


class ModelSettings(_Table):
    """What one model takes, where its provider does not say. Choices are as the model spells them."""

    inputs: InputNames = InputNames()
    options: dict[str, JsonValue] = {}
    seconds: tuple[int | float | str, ...] = ()
    aspects: tuple[str, ...] = ()


class Paths(_Table):
    """A generic provider's routes, after its `base_url`."""

    submit: str = Field(default="/v1/video/generate", pattern=r"^/")
    status: str = Field(default="/v1/video/status/{id}", pattern=r"^/.*\{id\}")
    cancel: str = Field(default="/v1/video/cancel/{id}", pattern=r"^/.*\{id\}")


class AnswerNames(_Table):
    """Where a generic provider's answers keep each fact; dots lead into objects and lists."""

    id: str = "id"
    state: str = "state"
    video_url: str = "video_url"
    error: str = "error"
    cost: str = "cost"
    cost_unit: str = "cost_unit"


class StateNames(_Table):
    """What a generic provider calls each state: one name or several, in any case."""

    queued: tuple[str, ...] = ("queued",)
    processing: tuple[str, ...] = ("processing",)
    succeeded: tuple[str, ...] = ("succeeded",)
    failed: tuple[str, ...] = ("failed",)
    cancelled: tuple[str, ...] = ("cancelled", "canceled")

    @field_validator("*", mode="before")
    @classmethod
    def _one_or_several(cls, value: object) -> object:
        return (value,) if isinstance(value, str) else value

    @model_validator(mode="after")
    def _each_name_means_one_state(self) -> Self:
        names = [name for _, names in self for name in {name.lower() for name in names}]
        if twice := sorted({name for name in names if names.count(name) > 1}):
            raise ValueError(f"{', '.join(twice)} is given for more than one state")
        return self


class ProviderSettings(_Table):
    """One account with one provider. The key itself is only ever in the environment."""

    type: ProviderType = "generic"
    base_url: str | None = None
    api_key_env: str | None = Field(default=None, pattern=r"^[A-Za-z_][A-Za-z0-9_]*$")

    max_jobs_per_day: int = Field(default=DEFAULT_JOBS_PER_DAY, ge=0)
    tenants: tuple[str, ...] | None = None
    models: tuple[str, ...] | None = None
    model: str | None = None
    options: dict[str, JsonValue] = {}
    inputs: InputNames = InputNames()
    per_model: dict[str, ModelSettings] = {}

    can_cancel: bool = True
    poll_seconds: Seconds | None = None
    request_seconds: Seconds = 30
    reconcile_seconds: float = Field(default=24 * 3600, gt=0, le=30 * 24 * 3600)
    deadline: DeadlineSettings = DeadlineSettings()
    canary: CanarySettings | None = None

    idempotent_submit: bool = False
    cancel_destroys_result: bool = False
    deadline_header: HeaderName | None = None
    paths: Paths = Paths()
    answers: AnswerNames = AnswerNames()
    states: StateNames = StateNames()

    @field_validator("base_url")
    @classmethod
    def _is_a_plain_url(cls, value: str | None) -> str | None:
        if value is None:
            return None
        parts = urlsplit(value.strip())
        if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
            raise ValueError("wanted a URL that starts with http:// or https://")
        if "@" in parts.netloc or parts.query or parts.fragment:
            raise ValueError("wanted a URL without credentials or a query; name the key in api_key_env")
        return value.strip().rstrip("/")

    @model_validator(mode="after")
    def _fits_its_type(self) -> Self:
        if self.type == "generic":
            if not self.base_url:
                raise ValueError("a generic provider needs a base_url")
        elif misplaced := [
            name
            for name in sorted(_GENERIC_ONLY)
            if getattr(self, name) != type(self).model_fields[name].default
        ]:
            raise ValueError(
                f"{', '.join(misplaced)} can be set only for a generic provider, not {self.type}"
            )
        return self

    def for_model(self, model: str | None) -> ModelSettings:
        """Its own settings over the provider's. A pinned version falls back on those of its model."""
        name = model or ""
        own = self.per_model.get(name) or self.per_model.get(name.partition(":")[0]) or ModelSettings()
        inputs = self.inputs.model_copy(update=own.inputs.model_dump(exclude_none=True))
        return own.model_copy(update={"inputs": inputs, "options": self.options | own.options})

    @property
    def url(self) -> str:
        return self.base_url or HOSTED_URLS[self.type]

    @property
    def key_variable(self) -> str | None:
        return self.api_key_env or HOSTED_KEY_VARIABLES.get(self.type)

    @property
    def lacks_key(self) -> bool:
        return self.key_variable is not None and not os.environ.get(self.key_variable, "").strip()

    @property
    def key_hint(self) -> str:
        # A key pasted in place of its variable's name must not be echoed.
        shown = self.key_variable if (self.key_variable or "").isupper() else "that api_key_env names"
        return f"needs its key in the environment variable {shown}, which is not set."

    @property
    def default_model(self) -> str | None:
        return self.model or (self.models[0] if self.models else None)
