"""A cheap look at whether jobs have changed."""

from __future__ import annotations

from collections.abc import Collection

import sqlalchemy as sa

from cutline.core.store.database import Transaction
from cutline.core.store.tables.jobs import jobs

Version = tuple[int, str | None, float]


def job_versions(tx: Transaction, job_ids: Collection[str]) -> dict[str, Version]:
    """For each job that exists, a value that changes with its trail, stage or progress."""
    query = sa.select(jobs.c.id, jobs.c.event_count, jobs.c.stage, jobs.c.progress)
    rows = tx.execute(query.where(jobs.c.id.in_(job_ids)))
    return {row.id: (row.event_count, row.stage, row.progress) for row in rows}
