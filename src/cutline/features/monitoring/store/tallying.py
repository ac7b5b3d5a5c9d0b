"""Finding the finished jobs whose trails have not been counted to their end, and noting that they are."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import fields
from typing import Any

import sqlalchemy as sa

from cutline.core.store.database import Condition, Moment, Transaction
from cutline.core.store.tables.jobs import UNTALLIED, events, jobs
from cutline.features.generate.store.purchases import MAY_HAVE_BOUGHT
from cutline.features.generate.tables import remote_jobs
from cutline.features.monitoring.measuring.observing import FinishedJob, Mark

MAX_BACKLOG_COUNTED = 10_000

WITH_PURCHASE = jobs.outerjoin(remote_jobs, sa.and_(remote_jobs.c.job_id == jobs.c.id, MAY_HAVE_BOUGHT))


def job_column(name: str) -> sa.ColumnElement[Any]:
    """The job's own or, where it has none of that name, its purchase's."""
    return (jobs if name in jobs.c else remote_jobs).c[name]


_COLUMNS = [job_column(field.name) for field in fields(FinishedJob)]
# In the order of the partial index, so that neither planner walks through the jobs that are done.
_OLDEST = sa.select(jobs.c.id).where(UNTALLIED).order_by(jobs.c.finished_at, jobs.c.id)
_NOTE = sa.update(jobs).where(jobs.c.id == sa.bindparam("job"))


def untallied(tx: Transaction, limit: int) -> list[FinishedJob]:
    if not (job_ids := list(tx.scalars(_OLDEST.limit(limit)))):
        return []
    rows = tx.execute(sa.select(*_COLUMNS).select_from(WITH_PURCHASE).where(jobs.c.id.in_(job_ids)))
    return [FinishedJob(**row._asdict()) for row in rows]


def count_untallied(tx: Transaction) -> int:
    """Up to `MAX_BACKLOG_COUNTED`."""
    backlog = _OLDEST.limit(MAX_BACKLOG_COUNTED).subquery()
    return tx.execute(sa.select(sa.func.count()).select_from(backlog)).scalar_one()


def read_marks(tx: Transaction, job_ids: Collection[str], *, with_stages: bool) -> dict[str, list[Mark]]:
    query = sa.select(events.c.job_id, *(events.c[name] for name in Mark._fields))
    query = query.where(events.c.job_id.in_(job_ids)).order_by(events.c.job_id, events.c.seq)
    if not with_stages:
        query = query.where(events.c.type != "stage.finished")
    trails = defaultdict(list)
    for job_id, *mark in tx.execute(query).all():
        trails[job_id].append(Mark(*mark))
    return trails


def claim(tx: Transaction, found: Sequence[FinishedJob]) -> list[FinishedJob]:
    """Note jobs as counted, and return those that this transaction must therefore count.

    It leaves out any that another process counted first, and any that is locked: it never waits for a job,
    so it can be no part of a deadlock.
    """
    tx.serialize("tallies")
    query = sa.select(jobs.c.id, jobs.c.tallied_events).where(jobs.c.id.in_([job.id for job in found]))
    current = {tuple(row) for row in tx.execute(query.with_for_update(key_share=True, skip_locked=True))}
    claimed = [job for job in found if (job.id, job.tallied_events) in current]
    if claimed:
        tx.execute(_NOTE, [{"job": job.id, "tallied_events": job.event_count} for job in claimed])
    return claimed


def signs_of_work(soon: Moment) -> list[Condition]:
    return [sa.select(jobs.c.id).where(UNTALLIED).exists()]


def keeps_job(tx: Transaction) -> list[Condition]:
    """One that is not yet counted would be missing from usage for good."""
    return [jobs.c.tallied_events.is_(None)]
