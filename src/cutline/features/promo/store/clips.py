"""Finding a stored video by its library id, or by its bytes."""

from __future__ import annotations

from collections.abc import Collection

import sqlalchemy as sa

from cutline.core.store.database import Transaction
from cutline.core.store.tables.jobs import jobs
from cutline.features.library.tables import library


def job_of_clip(tx: Transaction, tenant: str, clip_id: str) -> str | None:
    job_id: str | None = tx.scalar(sa.select(library.c.job_id).filter_by(tenant=tenant, id=clip_id))
    return job_id


def publishers(tx: Transaction, tenant: str, sha256s: Collection[str]) -> dict[str, tuple[str, str]]:
    """The id and the kind of the first job that published each of these files."""
    query = (
        sa.select(library.c.sha256, jobs.c.id, jobs.c.kind)
        .join_from(library, jobs, jobs.c.id == library.c.job_id)
        .where(library.c.tenant == tenant, library.c.sha256.in_(sha256s))
    )
    return {row.sha256: (row.id, row.kind) for row in tx.execute(query.order_by(jobs.c.id.desc()))}
