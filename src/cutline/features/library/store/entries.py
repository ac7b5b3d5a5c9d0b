"""Library entries: one for each published video. Whatever changes an entry also updates its index row."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from typing import Any

import sqlalchemy as sa
from pydantic import TypeAdapter

from cutline.base.errors import Conflict, NotFound
from cutline.base.text import storable
from cutline.core.jobs.names import SYSTEM_ACTOR, new_id
from cutline.core.jobs.record import Job
from cutline.core.jobs.states import State
from cutline.core.store import intents
from cutline.core.store.database import Condition, Transaction
from cutline.core.store.tables.jobs import jobs, objects
from cutline.core.store.trail import append_event, lock_job
from cutline.core.store.transfer import ROWS_AT_ONCE
from cutline.core.store.visibility import standing
from cutline.features.library import TAG
from cutline.features.library.records import (
    AnalysisState,
    AnalysisStatus,
    Correction,
    Entry,
    NewEntry,
    Source,
)
from cutline.features.library.store import search_index
from cutline.features.library.tables import NO_MODEL, analyses, corrections, library
from cutline.features.library.tables import embeddings as embedded
from cutline.features.lineage.store import borrowers, lender_of, origins
from cutline.features.quotas.store.things import Things, total
from cutline.media.tagging.records import ANALYSES, Analysis, Finding
from cutline.media.video.facts import ClipCheck, ClipFacts

MAX_CORRECTIONS = 500

_FINDINGS = TypeAdapter(tuple[Finding, ...])


def add_published(tx: Transaction, job: Job, new: NewEntry, texts_source: Source = Source.OVERLAY) -> Entry:
    """Write a job's entry, in the transaction that publishes it. No analysis is asked for yet."""
    entry_id = new_id("clip")
    # Another job's name says more than its id.
    lent = (lender := lender_of(job)) and tx.scalar(sa.select(library.c.name).filter_by(job_id=lender))
    tx.execute(
        sa.insert(library),
        {
            "id": entry_id,
            "tenant": job.tenant,
            "job_id": job.id,
            "name": lent or storable(new.name),
            "sha256": new.sha256,
            "created_at": tx.now,
            "reference": job.reference,
            "texts_source": texts_source,
            "texts": [storable(text) for text in new.texts],
            "facts": new.facts.model_dump(),
            "checks": [check.model_dump() for check in new.checks],
            "labels": list(new.labels),
        },
    )
    blank = {"entry_id": entry_id, "tenant": job.tenant, "state": AnalysisState.OFF, "analysed_at": None}
    mute = {} if new.facts.has_audio else {"speech": {"state": AnalysisState.NO_AUDIO, "analysed_at": tx.now}}
    rows = [{**blank, "source": source, "found": [], **mute.get(source, {})} for source in ANALYSES]
    tx.execute(sa.insert(analyses), rows)
    [entry] = get_entries(tx, [entry_id])
    search_index.add(tx, entry)
    return entry


def get_entry(
    tx: Transaction, entry_id: str, *, tenant: str | None, lock: bool = False, wait: bool = True
) -> Entry:
    """The entry with this id or this job's id; with *tenant*, another tenant's does not exist.

    With *lock*, the job that published it is locked too, which is what erasure waits for. A tag job must
    not *wait*, since an erasure that holds this lock wants the tag job's: it gets `DatabaseUnavailable`.
    """
    wanted = storable(entry_id)
    query = sa.select(library.c.id, library.c.job_id, library.c.tenant)
    row = tx.execute(query.where(sa.or_(library.c.id == wanted, library.c.job_id == wanted))).one_or_none()
    if row is not None and tenant in (None, row.tenant):
        if lock:
            publisher = sa.select(jobs.c.id).where(jobs.c.id == row.job_id)
            tx.execute(publisher.with_for_update(key_share=True, nowait=not wait))
        for entry in get_entries(tx, [row.id]):
            return entry
    raise NotFound(f"There is no clip {wanted} in the library.")


def find_by_content(tx: Transaction, tenant: str, sha256: str) -> Entry | None:
    query = sa.select(library.c.id).where(library.c.tenant == tenant, library.c.sha256 == sha256)
    return next(iter(get_entries(tx, list(tx.scalars(query.order_by(library.c.id).limit(1))))), None)


def get_entries(tx: Transaction, entry_ids: Sequence[str]) -> list[Entry]:
    """Those of the entries that exist, in the order asked for."""
    found = searched_entries(tx, entry_ids)
    known = origins(tx, [entry.job_id for entry in found])
    return [replace(entry, **dict(known.get(entry.job_id, ()))) for entry in found]


def searched_entries(tx: Transaction, entry_ids: Sequence[str]) -> list[Entry]:
    """As `get_entries`, but without what they were made from, which no search looks at."""
    ids = {"ids": list(entry_ids)}
    of_entries, of_analyses, of_corrections = _reads(tx.is_postgresql)
    rows = {row.id: dict(zip(row._fields, row, strict=True)) for row in tx.execute(of_entries, ids).all()}
    analysed = {(row[0], row[1]): row[2:] for row in tx.execute(of_analyses, ids).all()}
    corrected = defaultdict(list)
    if [entry_id for entry_id, row in rows.items() if row.pop("is_corrected")]:
        for row in tx.execute(of_corrections, ids):
            corrected[row.entry_id].append(Correction(**row._mapping))
    return [
        _to_entry(rows[one], {source: analysed[one, source] for source in ANALYSES}, corrected[one])
        for one in entry_ids
        # On PostgreSQL, an erasure can commit between two of these reads.
        if one in rows and (one, ANALYSES[0]) in analysed
    ]


@cache
def _reads(postgresql: bool) -> tuple[sa.Select[*tuple[Any, ...]], ...]:
    """Of entries, their analyses and their corrections. Building these costs more than running them."""

    def among_ids(column: sa.ColumnElement[str]) -> Condition:
        if postgresql:  # One array, where a list would make a new statement for each length.
            return column == sa.any_(sa.bindparam("ids", type_=sa.ARRAY(sa.Text)))
        return column.in_(sa.bindparam("ids", type_=sa.Text, expanding=True))

    is_embedded = sa.exists().where(embedded.c.entry_id == library.c.id, embedded.c.model != NO_MODEL)
    of_entries = sa.select(
        library,
        is_embedded.label("is_embedded"),
        sa.exists().where(corrections.c.entry_id == library.c.id).label("is_corrected"),
        standing(library.c.job_id).label("standing"),
    )
    is_pending = analyses.c.state == AnalysisState.PENDING.value
    of_analyses = sa.select(
        *analyses.c["entry_id", "source"],
        sa.cast(analyses.c.found, sa.Text),  # Pydantic parses it faster.
        *analyses.c["state", "job_id", "model", "analysed_at", "error"],
        *jobs.c["state", "reason", "error_message"],
    ).outerjoin(jobs, jobs.c.id == sa.case((is_pending, analyses.c.job_id)))
    return (
        of_entries.where(among_ids(library.c.id)),
        of_analyses.where(among_ids(analyses.c.entry_id)),
        sa.select(corrections).where(among_ids(corrections.c.entry_id)).order_by(corrections.c.number),
    )


def reindex(tx: Transaction, entry_id: str) -> Entry:
    [entry] = get_entries(tx, [entry_id])
    search_index.refresh(tx, entry)
    return entry


def correct(tx: Transaction, entry: Entry, correction: Correction) -> Entry:
    """Record a *correction* of a locked *entry*. Its words stay out of the trail, to be erasable."""
    number = len(entry.corrections) + 1
    if number > MAX_CORRECTIONS:
        raise Conflict(f"Clip {entry.id} already has {MAX_CORRECTIONS} corrections, which is the limit.")
    place = {"entry_id": entry.id, "number": number, "tenant": entry.tenant}
    tx.execute(sa.insert(corrections), correction.model_dump() | place)
    event = {"add": "tag.added", "reject": "tag.rejected", "restore": "tag.restored"}[correction.action]
    detail = {"entry": entry.id, "correction": number, "source": correction.source}
    append_event(tx, lock_job(tx, entry.job_id), event, actor=correction.actor, detail=detail)
    return reindex(tx, entry.id)


def remove_entry(tx: Transaction, job_id: str) -> None:
    """Delete a locked job's entry with its tags, and cancel its tag jobs, which hold none of its text."""
    for entry_id in tx.scalars(sa.select(library.c.id).where(library.c.job_id == job_id)).all():
        for tag_job in live_tag_jobs(tx, entry_id):
            intents.cancel(tx, lock_job(tx, tag_job), actor=SYSTEM_ACTOR, reason="clip_removed")
        tx.execute(sa.delete(library).where(library.c.id == entry_id))


def erase(tx: Transaction, job: Job) -> None:
    """A locked *job*'s name, which may be its prompt, also leaves the videos that borrowed it."""
    remove_entry(tx, job.id)
    for job_id, lender in borrowers(tx, job.id).items():
        lock_job(tx, job_id)
        rename = sa.update(library).filter_by(job_id=job_id).values(name=f"job:{lender}")
        for entry_id in tx.scalars(rename.returning(library.c.id)).all():
            reindex(tx, entry_id)


def live_tag_jobs(tx: Transaction, entry_id: str) -> list[str]:
    asked = sa.select(jobs.c.id, jobs.c.state).join(analyses, analyses.c.job_id == jobs.c.id)
    rows = tx.execute(asked.where(analyses.c.entry_id == entry_id))
    return sorted({row.id for row in rows if not State(row.state).is_terminal})


def _to_entry(
    values: dict[str, Any], analysed: dict[Analysis, Sequence[Any]], corrected: list[Correction]
) -> Entry:
    values |= {
        "texts_source": Source(values["texts_source"]),
        "labels": tuple(values["labels"]),
        "facts": ClipFacts(**values["facts"]),
        "checks": tuple(ClipCheck(**check) for check in values["checks"]),
    }
    return Entry(
        **values,
        analyses={source: _status(*one[1:]) for source, one in analysed.items()},
        findings={source: _FINDINGS.validate_json(one[0]) for source, one in analysed.items()},
        corrections=tuple(corrected),
    )


def _status(*columns: Any) -> AnalysisStatus:
    """A tag job can end with nobody left to note it, so a pending analysis follows its job's state."""
    state, job_id, model, analysed_at, error, job_state, reason, job_error = columns
    if state == AnalysisState.PENDING and (job_state is None or State(job_state).is_terminal):
        by_hand = job_state == State.CANCELLED and not (reason or "").endswith("_budget")
        state = AnalysisState.CANCELLED if by_hand else AnalysisState.FAILED
        error = error or job_error or reason
    return AnalysisStatus(state=state, job_id=job_id, model=model, analysed_at=analysed_at, error=error)


def stored_videos(tenant: str, *, added: bool) -> Things:
    """Those that were *added* to the library, or else those that jobs made, with their embeddings."""
    kept = objects.c.job_id == jobs.c.id
    name = sa.select(library.c.name).where(library.c.job_id == jobs.c.id).scalar_subquery()
    entry = sa.select(library.c.id).where(library.c.job_id == jobs.c.id).correlate(jobs).scalar_subquery()
    vectors = total(sa.func.length(embedded.c.vectors), embedded.c.entry_id == entry)
    query = sa.select(jobs.c.id, name, total(objects.c.bytes, kept) + vectors, jobs.c.created_at)
    is_kind = jobs.c.kind == TAG if added else jobs.c.kind != TAG
    return query.where(jobs.c.tenant == tenant, is_kind, sa.exists().where(kept))


def forget_tenant(tx: Transaction, tenant: str) -> None:
    tx.execute(sa.delete(library).where(library.c.tenant == tenant))


def index_copied_entries(source: Transaction, target: Transaction) -> None:
    for entry_ids in source.scalars(sa.select(library.c.id)).partitions(ROWS_AT_ONCE):
        for entry in searched_entries(source, entry_ids):
            search_index.add(target, entry)
