"""What a job may use, and what it has used, summed over all its attempts."""

from __future__ import annotations

from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

SOURCE_BYTE_BUDGET = "source_byte_budget"
OUTPUT_BYTE_BUDGET = "output_byte_budget"
ELAPSED_TIME_BUDGET = "elapsed_time_budget"
ATTEMPT_BUDGET = "attempt_budget"

ByteLimit = Annotated[int, Field(ge=1, le=10_000_000_000)]
SecondsLimit = Annotated[float, Field(gt=0, le=86_400, allow_inf_nan=False)]
AttemptLimit = Annotated[int, Field(ge=1, le=20)]


class Usage(BaseModel):
    """Running time leaves out waiting, in the queue or for a provider."""

    model_config = ConfigDict(frozen=True, json_schema_serialization_defaults_required=True)

    source_bytes: int = 0
    output_bytes: int = 0
    seconds: float = 0.0
    stage_seconds: dict[str, float] = {}
    stage_bytes: dict[str, int] = {}


class Budget(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", json_schema_serialization_defaults_required=True)

    max_source_bytes: ByteLimit = 250_000_000
    max_output_bytes: ByteLimit = 250_000_000
    max_seconds: SecondsLimit = 600.0
    max_attempts: AttemptLimit = 3

    def breach(self, usage: Usage) -> str | None:
        """The reason code of the first limit that *usage* is past, if any."""
        if usage.source_bytes > self.max_source_bytes:
            return SOURCE_BYTE_BUDGET
        if usage.output_bytes > self.max_output_bytes:
            return OUTPUT_BYTE_BUDGET
        if usage.seconds > self.max_seconds:
            return ELAPSED_TIME_BUDGET
        return None


class BudgetCeiling(Budget):
    """The most that a request with a key may ask for."""

    max_source_bytes: ByteLimit = 1_000_000_000
    max_output_bytes: ByteLimit = 1_000_000_000
    max_seconds: SecondsLimit = 3600.0
    max_attempts: AttemptLimit = 10


class BudgetRequest(BaseModel):
    """The limits that a caller chose; the others come from the settings."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    max_source_bytes: ByteLimit | None = None
    max_output_bytes: ByteLimit | None = None
    max_seconds: SecondsLimit | None = None
    max_attempts: AttemptLimit | None = None

    def over(self, defaults: Budget) -> Budget:
        return defaults.model_copy(update=self.model_dump(exclude_none=True))
