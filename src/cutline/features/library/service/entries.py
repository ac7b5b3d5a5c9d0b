"""Looking at library entries, correcting their tags, and asking for analyses."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from datetime import datetime
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, ConfigDict, Field, model_validator

from cutline.base.errors import InvalidInput, NotFound
from cutline.base.text import storable
from cutline.base.validation import Strict
from cutline.base.words import words
from cutline.core.access.caller import Caller, Role
from cutline.core.backend import Backend
from cutline.core.jobs.record import Priority
from cutline.core.store.trail import append_event, lock_job
from cutline.core.store.visibility import require_visible
from cutline.features.library.records import (
    AnalysisState,
    AnalysisStatus,
    Correction,
    Entry,
    Passage,
    Source,
    Tag,
)
from cutline.features.library.settings import TAGGING
from cutline.features.library.store import analyses, entries
from cutline.features.lineage.records import Origin
from cutline.media.tagging.records import ANALYSES, Analysis
from cutline.media.tagging.vocabulary import MAX_LABELS, clean_labels
from cutline.media.video.facts import ClipCheck, ClipFacts

MAX_TAG_CHARACTERS = 200
MAX_NAMED_CHARACTERS = 10_000


def _has_words(text: str) -> str:
    if not words(text):
        raise ValueError(f"wanted at least one word, got {text[:40]!r}")
    return " ".join(storable(text).split())


Words = Annotated[str, AfterValidator(_has_words)]
Moment = Annotated[float, Field(ge=0, allow_inf_nan=False)]


class EntryView(Origin):
    model_config = ConfigDict(frozen=True, title="LibraryEntry")

    id: str
    job_id: str = Field(description="The job that published the clip, and that serves its video.")
    name: str
    tenant: str
    reference: str | None
    created_at: datetime
    sha256: str
    facts: ClipFacts
    checks: list[ClipCheck]
    tags: list[Tag]
    rejected: list[Tag]
    analyses: dict[Analysis, AnalysisStatus]
    labels: list[str] = Field(description="The labels to choose from, if this clip has its own.")
    corrections: list[Correction]


class NewTag(Strict):
    """Without times, the tag is for the whole clip."""

    text: Words = Field(max_length=MAX_TAG_CHARACTERS)
    start: Moment | None = None
    end: Moment | None = None

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if self.end is not None and self.end < (self.start or 0):
            raise ValueError(f"wanted an end after the start, got {self.start:g} to {self.end:g} s")
        return self


class TagName(Strict):
    """All of a clip's tags that have these words, or those of one source."""

    text: Words = Field(max_length=MAX_NAMED_CHARACTERS)
    source: Literal["label", "text", "speech", "person"] | None = None


class Retagging(Strict):
    analyses: list[Analysis] = Field(list(ANALYSES), min_length=1, max_length=10)
    labels: list[str] | None = Field(
        None, max_length=MAX_LABELS, description="The clip's own vocabulary; empty for the installation's."
    )
    only_unfinished: bool = Field(False, description="Leave alone what is done or pending.")


def view_entry(entry: Entry) -> EntryView:
    tags, rejected = ([one.as_tag() for one in group] for group in entry.tags())
    return EntryView.model_validate({**vars(entry), "tags": tags, "rejected": rejected})


def get_entry(backend: Backend, caller: Caller, entry_id: str) -> EntryView:
    """*entry_id* may also be the id of the job that published the clip, here and below."""
    with backend.database.read() as tx:
        entry = entries.get_entry(tx, entry_id, tenant=caller.scope)
        require_visible(tx, caller, entry.job_id)
        return view_entry(entry)


def add_tag(backend: Backend, caller: Caller, entry_id: str, tag: NewTag) -> EntryView:
    """A repeat changes nothing."""
    caller.require(Role.OPERATOR)
    with backend.database.write() as tx:
        entry = entries.get_entry(tx, entry_id, tenant=caller.scope, lock=True)
        start, length = tag.start or 0, entry.facts.seconds
        if start > length:
            raise InvalidInput(f"Wanted a start within the clip's {length:g} s, got {start:g} s.")
        end = length if tag.end is None else min(tag.end, length)
        same = (Source.PERSON, words(tag.text), start, end)
        if all((old.source, words(old.text), old.start, old.end) != same for old in entry.tags()[0]):
            added = Correction(
                action="add",
                text=tag.text,
                source=same[0],
                start=start,
                end=end,
                actor=caller.actor,
                at=tx.now,
            )
            entry = entries.correct(tx, entry, added)
        return view_entry(entry)


def judge_tag(
    backend: Backend, caller: Caller, entry_id: str, action: Literal["reject", "restore"], name: TagName
) -> EntryView:
    """Keep a wrong tag out of searches, also after re-tagging; or take that back. Safe to repeat."""
    caller.require(Role.OPERATOR)

    def named(tags: list[Passage]) -> dict[Source, str]:
        same = [tag for tag in tags if words(tag.text) == words(name.text)]
        return {tag.source: tag.text for tag in same if name.source in (None, tag.source)}

    with backend.database.write() as tx:
        entry = entries.get_entry(tx, entry_id, tenant=caller.scope, lock=True)
        standing, rejected = map(named, entry.tags())
        if not (standing or rejected):
            raise NotFound(f"Clip {entry.id} has no tag {name.text[:80]!r}; give a tag's whole text.")
        for source, text in (standing if action == "reject" else rejected).items():
            correction = Correction(action=action, text=text, source=source, actor=caller.actor, at=tx.now)
            entry = entries.correct(tx, entry, correction)
        return view_entry(entry)


def retag(
    backend: Backend,
    caller: Caller,
    entry_id: str,
    wanted: Retagging,
    *,
    priority: Priority = Priority.SINGLE,
) -> EntryView:
    """Queue analyses with today's models. The present tags stay until new ones replace them."""
    caller.require(Role.OPERATOR)
    labels = clean_labels(wanted.labels) if wanted.labels else wanted.labels
    leave = (
        (AnalysisState.PENDING, AnalysisState.DONE) if wanted.only_unfinished else (AnalysisState.PENDING,)
    )
    with backend.database.write() as tx:
        entry = entries.get_entry(tx, entry_id, tenant=caller.scope, lock=True)
        sources = {source for source in wanted.analyses if entry.analyses[source].state not in leave}
        if "label" in wanted.analyses and entry.analyses["label"].state is AnalysisState.DONE:
            sources |= set() if entry.is_embedded else {"label"}
        if labels is not None and tuple(labels) != entry.labels:
            analyses.set_labels(tx, entry, labels)
            sources.add("label")
        settings = TAGGING.of(backend.settings)
        if job := analyses.request(tx, entry, sources, settings, actor=caller.actor, priority=priority):
            detail = {"entry": entry.id, "job": job.id}
            append_event(tx, lock_job(tx, entry.job_id), "tag.requested", actor=caller.actor, detail=detail)
        return view_entry(entries.get_entry(tx, entry.id, tenant=None))


def entry_ids(
    backend: Backend, caller: Caller, *, unfinished_of: Collection[Analysis] | None
) -> Sequence[str]:
    """The caller's own tenant's entries: all, or those for which one of these analyses is not done."""
    with backend.database.read() as tx:
        return analyses.entry_ids(tx, caller.tenant, unfinished_of=unfinished_of)
