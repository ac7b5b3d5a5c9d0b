"""A library entry: a clip, what models found in it, and what people corrected."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from typing import Literal, NamedTuple

from pydantic import Field

from cutline.base.validation import View
from cutline.base.words import Words, words
from cutline.media.tagging.records import Analysis, Finding
from cutline.media.video.facts import ClipCheck, ClipFacts

MAX_MATCHES = 100


class Source(StrEnum):
    """Where some words about a clip come from."""

    PERSON = "person"
    LABEL = "label"
    TEXT = "text"
    SPEECH = "speech"
    OVERLAY = "overlay"
    TITLE = "title"
    REFERENCE = "reference"
    PROMPT = "prompt"
    FACTS = "facts"


class AnalysisState(StrEnum):
    DONE = "done"
    NO_AUDIO = "no_audio"
    PENDING = "pending"
    FAILED = "failed"
    CANCELLED = "cancelled"
    NOT_INSTALLED = "not_installed"
    OFF = "off"


class Tag(View):
    """Words about a clip. Those that are true of the whole clip, such as its title, have no times."""

    text: str
    source: Source
    model: str | None = Field(None, description="The model that found it, as `name@version`.")
    actor: str | None = Field(None, description="The person who added it.")
    confidence: float = 1.0
    start: float | None = Field(None, description="Seconds into the clip.")
    end: float | None = None


class Passage(NamedTuple):
    """A `Tag` that is quick to make: a page of hits has a thousand, and shows few."""

    text: str
    source: Source
    confidence: float = 1.0
    start: float | None = None
    end: float | None = None
    model: str | None = None
    actor: str | None = None

    def as_tag(self) -> Tag:
        return Tag(**self._asdict())


class SceneMatch(View):
    """A scene that fits the description in *text*."""

    text: str
    source: Literal["meaning"] = "meaning"
    model: str
    score: float = Field(description="The model's log-odds. Higher is closer, and most are below zero.")
    start: float
    end: float


class Position(NamedTuple):
    """Hits are in the order of their ranks, and then of their keys from the highest."""

    rank: int
    key: int


class Found(NamedTuple):
    position: Position
    entry_id: str
    matches: Sequence[SceneMatch] = ()


class AnalysisStatus(View):
    """*state* is that of the latest attempt. The tags of an earlier one stay until another succeeds."""

    state: AnalysisState
    job_id: str | None = Field(None, description="The tag job that was last asked to do it.")
    model: str | None = None
    analysed_at: datetime | None = Field(None, description="Null while a search cannot look into it.")
    error: str | None = None


class Correction(View):
    """One thing that a person did to an entry's tags."""

    action: Literal["add", "reject", "restore"]
    text: str
    source: Source
    start: float | None = None
    end: float | None = None
    actor: str
    at: datetime


@dataclass(frozen=True, kw_only=True)
class NewEntry:
    """*texts* are a promo's overlay or a bought clip's prompt. *labels* are its own vocabulary."""

    name: str
    sha256: str
    facts: ClipFacts
    texts: Sequence[str] = ()
    checks: Sequence[ClipCheck] = ()
    labels: Sequence[str] = ()


@dataclass(frozen=True, kw_only=True)
class Entry(NewEntry):
    id: str
    tenant: str
    job_id: str
    reference: str | None
    texts_source: Source
    created_at: datetime
    analyses: dict[Analysis, AnalysisStatus]
    findings: dict[Analysis, tuple[Finding, ...]]
    corrections: tuple[Correction, ...]
    is_embedded: bool = False
    standing: str | None = None  # What a review has decided, such as `pending`.
    made_from: Sequence[str] = ()
    generated: bool = False

    @property
    def unanalysed(self) -> list[Analysis]:
        return [source for source, status in self.analyses.items() if status.analysed_at is None]

    def tags(self) -> tuple[list[Passage], list[Passage]]:
        """The tags that stand and those that were rejected. Labels come surest first, the rest by time.

        A rejection names a source and words, not one finding, so it also holds for a later model's.
        """
        added: dict[tuple[Words, float | None, float | None], Passage] = {}
        rejections: set[tuple[Source, Words]] = set()
        for change in self.corrections:
            key = (change.source, words(change.text))
            if change.action == "reject":
                rejections.add(key)
                continue
            if change.action == "add":
                if key in rejections:  # Adding it anew must not bring back the spans that were wrong.
                    added = {span: tag for span, tag in added.items() if span[0] != key[1]}
                given = change.model_dump(exclude={"action", "at"})
                added[key[1], change.start, change.end] = Passage(**given)
            rejections.discard(key)
        standing: list[Passage] = []
        rejected: list[Passage] = []
        for tag in [*added.values(), *self._found()]:
            (rejected if rejections and (tag.source, words(tag.text)) in rejections else standing).append(tag)
        return standing, rejected

    def _found(self) -> Iterator[Passage]:
        for analysis, found in self.findings.items():
            source, model = Source(analysis), self.analyses[analysis].model
            for one in sorted(found, key=lambda one: -one.confidence if analysis == "label" else one.start):
                yield Passage(one.text, source, one.confidence, one.start, one.end, model)

    def passages(self) -> list[Passage]:
        """All that a search looks through."""
        known: dict[Source, Sequence[str | None]] = {
            Source.TITLE: [self.name],
            self.texts_source: self.texts,
            Source.REFERENCE: [self.reference],
            Source.FACTS: self._fact_words(),
        }
        stated = [Passage(text, source) for source, texts in known.items() for text in texts if text]
        return self.tags()[0] + stated

    def _fact_words(self) -> list[str]:
        facts = self.facts
        shape = "vertical" if facts.height > facts.width else "landscape"
        return [
            facts.aspect,
            "square" if facts.aspect == "1:1" else shape,
            f"{facts.width}x{facts.height}",
            f"{round(facts.seconds)}s",
            "audio" if facts.has_audio else "silent",
            facts.container,
            facts.codec,
            *(f"{check.name}:{'passed' if check.passed else 'failed'}" for check in self.checks),
        ]
