"""What has since become of a batch's videos."""

from __future__ import annotations

from collections.abc import Collection

import sqlalchemy as sa

from cutline.core.jobs.record import Purpose
from cutline.core.store import visibility
from cutline.core.store.database import Transaction
from cutline.core.store.tables.base import unindexed
from cutline.core.store.tables.jobs import objects
from cutline.features.batches.records import Batch, ItemState
from cutline.features.batches.store.listings import is_outdated_in_batch
from cutline.features.batches.tables import batch_items as items

_WITH_VIDEO = (ItemState.SUCCEEDED, ItemState.UNCHANGED)
_IS_VIDEO = unindexed(objects.c.purpose) == Purpose.VIDEO.value


def still_stored(tx: Transaction, job_ids: Collection[str]) -> set[str]:
    return set(tx.scalars(sa.select(objects.c.job_id).where(objects.c.job_id.in_(job_ids), _IS_VIDEO)))


def first_video(tx: Transaction, batch: Batch) -> str | None:
    """Its job's id."""
    if batch.erased_at or not (state := next(filter(batch.counts.get, _WITH_VIDEO), None)):
        return None
    query = sa.select(items.c.job_id).where(items.c.state == state, items.c.batch_id == batch.id)
    job_id: str | None = tx.scalar(query.order_by(items.c.position).limit(1))
    return job_id


def count_standings(tx: Transaction, batch_id: str) -> dict[str, int]:
    """Each video counts once, for the first of these that holds."""
    review = visibility.standing(items.c.job_id)
    standing = sa.case(
        (~sa.exists().where(objects.c.job_id == items.c.job_id, _IS_VIDEO), "removed"),
        (is_outdated_in_batch(items.c.job_id, tx.now), "outdated"),
        (review.in_(["pending", *visibility.TAKEN_BACK]), review),
        else_="current",
    )
    made = (items.c.batch_id == batch_id, items.c.state.in_(_WITH_VIDEO))
    each = sa.select(standing.label("standing")).where(*made).subquery()
    rows = tx.execute(sa.select(each.c.standing, sa.func.count()).group_by(each.c.standing))
    return {name: count for name, count in rows}  # noqa: C416 (A result is no mapping.)
