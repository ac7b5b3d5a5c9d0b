"""A batch's listings, and which video is the current one of each."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, fields
from datetime import datetime
from typing import Any

import sqlalchemy as sa

from cutline.jobs.batches import Batch, BatchState, Item, ItemState
from cutline.jobs.kinds import Kind
from cutline.jobs.names import POLICY_ACTOR
from cutline.jobs.record import Purpose
from cutline.jobs.states import State
from cutline.store.database import Transaction
from cutline.store.tables.assets import job_sources
from cutline.store.tables.base import unindexed
from cutline.store.tables.batches import batch_items as items
from cutline.store.tables.batches import batches
from cutline.store.tables.jobs import jobs, objects

_COLUMNS = tuple(items.c[field.name] for field in fields(Item))
_TEXT = dict.fromkeys(("reference", "listing", "message", "etags", "listing_key", "fingerprint"))
_UPDATE = sa.update(items).where(
    items.c.batch_id == sa.bindparam("batch"), items.c.position == sa.bindparam("at")
)
_CURRENT = (
    sa.select(items.c.listing_key, items.c.fingerprint, items.c.job_id, items.c.etags, jobs.c.finished_at)
    .join(jobs, jobs.c.id == items.c.job_id)
    .where(
        items.c.listing_key.in_(sa.bindparam("keys", expanding=True)),
        unindexed(items.c.state) == ItemState.SUCCEEDED.value,
        items.c.superseded_by.is_(None),
        sa.exists().where(
            objects.c.job_id == items.c.job_id, unindexed(objects.c.purpose) == Purpose.VIDEO.value
        ),
    )
)


@dataclass(frozen=True, kw_only=True)
class CurrentVideo:
    """A listing's latest video, which is still stored. *etags* are those last seen of its pictures."""

    listing_key: str
    fingerprint: str
    job_id: str
    etags: Mapping[str, str] | None
    finished_at: datetime


@dataclass(frozen=True, kw_only=True)
class PastJob:
    """What a finished promo used, for estimates."""

    seconds: float
    source_bytes: int
    output_bytes: int
    pictures: int
    output: Mapping[str, Any]


def insert_items(tx: Transaction, batch: Batch, new: Sequence[Item]) -> None:
    tx.execute(
        sa.insert(items), [{"batch_id": batch.id, "tenant": batch.tenant, **vars(item)} for item in new]
    )


def read_items(
    tx: Transaction,
    batch_id: str,
    *,
    states: Collection[ItemState] | None = None,
    after: int = 0,
    limit: int | None = None,
) -> list[Item]:
    wanted = [items.c.position > after] + ([] if states is None else [items.c.state.in_(states)])
    return _items(tx, batch_id, limit, *wanted)


def items_at(tx: Transaction, batch_id: str, positions: Collection[int]) -> list[Item]:
    return _items(tx, batch_id, None, items.c.position.in_(positions))


def items_of_jobs(tx: Transaction, batch_id: str, job_ids: Collection[str]) -> list[Item]:
    rows = tx.execute(sa.select(items.c.batch_id, items.c.position).where(items.c.job_id.in_(job_ids)))
    return items_at(tx, batch_id, [row.position for row in rows if row.batch_id == batch_id])


def update_item(tx: Transaction, batch_id: str, position: int, **columns: Any) -> None:
    tx.execute(_UPDATE, {"batch": batch_id, "at": position, **columns})


def claim_checks(tx: Transaction, batch_id: str, *, until: datetime, limit: int) -> list[Item]:
    """Take items whose pictures nobody else is comparing."""
    free = sa.or_(items.c.checking_until.is_(None), items.c.checking_until <= tx.now)
    found = _items(tx, batch_id, limit, items.c.state == ItemState.CHECKING, free)
    taken = items.c.position.in_([item.position for item in found])
    tx.execute(sa.update(items).where(items.c.batch_id == batch_id, taken).values(checking_until=until))
    return found


def release_checks(tx: Transaction, batch_id: str) -> None:
    taken = (items.c.state == ItemState.CHECKING, items.c.checking_until.is_not(None))
    tx.execute(sa.update(items).where(items.c.batch_id == batch_id, *taken).values(checking_until=None))


def failures(tx: Transaction, batch_id: str, *, after: int, limit: int) -> list[Item]:
    """Items whose job failed or ran out of budget. A person's cancel, or a lapsed price, is no failure."""
    failed = sa.or_(jobs.c.state == State.FAILED, sa.and_(jobs.c.state == State.CANCELLED, _by_policy()))
    its_job_failed = sa.exists().where(jobs.c.id == items.c.job_id, jobs.c.erased_at.is_(None), failed)
    ended = items.c.state.in_([ItemState.FAILED, ItemState.CANCELLED])
    return _items(tx, batch_id, limit, items.c.position > after, ended, its_job_failed)


def _by_policy() -> sa.ColumnElement[bool]:
    # A job that ran out of attempts was never asked to cancel, so it names no actor.
    return sa.func.coalesce(jobs.c.cancel_actor, POLICY_ACTOR) == POLICY_ACTOR


def started_jobs(tx: Transaction, tenant: str) -> list[str]:
    """The jobs of all of a tenant's batches whose usage is not yet in any total."""
    started = (items.c.state == ItemState.STARTED, items.c.tenant == tenant)
    return list(tx.scalars(sa.select(items.c.job_id).where(*started)))


def current_videos(tx: Transaction, listing_keys: Collection[str]) -> dict[str, CurrentVideo]:
    rows = tx.execute(_CURRENT, {"keys": list(listing_keys)})
    return {row.listing_key: CurrentVideo(**row._mapping) for row in rows}


def remember_etags(tx: Transaction, job_id: str, etags: Mapping[str, str]) -> None:
    made_it = (
        items.c.job_id == job_id,
        items.c.listing.is_not(None),
        unindexed(items.c.state) == "succeeded",
    )
    tx.execute(sa.update(items).where(*made_it).values(etags=etags))


def is_replaced(tx: Transaction, batch_id: str, item: Item) -> bool:
    """Whether the latest word on this listing is a later batch's, and differs."""
    later = (
        sa.select(items.c.fingerprint)
        .join(batches, batches.c.id == items.c.batch_id)
        .where(items.c.listing_key == item.listing_key, batches.c.state != BatchState.CANCELLED)
        .where(unindexed(items.c.batch_id) > batch_id)
    )
    return tx.scalar(later.order_by(batches.c.created_at.desc()).limit(1)) not in (None, item.fingerprint)


def is_being_made(tx: Transaction, batch_id: str, item: Item) -> bool:
    """Whether another running batch has a job for this very listing."""
    twin = (
        sa.select(items.c.position)
        .join(batches, batches.c.id == items.c.batch_id)
        .where(items.c.listing_key == item.listing_key, items.c.fingerprint == item.fingerprint)
        .where(unindexed(items.c.state) == ItemState.STARTED.value, unindexed(items.c.batch_id) != batch_id)
        .where(unindexed(batches.c.state) == BatchState.RUNNING.value)
    )
    return tx.scalar(twin.limit(1)) is not None


def outdated_videos(tx: Transaction, listing_key: str) -> list[tuple[str, str]]:
    """Jobs that are not yet marked superseded, each with the job that the latest batch settled on."""
    query = sa.select(items.c.batch_id, items.c.job_id, items.c.state, items.c.superseded_by)
    rows = tx.execute(query.where(items.c.listing_key == listing_key)).all()
    videos = [row for row in rows if row.state in (ItemState.SUCCEEDED, ItemState.UNCHANGED)]
    latest = max(videos, key=lambda row: row.batch_id).job_id
    outdated = {row.job_id for row in videos if row.job_id != latest and row.superseded_by is None}
    return [(job_id, latest) for job_id in sorted(outdated)]


def mark_superseded(tx: Transaction, job_id: str, *, by: str) -> None:
    tx.execute(sa.update(items).where(items.c.job_id == job_id).values(superseded_by=by))


def successors(tx: Transaction, job_ids: Collection[str]) -> dict[str, str]:
    """For each of these jobs whose video is superseded, the job that superseded it."""
    query = sa.select(items.c.job_id, items.c.superseded_by).where(items.c.job_id.in_(job_ids))
    return {row.job_id: row.superseded_by for row in tx.execute(query) if row.superseded_by}


def erase_text_of_job(tx: Transaction, job_id: str) -> None:
    tx.execute(sa.update(items).where(items.c.job_id == job_id).values(_TEXT))


def erase_text(tx: Transaction, batch_id: str, *, after: int, limit: int) -> int:
    """Returns how many items there were in that range."""
    span = items.c.position.between(after + 1, after + limit)
    return tx.execute(sa.update(items).where(items.c.batch_id == batch_id, span).values(_TEXT)).rowcount


def past_jobs(tx: Transaction, tenant: str, limit: int) -> list[PastJob]:
    pictures = sa.select(sa.func.count()).where(job_sources.c.job_id == jobs.c.id).scalar_subquery()
    used = (
        jobs.c.seconds,
        jobs.c.source_bytes,
        jobs.c.output_bytes,
        jobs.c.output,
        pictures.label("pictures"),
    )
    made = (jobs.c.tenant == tenant, jobs.c.state == State.SUCCEEDED, jobs.c.kind == Kind.PROMO)
    rows = tx.execute(sa.select(*used).where(*made).order_by(jobs.c.id.desc()).limit(limit))
    return [PastJob(**row._mapping) for row in rows if row.pictures and row.output]


def _items(
    tx: Transaction, batch_id: str, limit: int | None, *conditions: sa.ColumnElement[Any]
) -> list[Item]:
    query = sa.select(*_COLUMNS).where(items.c.batch_id == batch_id, *conditions)
    rows = tx.execute(query.order_by(items.c.position).limit(limit))
    return [Item(**{**row._mapping, "state": ItemState(row.state)}) for row in rows]
