"""Finding jobs, and turning their rows into records."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import fields
from datetime import datetime
from typing import Any

import sqlalchemy as sa
from pydantic import BaseModel

from cutline.base.errors import NotFound
from cutline.base.warning import ResultWarning
from cutline.core.jobs.budget import Budget, Usage
from cutline.core.jobs.options import ADDED_OPTIONS
from cutline.core.jobs.record import Dispatch, Job, JobError, Output, Priority, Progress
from cutline.core.jobs.states import LEASED_STATES, State
from cutline.core.kinds import KindName, internal_kinds, kinds
from cutline.core.store.database import Transaction
from cutline.core.store.tables.base import unindexed
from cutline.core.store.tables.jobs import jobs

_BY_ID = sa.select(jobs).where(jobs.c.id == sa.bindparam("job"))
_CANCEL_REQUESTS = sa.select(jobs.c.execution_id).where(jobs.c.state == State.CANCEL_REQUESTED)
_QUEUED = jobs.c.state == State.QUEUED

_PLAIN_FIELDS = tuple(field.name for field in fields(Job) if field.name in jobs.c)

_STRAYS = ("", " ", "  ", "   ", "\t", "\n", "\r", "\r\n", "\N{NO-BREAK SPACE}")

Version = tuple[int, str | None, float]


class JobFilter(BaseModel, frozen=True):
    """Each field that is set narrows the list. Internal jobs are left out unless *kind* names them."""

    state: State | None = None
    kind: KindName | None = None
    reference: str | None = None
    batch_id: str | None = None
    retry_of: str | None = None


def get_job(tx: Transaction, job_id: str, *, tenant: str | None = None) -> Job:
    """The job with this id; with *tenant*, another tenant's job does not exist."""
    row = tx.execute(_BY_ID, {"job": job_id}).one_or_none()
    if row is None or tenant not in (None, row.tenant):
        raise NotFound(f"There is no job {job_id}.")
    return to_job(row)


def get_jobs(tx: Transaction, job_ids: Collection[str]) -> dict[str, Job]:
    return {row.id: to_job(row) for row in tx.execute(sa.select(jobs).where(jobs.c.id.in_(job_ids)))}


def list_jobs(
    tx: Transaction, tenant: str | None, wanted: JobFilter, *, before: str | None, limit: int
) -> list[Job]:
    """Jobs whose ids sort below *before*, newest first."""
    equal = {
        jobs.c.tenant: tenant,
        jobs.c.state: wanted.state,
        jobs.c.kind: wanted.kind,
        jobs.c.batch_id: wanted.batch_id,
        jobs.c.retry_of: wanted.retry_of,
    }
    # SQLite knows nothing of how rare a value is. An expression keeps it off the broader filters' indexes.
    lead = None if tx.is_postgresql else _narrowest(wanted)
    query = sa.select(jobs).where(
        *(
            (column if lead is None or column is lead else unindexed(column)) == value
            for column, value in equal.items()
            if value is not None
        )
    )
    if wanted.reference is not None:
        column = jobs.c.reference if lead is None or lead is jobs.c.reference else unindexed(jobs.c.reference)
        query = query.where(column.in_(_spellings(wanted.reference)))
    if wanted.kind is None:
        query = query.where(jobs.c.kind.not_in(internal_kinds()))
    if before is not None:
        query = query.where(jobs.c.id < before)
    return [to_job(row) for row in tx.execute(query.order_by(jobs.c.id.desc()).limit(limit))]


def executions_asked_to_cancel(tx: Transaction) -> set[str]:
    return set(tx.scalars(_CANCEL_REQUESTS))


def expired_leases(tx: Transaction, limit: int) -> list[tuple[str, str]]:
    """Job and execution ids."""
    expired = (jobs.c.state.in_(LEASED_STATES), jobs.c.lease_expires_at <= tx.now)
    rows = tx.execute(sa.select(jobs.c.id, jobs.c.execution_id).where(*expired).limit(limit))
    return [(row.id, row.execution_id) for row in rows]


def overdue_in_queue(tx: Transaction, limit: int) -> list[str]:
    limits = (jobs.c.expires_at, jobs.c.deadline_at)
    return [job_id for column in limits for job_id in _ids(tx, limit, _QUEUED, column <= tx.now)]


def abandoned_in_foreground(tx: Transaction, before: datetime, limit: int) -> list[str]:
    return _ids(tx, limit, _QUEUED, jobs.c.dispatch == Dispatch.FOREGROUND, jobs.c.ready_at < before)


def pending_offer(tx: Transaction, limit: int) -> list[str]:
    return _ids(tx, limit, _QUEUED, jobs.c.dispatch == Dispatch.PENDING)


def ready_for_a_worker(tx: Transaction, kind: str, priority: Priority) -> set[str]:
    offered = (_QUEUED, jobs.c.dispatch == Dispatch.QUEUE, jobs.c.priority == priority)
    due = (unindexed(jobs.c.kind) == kind, jobs.c.ready_at <= tx.now)
    return set(tx.scalars(sa.select(jobs.c.id).where(*offered, *due)))


def _spellings(reference: str) -> set[str]:
    """References are stored as given, often with unseen space. Naming each spelling lets the index serve."""
    return {reference, *(f"{left}{reference.strip()}{right}" for left in _STRAYS for right in _STRAYS)}


def _narrowest(wanted: JobFilter) -> sa.ColumnElement[Any] | None:
    """The column whose filter is likely to match fewer jobs than a tenant or a state does."""
    if wanted.retry_of is not None:
        return jobs.c.retry_of
    if wanted.reference is not None:
        return jobs.c.reference
    if wanted.batch_id is not None:
        return jobs.c.batch_id
    return jobs.c.kind if wanted.kind and kinds()[wanted.kind].is_rare else None


def _ids(tx: Transaction, limit: int, *conditions: sa.ColumnElement[Any]) -> list[str]:
    return list(tx.scalars(sa.select(jobs.c.id).where(*conditions).limit(limit)))


def to_job(row: sa.Row[Any]) -> Job:
    columns = row._mapping
    values = {name: columns[name] for name in _PLAIN_FIELDS}
    values.update(
        state=State(row.state),
        priority=Priority(row.priority),
        dispatch=Dispatch(row.dispatch),
        budget=Budget(**{name: columns[name] for name in Budget.model_fields}),
        usage=Usage(**{name: columns[name] for name in Usage.model_fields}),
        error=JobError(code=row.error_code, message=row.error_message or "") if row.error_code else None,
        warnings=tuple(ResultWarning(**warning) for warning in row.warnings or ()),
        output=Output(**row.output) if row.output else None,
        options={name: columns[name] for name in ADDED_OPTIONS},
    )
    return Job(**values)


def progress_columns(progress: Progress) -> dict[str, Any]:
    return {
        **progress.usage.model_dump(),
        "stage": progress.stage,
        "progress": progress.share,
        "content_class": progress.content_class,
        "policy_version": progress.policy_version,
    }


def job_versions(tx: Transaction, job_ids: Collection[str]) -> dict[str, Version]:
    """For each job that exists, a value that changes with its trail, stage or progress."""
    query = sa.select(jobs.c.id, jobs.c.event_count, jobs.c.stage, jobs.c.progress)
    rows = tx.execute(query.where(jobs.c.id.in_(job_ids)))
    return {row.id: (row.event_count, row.stage, row.progress) for row in rows}
