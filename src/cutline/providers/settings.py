"""A `[providers.NAME]` table of the settings file."""

from __future__ import annotations

import os
from typing import Annotated, Literal, Self
from urllib.parse import urlsplit

from pydantic import BaseModel, ConfigDict, Field, JsonValue, field_validator, model_validator

from cutline.base.validation import worded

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

_PATH_WITH_ID = worded(r"^/.*\{id\}", "a path that starts with / and holds {id}, such as /jobs/{id}")

Seconds = Annotated[float, Field(gt=0, le=MAX_DEADLINE_SECONDS)]
HeaderName = Annotated[
    str,
    Field(pattern=worded(r"^[A-Za-z0-9-]+$", "a header's name, of A-Z, a-z, 0-9 and -, such as X-Api-Key")),
]


class _Table(BaseModel):
    # A key pasted into the wrong field must not come back in the error.
    model_config = ConfigDict(frozen=True, extra="forbid", hide_input_in_errors=True, defer_build=True)


class DeadlineSettings(_Table):
    """How long to wait for a clip when the job names no deadline of its own."""

    policy: PolicyName = Field(default="adaptive", description="The policy of a job that names none.")
    interactive_seconds: Seconds = Field(default=120, description="The `interactive` deadline.")
    batch_seconds: Seconds = Field(default=3600, description="The `batch` deadline.")
    batch_poll_seconds: Seconds = Field(default=30, description="The pause between polls under `batch`.")
    percentile: float = Field(
        default=99, ge=50, lt=100, description="The percentile of similar runs that `adaptive` waits for."
    )
    min_samples: int = Field(default=50, ge=1, le=500, description="How many similar runs `adaptive` needs.")
    initial_seconds: Seconds = Field(default=600, description="Its deadline until it has them.")
    floor_seconds: Seconds = Field(default=60, description="Its shortest deadline.")
    max_seconds: Seconds = Field(default=1800, description="Its longest deadline.")

    @model_validator(mode="after")
    def _floor_is_below_maximum(self) -> Self:
        if "floor_seconds" in self.model_fields_set and self.floor_seconds > self.max_seconds:
            raise ValueError(
                f"floor_seconds ({self.floor_seconds:g}) exceeds max_seconds ({self.max_seconds:g})"
            )
        return self


class CanarySettings(DeadlineSettings):
    """A candidate policy for a share of jobs. What it leaves unset is as in the `deadline` table."""

    share: float = Field(gt=0, le=1, description="The share of jobs that get this policy.")


class InputNames(_Table):
    """What the model calls each input. Unset is the adapter's default, and "" leaves the input out."""

    prompt: str | None = Field(default=None, min_length=1, description="The input for the prompt.")
    model: str | None = Field(default=None, description="The input for the model's name.")
    seconds: str | None = Field(default=None, description="The input for the length.")
    aspect: str | None = Field(default=None, description="The input for the aspect.")
    audio: str | None = Field(default=None, description="The input that turns sound on.")
    image: str | None = Field(default=None, description="The input for the first frame.")


class ModelSettings(_Table):
    """What one model takes, where its provider does not say. Choices are as the model spells them."""

    inputs: InputNames = InputNames()
    options: dict[str, JsonValue] = Field(default={}, description="Defaults for this model's other inputs.")
    seconds: tuple[int | float | str, ...] = Field(default=(), description="The lengths that it offers.")
    aspects: tuple[str, ...] = Field(default=(), description="The aspects or sizes that it offers.")


class Paths(_Table):
    """A generic provider's routes, after its `base_url`."""

    submit: str = Field(
        default="/v1/video/generate",
        pattern=worded(r"^/", "a path that starts with /"),
        description="Starts a job, with POST.",
    )
    status: str = Field(
        default="/v1/video/status/{id}", pattern=_PATH_WITH_ID, description="Reads a job, with GET."
    )
    cancel: str = Field(
        default="/v1/video/cancel/{id}", pattern=_PATH_WITH_ID, description="Cancels a job, with POST."
    )


class AnswerNames(_Table):
    """Where a generic provider's answers keep each fact; dots lead into objects and lists."""

    id: str = Field(default="id", description="The provider's id for the job.")
    state: str = Field(default="state", description="The job's state.")
    video_url: str = Field(default="video_url", description="The finished clip's address.")
    error: str = Field(default="error", description="Why the job failed.")
    cost: str = Field(default="cost", description="What it cost.")
    cost_unit: str = Field(default="cost_unit", description="The unit of that cost.")


class StateNames(_Table):
    """What a generic provider calls each state: one name or several, in any case."""

    queued: tuple[str, ...] = Field(default=("queued",), description="Not yet started.")
    processing: tuple[str, ...] = Field(default=("processing",), description="Being made.")
    succeeded: tuple[str, ...] = Field(default=("succeeded",), description="The clip is ready.")
    failed: tuple[str, ...] = Field(default=("failed",), description="Ended without a clip.")
    cancelled: tuple[str, ...] = Field(default=("cancelled", "canceled"), description="Stopped on request.")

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

    type: ProviderType = Field(default="generic", description="Which adapter talks to the provider.")
    base_url: str | None = Field(
        default=None,
        description="The origin that gets the key; the type's own if unset. `generic` needs one.",
    )
    api_key_env: str | None = Field(
        default=None,
        pattern=worded(
            r"^[A-Za-z_][A-Za-z0-9_]*$",
            "the name of an environment variable, such as MY_API_KEY, and not the key itself",
        ),
        description="The environment variable that holds the key; the type's own if unset.",
    )

    max_jobs_per_day: int = Field(
        default=DEFAULT_JOBS_PER_DAY,
        ge=0,
        description="Purchases for each tenant and UTC day. A submit of unknown outcome counts.",
    )
    tenants: tuple[str, ...] | None = Field(default=None, description="Who may buy; any tenant if unset.")
    models: tuple[str, ...] | None = Field(
        default=None, description="What may be bought; any model if unset."
    )
    model: str | None = Field(default=None, description="The default model; the first of `models` if unset.")
    options: dict[str, JsonValue] = Field(
        default={}, description="Defaults for the models' inputs. A job's own options replace them."
    )
    inputs: InputNames = InputNames()
    per_model: dict[str, ModelSettings] = {}

    can_cancel: bool = Field(default=True, description="Whether the provider takes cancel requests.")
    poll_seconds: Seconds | None = Field(
        default=None, description="The shortest pause between polls; the type's own if unset."
    )
    request_seconds: Seconds = Field(default=30, description="The longest that one request may take.")
    reconcile_seconds: float = Field(
        default=24 * 3600,
        gt=0,
        le=30 * 24 * 3600,
        description="How long after a job's end to go on asking about it.",
    )
    deadline: DeadlineSettings = DeadlineSettings()
    canary: CanarySettings | None = None

    idempotent_submit: bool = Field(
        default=False, description="`generic` only: the same `Idempotency-Key` never buys twice."
    )
    cancel_destroys_result: bool = Field(
        default=False, description="`generic` only: cancelling also deletes a finished clip."
    )
    deadline_header: HeaderName | None = Field(
        default=None, description="`generic` only: a header that tells the provider the deadline."
    )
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
