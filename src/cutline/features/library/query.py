"""What a search asks for. No character in a query is an operator, apart from quotes around a phrase."""

from __future__ import annotations

import re
from datetime import UTC, date, datetime, time
from functools import cached_property
from typing import Annotated, Any, Literal, Self

from pydantic import Field, StringConstraints, ValidationInfo, field_validator, model_validator

from cutline.base.aspect import aspect_ratio
from cutline.base.validation import Strict
from cutline.base.words import Words, words
from cutline.features.library.records import Source
from cutline.media.tagging.records import ANALYSES, Analysis
from cutline.media.video.facts import aspect_label

MAX_QUERY_CHARACTERS = 500
MAX_QUERY_PHRASES = 32
MAX_FILTER_VALUES = 10

# A title or a prompt says what was meant, not what a viewer gets, so it cannot supply a disclaimer.
SHOWN_OR_SAID = (Source.TEXT, Source.SPEECH, Source.OVERLAY, Source.PERSON)

_QUOTES = re.compile('["\u201c\u201d\u201e\u00ab\u00bb\u300c\u300d\uff02]')

QueryText = Annotated[str, StringConstraints(max_length=MAX_QUERY_CHARACTERS)]
Mark = Literal["outdated", "pending", "rejected", "withdrawn"]


class Query(Strict):
    """A clip must meet every part that is given."""

    q: QueryText = Field("", description='Words and "quoted phrases", in any order.')
    meaning: bool = Field(False, description="Rank scenes by how well they fit `q`, taken as a description.")
    tag: list[QueryText] = Field([], max_length=MAX_FILTER_VALUES, description="A whole label or added tag.")
    source: list[Source] = Field([], max_length=20, description="Look for `q` and `missing` only in these.")
    missing: list[QueryText] = Field(
        [],
        max_length=MAX_FILTER_VALUES,
        description="A phrase that was not found on screen or in speech, in a clip analysed for both.",
    )
    missing_in: list[Source] = Field([], max_length=20, description="For `missing`, in place of `source`.")
    not_analysed: bool = Field(
        False, description="List the clips that this search cannot look into, instead."
    )
    without: list[Mark] = Field(
        [], max_length=20, description="Leave out videos that are marked so. A superseded one is `outdated`."
    )
    since: datetime | None = Field(None, description="Added at or after this time or day; UTC by default.")
    until: datetime | None = Field(None, description="Added at or before this time or day.")
    aspect: str | None = Field(None, max_length=20, description="Such as `9:16`.")
    min_seconds: float | None = Field(None, ge=0, allow_inf_nan=False)
    max_seconds: float | None = Field(None, ge=0, allow_inf_nan=False)

    @field_validator("q")
    @classmethod
    def _short_enough(cls, text: str) -> str:
        if (count := len(phrases_in(text))) > MAX_QUERY_PHRASES:
            raise ValueError(f"wanted at most {MAX_QUERY_PHRASES} words and quoted phrases, got {count}")
        return text

    @field_validator("tag", "missing")
    @classmethod
    def _have_words(cls, texts: list[str]) -> list[str]:
        if blank := [text for text in texts if not words(text)]:
            raise ValueError(f"wanted at least one word, got {blank[0]!r}")
        return texts

    @field_validator("since", "until", mode="before")
    @classmethod
    def _whole_days(cls, value: Any, field: ValidationInfo) -> Any:
        if isinstance(value, str):  # Pydantic would take "2027" for seconds since 1970.
            try:
                value = date.fromisoformat(value) if len(value) <= 10 else datetime.fromisoformat(value)
            except ValueError:
                raise ValueError(
                    f"wanted a day such as 2027-01-31, or an ISO time, got {value[:40]!r}"
                ) from None
        if isinstance(value, date) and not isinstance(value, datetime):
            return datetime.combine(value, time.max if field.field_name == "until" else time.min)
        return value

    @field_validator("since", "until")
    @classmethod
    def _aware(cls, moment: datetime | None) -> datetime | None:
        return moment if moment is None or moment.tzinfo else moment.replace(tzinfo=UTC)

    @field_validator("aspect")
    @classmethod
    def _usual_name(cls, aspect: str | None) -> str | None:
        return aspect_label(aspect_ratio(aspect), 1) if aspect else None

    @model_validator(mode="after")
    def _describes_something(self) -> Self:
        if self.meaning and not words(self.q):
            raise ValueError("a search by meaning needs a description, such as 'something to dry hair'")
        if self.meaning and self.source and (self.missing_in or not self.missing):
            raise ValueError("a search by meaning looks only at the picture, so it takes no source")
        return self

    @cached_property
    def phrases(self) -> dict[Words, bool]:
        """The words to find, each with whether it was quoted."""
        return {} if self.meaning else phrases_in(self.q)

    @cached_property
    def sources(self) -> tuple[Source, ...]:
        return tuple(dict.fromkeys(self.source or Source))

    @property
    def missing_sources(self) -> tuple[Source, ...]:
        return tuple(dict.fromkeys(self.missing_in or self.source or SHOWN_OR_SAID))

    @property
    def sought_on_screen(self) -> list[str]:
        """What a text model must be able to read, or it could have missed it."""
        typed = _QUOTES.sub(" ", self.q).split() if self.phrases and Source.TEXT in self.sources else []
        return [*typed, *(self.missing if Source.TEXT in self.missing_sources else ())]

    @property
    def needs(self) -> list[Analysis]:
        """The analyses without which a clip could be wrongly left out of the answer."""
        by_words = not self.meaning and (self.q.strip() or not (self.missing or self.tag))
        looked_in = {
            *(self.sources if by_words else ()),
            *(self.missing_sources if self.missing else ()),
            *([Source.LABEL] if self.tag or self.meaning else ()),
        }
        return [analysis for analysis in ANALYSES if analysis in looked_in]


def phrases_in(text: str) -> dict[Words, bool]:
    """Each quoted stretch is a phrase, and so is each unquoted word: `AT&T` is three words in a row.

    Each comes with whether it was quoted. A quote that is never closed, as in `27" monitor`, is only
    punctuation.
    """
    parts = _QUOTES.split(text)
    quoted = range(1, len(parts) - 1, 2)
    phrases: dict[Words, bool] = {}
    for place, part in enumerate(parts):
        for phrase in filter(None, map(words, [part] if place in quoted else part.split())):
            phrases[phrase] = phrases.get(phrase, False) or place in quoted
    return phrases
