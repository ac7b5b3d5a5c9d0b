"""What an analysis finds. Importing this loads no media library."""

from __future__ import annotations

from typing import Literal

from pydantic import BaseModel, ConfigDict

Analysis = Literal["label", "text", "speech"]

ANALYSES: tuple[Analysis, ...] = ("label", "text", "speech")


class Finding(BaseModel):
    """Something seen or heard from *start* to *end* seconds, with a confidence from 0 to 1."""

    model_config = ConfigDict(frozen=True)

    text: str
    confidence: float
    start: float
    end: float


class Findings(BaseModel):
    """All that one analysis found in one clip, and the *model* that found it, as `name@version`."""

    model_config = ConfigDict(frozen=True)

    source: Analysis
    model: str
    found: tuple[Finding, ...]


def finding(text: str, *, confidence: float, start: float, end: float) -> Finding:
    """A finding without the digits that no model can vouch for."""
    return Finding(text=text, confidence=round(confidence, 3), start=round(start, 2), end=round(end, 2))
