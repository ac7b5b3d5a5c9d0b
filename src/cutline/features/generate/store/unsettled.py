"""The one question that every job command asks about remote work, apart so that it loads nothing else."""

from __future__ import annotations

import sqlalchemy as sa

from cutline.core.store.database import Transaction
from cutline.features.generate.tables import remote_jobs


def any_unsettled(tx: Transaction) -> bool:
    """Whether the reconciler has any visit still to make."""
    return bool(tx.scalar(sa.select(sa.exists().where(remote_jobs.c.next_visit_at.is_not(None)))))
