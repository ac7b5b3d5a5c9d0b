"""Its request."""

from pydantic import BaseModel, Field


class Flock(BaseModel):
    sheep: int = Field(3, ge=1, description="How many to count.")
    gate: str | None = Field(None, description="Counting starts once this file exists.")
