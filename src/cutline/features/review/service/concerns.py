"""Holding a finished video to its tenant's rules.

Concerns are worked out when they are asked for, so they follow new rules and new analyses at once.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Literal

from cutline.base.errors import NotFound
from cutline.core.jobs.record import Job
from cutline.core.store.database import Transaction
from cutline.core.store.visibility import TAKEN_BACK, standings
from cutline.features.library.records import AnalysisState, Entry, Source
from cutline.features.library.store.alphabets import unreadable
from cutline.features.library.store.entries import get_entry
from cutline.features.lineage.store import ancestors
from cutline.features.promo.store import storyboards
from cutline.features.review.phrases import Passage
from cutline.features.review.records import Concern, StoredRules
from cutline.features.review.service.requests import forbidden_in, quoted
from cutline.media.tagging.records import Finding

# Words this close in time are read as one passage.
PAUSE_SECONDS = 1.0

Where = Literal["drawn", "text", "speech"]
_VERBS = {"drawn": "is drawn", "text": "was found in the picture", "speech": "was heard"}
_SUBJECTS = {"text": "Text in the picture", "speech": "Speech"}
_CAUSES = {
    AnalysisState.PENDING: "its analysis has not finished",
    AnalysisState.FAILED: "its analysis failed",
    AnalysisState.CANCELLED: "its analysis was cancelled",
    AnalysisState.NOT_INSTALLED: "its model is not installed",
    AnalysisState.OFF: "its analysis is turned off",
}


def concerns_about(tx: Transaction, job: Job, rules: StoredRules) -> list[Concern]:
    """Hits come first, in the order of their moments. An erased video has none."""
    if job.output is None or job.erased_at:
        return []
    seconds = job.output.seconds
    return [*(_breaches(tx, job, rules, seconds) if rules else ()), *_sources_taken_back(tx, job, seconds)]


def _sources_taken_back(tx: Transaction, job: Job, seconds: float) -> Iterator[Concern]:
    sources = [ancestor.source_id for ancestor in ancestors(tx, [job.id])[job.id]]
    for source_id, word in sorted(standings(tx, sources).items()) if sources else ():
        if word in TAKEN_BACK:
            message = f"It was made from the video of job {source_id}, which is {word}."
            yield Concern(code="source_taken_back", source="request", start=0, end=seconds, message=message)


def _breaches(tx: Transaction, job: Job, rules: StoredRules, seconds: float) -> list[Concern]:
    try:
        entry = get_entry(tx, job.id, tenant=None)
    except NotFound:
        return []
    said: dict[Where, Sequence[Finding]] = {
        "drawn": _drawn(tx, job, entry, seconds),
        "text": entry.findings["text"],  # As the models found them: a rejected tag hides nothing here.
        "speech": entry.findings["speech"],
    }
    hits = [hit for where, found in said.items() for hit in _hits(rules, where, found)]
    others = [*_asked_for(rules, job, hits, seconds), *_unanalysed(tx, rules, entry, seconds)]
    shown = (passage for where in ("drawn", "text") for passage, _ in _passages(where, said[where]))
    if rules.disclaimer and not any(passage.has(rules.disclaimer) for passage in shown):
        message = f"The required disclaimer {quoted(rules.disclaimer)} was not found in the video."
        others.append(
            Concern(code="disclaimer_missing", source="text", start=0, end=seconds, message=message)
        )
    return [*sorted(hits, key=lambda hit: hit.start), *others]


def _drawn(tx: Transaction, job: Job, entry: Entry, seconds: float) -> list[Finding]:
    """A video from before storyboards has its words without their moments."""
    if board := storyboards.find(tx, job):
        spans = [(text.text, text.start, text.end) for scene in board.scenes for text in scene.texts]
        spans += [(caption.text, caption.start, caption.end) for caption in board.captions]
    else:
        spans = [(text, 0, seconds) for text in entry.texts if entry.texts_source is Source.OVERLAY]
    return [
        Finding(text=text, start=start, end=end, confidence=1) for text, start, end in dict.fromkeys(spans)
    ]


def _passages(where: Where, found: Sequence[Finding]) -> Iterator[tuple[Passage, list[Finding]]]:
    groups: list[list[Finding]] = []
    for one in found if where == "drawn" else sorted(found, key=lambda one: one.start):
        last = groups[-1][-1] if groups else None
        if last and one.start <= last.end + PAUSE_SECONDS and last.start <= one.end:
            groups[-1].append(one)
        else:
            groups.append([one])
    for group in groups:
        yield Passage([one.text for one in group], may_lack_spaces=where == "text"), group


def _hits(rules: StoredRules, where: Where, found: Sequence[Finding]) -> list[Concern]:
    """One for each unbroken time in which the same words hold a phrase."""
    spans: dict[tuple[str, str], list[list[float]]] = {}
    for passage, group in _passages(where, found):
        for phrase, positions in passage.hits(rules.forbidden, unless_in=rules.disclaimer):
            parts = [group[position] for position in positions]
            start, end = min(part.start for part in parts), max(part.end for part in parts)
            times = spans.setdefault((phrase, " ".join(part.text for part in parts)), [])
            if times and start <= times[-1][1]:
                times[-1] = [min(start, times[-1][0]), max(end, times[-1][1])]
            else:
                times.append([start, end])
    return [
        Concern(
            code="forbidden_phrase",
            source=where,
            start=start,
            end=end,
            message=f'The forbidden phrase "{phrase}" {_VERBS[where]}: {quoted(text)}.',
            phrase=phrase,
            text=text,
        )
        for (phrase, text), times in spans.items()
        for start, end in times
    ]


def _asked_for(rules: StoredRules, job: Job, hits: Sequence[Concern], seconds: float) -> Iterator[Concern]:
    """Phrases that were forbidden only later, and may be in the video without having been found."""
    seen = {hit.phrase for hit in hits}
    for field, phrase, text in forbidden_in(rules, job.spec or {}):
        if phrase not in seen:
            seen.add(phrase)
            yield Concern(
                code="forbidden_phrase",
                source="request",
                start=0,
                end=seconds,
                message=f'The forbidden phrase "{phrase}" is in the request\'s {field}: {quoted(text)}.',
                phrase=phrase,
                text=text,
            )


def _unanalysed(tx: Transaction, rules: StoredRules, entry: Entry, seconds: float) -> Iterator[Concern]:
    for where in ("text", "speech") if rules.forbidden else ():
        if cause := _CAUSES.get((status := entry.analyses[where]).state):
            error = f" ({status.error})" if status.error else ""
            message = f"{_SUBJECTS[where]} has not been checked: {cause}{error}."
            yield Concern(code="not_analysed", source=where, start=0, end=seconds, message=message)
        elif where == "text" and (phrases := unreadable(tx, status.model, rules.forbidden)):
            more = f" and {len(phrases) - 1} more" if phrases[1:] else ""
            message = (
                f"{_SUBJECTS[where]} has not been checked for {quoted(phrases[0])}{more}: "
                f"the model {status.model} is not known to read such writing."
            )
            yield Concern(code="not_analysed", source=where, start=0, end=seconds, message=message)
