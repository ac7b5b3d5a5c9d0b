"""Asking for an entry's analyses, and recording how each went."""

from __future__ import annotations

from collections.abc import Collection
from typing import Any

import sqlalchemy as sa

from cutline.base.text import storable
from cutline.core.hooks import all_hooks
from cutline.core.jobs.budget import Budget
from cutline.core.jobs.record import Dispatch, Job, NewJob, Priority
from cutline.core.store import intents
from cutline.core.store.database import Transaction
from cutline.features.library import TAG
from cutline.features.library.records import AnalysisState, Entry
from cutline.features.library.store import alphabets, embeddings
from cutline.features.library.store.entries import reindex
from cutline.features.library.tables import NO_MODEL, analyses, library
from cutline.features.library.tables import embeddings as embedded
from cutline.media.tagging.records import Analysis, Findings
from cutline.media.tagging.settings import MAX_TAGGED_SECONDS, TaggingSettings, installed

# A first run also downloads the models and embeds the vocabulary.
BASE_SECONDS = 1200
SECONDS_PER_CLIP_SECOND = 20
ATTEMPTS = 3


def request(
    tx: Transaction,
    entry: Entry,
    sources: Collection[Analysis],
    settings: TaggingSettings,
    *,
    actor: str,
    priority: Priority = Priority.SINGLE,
) -> Job | None:
    """Queue one tag job for those of *sources* that can run, on a new or locked *entry*.

    It supersedes any earlier job for them. The job holds only ids, so erasing the entry erases all its text.
    """
    wanted = [
        source
        for source in settings.analyses
        if source in sources and entry.analyses[source].state is not AnalysisState.NO_AUDIO
    ]
    runnable = [source for source in wanted if settings.on_other_machines or installed(source)]
    for source in wanted:
        if source not in runnable and entry.analyses[source].state is AnalysisState.OFF:
            _update(tx, entry.id, source, state=AnalysisState.NOT_INSTALLED)
    if not runnable:
        return None
    seconds = BASE_SECONDS + SECONDS_PER_CLIP_SECOND * min(entry.facts.seconds, MAX_TAGGED_SECONDS)
    budget = Budget(
        # Each attempt reads the clip, also one that a worker's shutdown refunds.
        max_source_bytes=min(entry.facts.bytes * (ATTEMPTS + 2), 10_000_000_000),
        max_seconds=settings.max_seconds or seconds,
        max_attempts=ATTEMPTS,
    )
    new = NewJob(
        tenant=entry.tenant,
        kind=TAG,
        spec={"entry": entry.id, "analyses": runnable},
        budget=budget,
        actor=actor,
        dispatch=Dispatch.QUEUE,
        priority=priority,
    )
    job = intents.create(tx, new)
    for source in runnable:
        _update(tx, entry.id, source, state=AnalysisState.PENDING, job_id=job.id, error=None)
    return job


def take_over(tx: Transaction, entry_id: str, *, earlier_job: str, job: str) -> None:
    """Give a retry what the *earlier_job* left unfinished."""
    unfinished = (analyses.c.job_id == earlier_job, analyses.c.state != AnalysisState.DONE)
    update = sa.update(analyses).where(analyses.c.entry_id == entry_id, *unfinished)
    tx.execute(update.values(job_id=job, state=AnalysisState.PENDING, error=None))


def record_findings(tx: Transaction, entry: Entry, findings: Findings) -> None:
    """Replace one analysis of a locked *entry*. If it left something out, it fails but keeps its tags."""
    _update(
        tx,
        entry.id,
        findings.source,
        state=AnalysisState.FAILED if findings.left_out else AnalysisState.DONE,
        model=storable(findings.model),
        analysed_at=None if findings.left_out else tx.now,
        error=findings.left_out,
        found=[{**found.model_dump(), "text": storable(found.text)} for found in findings.found],
    )
    if findings.alphabet is not None:
        alphabets.record(tx, storable(findings.model), findings.alphabet)
    if findings.embeddings:
        embeddings.replace(tx, entry, storable(findings.model), findings.embeddings)
    reindex(tx, entry.id)
    for hooks in all_hooks() if findings.found and findings.source != "label" else ():
        hooks.words_found(tx, entry.job_id)


def record_setback(
    tx: Transaction, entry: Entry, source: Analysis, state: AnalysisState, error: str | None
) -> None:
    _update(tx, entry.id, source, state=state, error=error and storable(error))


def set_labels(tx: Transaction, entry: Entry, labels: Collection[str]) -> None:
    tx.execute(sa.update(library).where(library.c.id == entry.id).values(labels=list(labels)))


def entry_ids(tx: Transaction, tenant: str, *, unfinished_of: Collection[Analysis] | None) -> list[str]:
    """The tenant's entries, oldest first: all, or those for which one of these analyses is not done."""
    query = sa.select(analyses.c.entry_id).where(analyses.c.tenant == tenant).distinct()
    if unfinished_of is not None:
        finished = (AnalysisState.DONE, AnalysisState.NO_AUDIO)
        blank = sa.exists().where(embedded.c.entry_id == analyses.c.entry_id, embedded.c.model == NO_MODEL)
        is_unfinished = analyses.c.state.not_in(finished) | ((analyses.c.source == "label") & blank)
        query = query.where(analyses.c.source.in_(unfinished_of), is_unfinished)
    return list(tx.scalars(query.order_by(analyses.c.entry_id)))


def _update(tx: Transaction, entry_id: str, source: Analysis, **values: Any) -> None:
    where = (analyses.c.entry_id == entry_id, analyses.c.source == source)
    tx.execute(sa.update(analyses).where(*where).values(values))
