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


class Embeddings(BaseModel):
    """Each scene's start and end, and its embedding as a row of signed bytes, at any scale."""

    model_config = ConfigDict(frozen=True)

    spans: tuple[tuple[float, float], ...]
    vectors: bytes


class Description(BaseModel):
    """Some words, embedded. A scene's score is its unit vector times the *weights*, plus the *bias*."""

    model_config = ConfigDict(frozen=True)

    model: str
    weights: tuple[float, ...]
    bias: float


class Findings(BaseModel):
    """All that one analysis found in one clip, and the *model* that found it, as `name@version`.

    A text model's *alphabet* is what it can read, folded as words are. *left_out* says which part of the
    clip could not be analysed, if any.
    """

    model_config = ConfigDict(frozen=True)

    source: Analysis
    model: str
    found: tuple[Finding, ...]
    embeddings: Embeddings | None = None
    alphabet: str | None = None
    left_out: str | None = None


def finding(text: str, *, confidence: float, start: float, end: float) -> Finding:
    """A finding without the digits that no model can vouch for."""
    return Finding(text=text, confidence=round(confidence, 3), start=round(start, 2), end=round(end, 2))
