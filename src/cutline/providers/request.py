"""What a `generate` job asks for."""

from __future__ import annotations

import json
import re
from typing import Annotated, Any, ClassVar, Self

from pydantic import BaseModel, ConfigDict, Field, JsonValue, field_validator, model_validator

from cutline.base.flag import Flag
from cutline.base.validation import worded
from cutline.providers.settings import MAX_DEADLINE_SECONDS, PolicyName

MAX_PROMPT_LENGTH = 10_000
MAX_CLIP_SECONDS = 600
MAX_OPTIONS_BYTES = 32_000
# A model's name becomes part of a URL's path, so no part of it may start with a dot.
MODEL_PATTERN = r"^[A-Za-z0-9_][A-Za-z0-9_.:@+-]*(/[A-Za-z0-9_][A-Za-z0-9_.:@+-]*)*$"

_ASPECT = re.compile(r"(\d{1,5}(?:\.\d{1,3})?) *[:x/] *(\d{1,5}(?:\.\d{1,3})?)", re.ASCII)


def _json_or_text(pairs: list[tuple[str, str]]) -> dict[str, Any]:
    values: dict[str, Any] = {}
    for name, text in pairs:
        try:
            values[name] = json.loads(text, parse_constant=str)
        except (ValueError, RecursionError):
            values[name] = text
    return values


class ClipRequest(BaseModel):
    """A clip to buy. *seconds*, *aspect* and *audio* are sent to the model, and checked on the result."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)
    always_hashed: ClassVar = (
        "provider prompt model seconds aspect audio options deadline_seconds deadline_policy"
    )
    help_panel: ClassVar = "Clip"

    provider: Annotated[str, Flag(metavar="NAME")] = Field(
        min_length=1, max_length=64, description="A provider from the settings file."
    )
    prompt: Annotated[str, Flag(is_argument=True)] = Field(
        min_length=1, max_length=MAX_PROMPT_LENGTH, description="What the clip should show."
    )
    model: str | None = Field(
        None,
        max_length=200,
        pattern=worded(MODEL_PATTERN, "a model's name, such as owner/model, with no spaces"),
        description="The provider's name for a model.",
    )
    seconds: float | None = Field(None, gt=0, le=MAX_CLIP_SECONDS, description="The clip's length.")
    aspect: str | None = Field(None, examples=["9:16"], description="The clip's shape, such as 9:16.")
    audio: bool | None = Field(None, description="Ask for sound. Unset leaves it to the model.")
    options: Annotated[
        dict[str, JsonValue],
        Flag("--option", "NAME=VALUE", "An input of the model, as JSON or text.", from_pairs=_json_or_text),
    ] = Field({}, description="Passed to the model as they are.")
    deadline_seconds: Annotated[float | None, Flag("--deadline", "SECONDS")] = Field(
        None,
        gt=0,
        le=MAX_DEADLINE_SECONDS,
        description="Stop waiting this long after the submit, and cancel.",
    )
    deadline_policy: Annotated[PolicyName | None, Flag("--policy", shown_default="adaptive")] = Field(
        None, description="Let a policy choose the deadline instead."
    )

    @field_validator("provider", "prompt")
    @classmethod
    def _is_text(cls, value: str) -> str:
        if not value.strip() or "\0" in value:
            raise ValueError("wanted text that is not blank and holds no NUL character")
        return value.strip()

    @field_validator("aspect")
    @classmethod
    def _is_a_ratio(cls, value: str | None) -> str | None:
        if value is None:
            return None
        match = _ASPECT.fullmatch(value.strip().lower())
        if not match or not all(float(side) for side in match.groups()):
            raise ValueError(f"wanted an aspect such as 9:16, got {value[:40]!r}")
        return ":".join(match.groups())

    @field_validator("options")
    @classmethod
    def _is_small_json(cls, value: dict[str, JsonValue]) -> dict[str, JsonValue]:
        text = json.dumps(value, allow_nan=False, ensure_ascii=False)
        if (size := len(text.encode())) > MAX_OPTIONS_BYTES:
            raise ValueError(f"wanted at most {MAX_OPTIONS_BYTES} bytes of options, got {size}")
        if "\\u0000" in text:
            raise ValueError("wanted options that hold no NUL character")
        return value

    @model_validator(mode="after")
    def _has_one_deadline(self) -> Self:
        if self.deadline_seconds is not None and self.deadline_policy is not None:
            raise ValueError("give deadline_seconds or deadline_policy, not both")
        return self
