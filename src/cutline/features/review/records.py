"""What has been decided about a video, what a tenant demands of its videos, and legal holds."""

from __future__ import annotations

from datetime import datetime
from enum import StrEnum
from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, Field

from cutline.base.text import storable
from cutline.base.units import plural
from cutline.base.validation import Strict, View
from cutline.core.jobs.names import Note, ReasonCode

MAX_PHRASES = 500
MAX_PHRASE_CHARACTERS = 200
MAX_DISCLAIMER_CHARACTERS = 2000

# Why a video is pending again.
RESTORED, SOURCE_TAKEN_BACK, FORBIDDEN_PHRASE = "restored", "source_taken_back", "forbidden_phrase"


class ReviewState(StrEnum):
    PENDING = "pending"
    APPROVED = "approved"
    REJECTED = "rejected"
    WITHDRAWN = "withdrawn"

    @property
    def event(self) -> str:
        return f"review.{self}"


REVIEW_EVENTS = {state.event: state for state in ReviewState}
HOLD_PLACED, HOLD_RELEASED = "legal_hold.placed", "legal_hold.released"


class Review(View):
    state: ReviewState
    sha256: str = Field(description="Of the video that this is about.")
    by: str | None = Field(description="Who decided; null while it is pending.")
    at: datetime = Field(description="When that was, or since when it is pending.")
    reason: str | None
    concerns: int | None = Field(
        None, description="While it is pending, how many `GET /v1/jobs/{id}/review` lists."
    )

    @property
    def is_approved_or_suspended(self) -> bool:
        """After a restore, `review reinstate` approves it again with no second look."""
        return self.state is ReviewState.APPROVED or (self.state, self.reason) == ("pending", RESTORED)

    def __str__(self) -> str:
        concerns = f" with {plural(self.concerns or 0, 'concern')} (see `cutline review show`)"
        return f"{self.state}{_by(self.by, self.reason)}{concerns if self.concerns else ''}"


class LegalHold(View):
    job_id: str
    tenant: str
    by: str
    at: datetime
    reason: str

    def __str__(self) -> str:
        return f"placed{_by(self.by, self.reason)}"


def _by(actor: str | None, reason: str | None) -> str:
    return (f" by {actor}" if actor else "") + (f" ({reason})" if reason else "")


class JobFields(BaseModel):
    review: Review | None = Field(None, description="Null unless its video needs approval, or was withdrawn.")
    legal_hold: LegalHold | None = Field(None, description="It keeps the job from erasure and retention.")


class Decision(View):
    seq: int = Field(description="Its event's number in the job's trail.")
    type: str
    by: str
    at: datetime
    reason: str | None
    note: str | None


class Concern(View):
    """Something that a reviewer must look at."""

    code: Literal["forbidden_phrase", "disclaimer_missing", "not_analysed", "source_taken_back"]
    source: Literal["drawn", "text", "speech", "request"] = Field(
        description="Drawn by Cutline, found in the picture, heard, or asked for."
    )
    start: float = Field(description="Seconds into the video.")
    end: float
    message: str
    phrase: str | None = Field(None, description="The forbidden phrase, as the rules have it.")
    text: str | None = Field(None, description="The words in which it was found.")

    def __str__(self) -> str:
        return f"{self.start:.1f}-{self.end:.1f} s: {self.message}"


class Grounds(Strict):
    reason: ReasonCode = Field(
        description="A code of your own, such as `misleading`. It goes into the trail."
    )
    note: Note | None = Field(None, description="Free text. It stays on the job, where it can be erased.")


class Approval(Strict):
    sha256: Annotated[str, AfterValidator(lambda text: text.strip().lower())] = Field(
        max_length=128, description="Of what was reviewed."
    )
    note: Note | None = Field(None, description="Free text. It stays on the job, where it can be erased.")


def _has_words(text: str) -> str:
    from cutline.features.review.phrases import folded

    if not folded(text):
        raise ValueError(f"wanted at least one word, got {text[:40]!r}")
    return " ".join(storable(text).split())


def _is_a_phrase(text: str) -> str:
    if "*" in text.removesuffix("*"):
        raise ValueError(f"wanted * only at the end of a phrase, got {text[:40]!r}")
    return text


_Words = AfterValidator(_has_words)


class Rules(Strict):
    disclaimer: Annotated[str, Field(max_length=MAX_DISCLAIMER_CHARACTERS), _Words] | None = Field(
        None, description="Every video must show these words."
    )
    forbidden: tuple[
        Annotated[str, Field(max_length=MAX_PHRASE_CHARACTERS), _Words, AfterValidator(_is_a_phrase)], ...
    ] = Field((), max_length=MAX_PHRASES, description="No video may have these. A final * is any ending.")


class StoredRules(View):
    disclaimer: str | None = None
    forbidden: tuple[str, ...] = ()
    version: int = Field(0, description="It rises with each change, and each approval records it.")
    set_by: str | None = None
    set_at: datetime | None = None

    def __bool__(self) -> bool:
        return bool(self.disclaimer or self.forbidden)
