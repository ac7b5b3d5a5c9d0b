"""Finding and creating batches, and reading their history."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import fields
from datetime import datetime
from typing import Any

import sqlalchemy as sa

from cutline.base.errors import Conflict, NotFound
from cutline.base.text import digest
from cutline.core.jobs.budget import Budget
from cutline.core.jobs.record import Dispatch, Job
from cutline.core.jobs.states import State
from cutline.core.kinds import listed_kinds
from cutline.core.store.database import Condition, Moment, Transaction
from cutline.core.store.jobs import to_job
from cutline.core.store.tables.base import newest_first, unindexed
from cutline.core.store.tables.jobs import jobs, objects
from cutline.features.batches.records import Batch, BatchEvent, BatchState, Ceiling, ItemState, Spent
from cutline.features.batches.store import listings
from cutline.features.batches.tables import (
    SINGLE,
    batch_days,
    batch_events,
    batch_items,
    batches,
    listing_jobs,
    stored_feeds,
)
from cutline.features.quotas.store.things import Things

_FIELDS = tuple(field.name for field in fields(Batch))
_ACTIVE = (BatchState.READING, BatchState.RUNNING)


def to_batch(row: sa.Row[Any]) -> Batch:
    values = {name: row._mapping[name] for name in _FIELDS}
    values.update(
        state=BatchState(row.state),
        dispatch=Dispatch(row.dispatch),
        budget=Budget(**row.budget),
        ceiling=Ceiling(**row.ceiling),
        spent=Spent(**row.spent),
    )
    return Batch(**values)


def get_batch(tx: Transaction, batch_id: str, *, tenant: str | None = None) -> Batch:
    """The batch with this id; with *tenant*, another tenant's batch does not exist."""
    row = tx.execute(sa.select(batches).where(batches.c.id == batch_id)).one_or_none()
    if row is None or tenant not in (None, row.tenant):
        raise NotFound(f"There is no batch {batch_id}.")
    return to_batch(row)


def list_batches(tx: Transaction, tenant: str | None, *, before: str | None, limit: int) -> list[Batch]:
    query = newest_first(batches, tenant, before, limit)
    return [to_batch(row) for row in tx.execute(query)]


def latest_of_catalogues(tx: Transaction, tenant: str, limit: int) -> list[Batch]:
    name = batches.c.spec["catalogue"].as_string().label("name")
    named = sa.select(batches.c.id, name).where(batches.c.tenant == tenant).subquery()
    latest = sa.select(sa.func.max(named.c.id)).where(named.c.name.is_not(None)).group_by(named.c.name)
    query = sa.select(batches).where(batches.c.id.in_(latest)).order_by(batches.c.id.desc())
    return [to_batch(row) for row in tx.execute(query.limit(limit))]


def find_by_key(tx: Transaction, tenant: str, key: str, request_hash: str) -> Batch | None:
    """The batch that an idempotency *key* already made.

    Raises:
        Conflict: The key was used for another feed or other options.
    """
    query = sa.select(batches).where(batches.c.tenant == tenant, batches.c.key_hash == digest(key))
    row = tx.execute(query).one_or_none()
    if row is not None and row.request_hash != request_hash:
        raise Conflict(
            f"This idempotency key made batch {row.id} from another feed or other options. "
            "Repeat that request exactly, or use a new key.",
            code="idempotency_conflict",
        )
    return to_batch(row) if row else None


def insert_batch(tx: Transaction, batch: Batch, *, key: str | None) -> None:
    values = {name: getattr(batch, name) for name in _FIELDS}
    values |= {name: values[name].model_dump() for name in ("budget", "ceiling", "spent")}
    tx.execute(sa.insert(batches), values | {"key_hash": key and digest(key)})
    add_event(tx, batch, "batch.created", actor=batch.created_by)


def count_active(tx: Transaction, tenant: str) -> int:
    active = (batches.c.tenant == tenant, batches.c.state.in_(_ACTIVE))
    return tx.execute(sa.select(sa.func.count()).where(*active)).scalar_one()


def add_event(
    tx: Transaction, batch: Batch, event_type: str, *, actor: str, reason: str | None = None
) -> None:
    count = tx.execute(sa.select(sa.func.count()).where(batch_events.c.batch_id == batch.id)).scalar_one()
    event = {"at": tx.now, "type": event_type, "actor": actor, "reason": reason}
    tx.execute(
        sa.insert(batch_events), {"batch_id": batch.id, "seq": count + 1, "tenant": batch.tenant, **event}
    )


def read_events(tx: Transaction, batch_id: str, *, last: int) -> list[BatchEvent]:
    query = sa.select(batch_events).where(batch_events.c.batch_id == batch_id)
    rows = tx.execute(query.order_by(batch_events.c.seq.desc()).limit(last))
    return [BatchEvent(**row._mapping) for row in rows][::-1]


def running_for_workers(tx: Transaction) -> list[Batch]:
    running = (batches.c.state == BatchState.RUNNING, batches.c.dispatch == Dispatch.QUEUE)
    return [to_batch(row) for row in tx.execute(sa.select(batches).where(*running).order_by(batches.c.id))]


def needing_attention(tx: Transaction) -> set[str]:
    """Batches that their process has left, and those with a job whose ending is not yet counted."""
    left = sa.select(batches.c.id).where(batches.c.state.in_(_ACTIVE), batches.c.attended_until <= tx.now)
    job_is_live = sa.exists().where(jobs.c.id == batch_items.c.job_id, jobs.c.finished_at.is_(None))
    behind = sa.select(batch_items.c.batch_id).where(batch_items.c.state == ItemState.STARTED, ~job_is_live)
    return {*tx.scalars(left), *tx.scalars(behind)}


def latest_verdicts(tx: Transaction, batch_id: str, limit: int) -> list[Job]:
    """The newest jobs since the batch was last set running that have ended, or have met an error.

    A listing that has failed in an earlier batch too is left out, or a few broken ones would stop every run.
    """
    runs = (batch_events.c.batch_id == batch_id, batch_events.c.type == f"batch.{BatchState.RUNNING}")
    since = sa.select(sa.func.max(batch_events.c.at)).where(*runs).scalar_subquery()
    ours, earlier, its_job = listing_jobs.alias(), listing_jobs.alias(), jobs.alias()
    failed_before = sa.exists().where(
        ours.c.job_id == jobs.c.id,
        earlier.c.listing_key == ours.c.listing_key,
        earlier.c.fingerprint == ours.c.fingerprint,
        unindexed(earlier.c.batch_id) != batch_id,
        its_job.c.id == earlier.c.job_id,
        sa.func.coalesce(*its_job.c["error_code", "reason"])
        == sa.func.coalesce(*jobs.c["error_code", "reason"]),
    )
    has_verdict = unindexed(jobs.c.state).in_([State.SUCCEEDED.value, State.CANCELLED.value])
    query = sa.select(jobs).where(
        jobs.c.batch_id == batch_id,
        jobs.c.created_at >= since,
        has_verdict | jobs.c.error_code.is_not(None),
        ~failed_before,
    )
    return [to_job(row) for row in tx.execute(query.order_by(jobs.c.id.desc()).limit(limit))]


def spent_today(tx: Transaction, tenant: str) -> Spent:
    """What its batches have counted, and what its other jobs have used: the live ones, and those of today."""
    today = (batch_days.c.tenant == tenant, batch_days.c.day == tx.now.date())
    row = tx.execute(sa.select(batch_days.c.seconds, batch_days.c.bytes).where(*today)).one_or_none()
    spent = Spent(**row._mapping) if row else Spent()
    # Summed here, since a job's ending must not wait for a row that batches lock.
    sums = sa.select(sa.func.sum(jobs.c.seconds), sa.func.sum(jobs.c.source_bytes + jobs.c.output_bytes))
    singles = sums.where(SINGLE, jobs.c.tenant == tenant, jobs.c.kind.in_(listed_kinds()))
    for when in (jobs.c.finished_at.is_(None), jobs.c.finished_at >= tx.start_of_day):
        seconds, size = tx.execute(singles.where(when)).one()
        spent += Spent(seconds=seconds or 0, bytes=size or 0)
    return spent


def add_to_today(tx: Transaction, tenant: str, spent: Spent) -> None:
    insert = tx.upsert(batch_days).values(tenant=tenant, day=tx.now.date(), **spent.model_dump())
    sums = {"seconds": batch_days.c.seconds + spent.seconds, "bytes": batch_days.c.bytes + spent.bytes}
    tx.execute(insert.on_conflict_do_update(index_elements=["tenant", "day"], set_=sums))


def not_yet_erased(tx: Transaction, tenant: str) -> list[str]:
    return list(
        tx.scalars(sa.select(batches.c.id).where(batches.c.tenant == tenant, batches.c.erased_at.is_(None)))
    )


def old_batches(tx: Transaction, before: datetime, limit: int) -> list[str]:
    """A batch stays as long as any of its jobs does, since it says which listing each video is of."""
    has_jobs = sa.exists().where(jobs.c.batch_id == batches.c.id)
    return list(
        tx.scalars(sa.select(batches.c.id).where(batches.c.finished_at <= before, ~has_jobs).limit(limit))
    )


def forget_batches(tx: Transaction, batch_ids: Collection[str]) -> None:
    listings.forget_statements(tx, batch_ids)
    tx.execute(sa.delete(batches).where(batches.c.id.in_(batch_ids)))


def batch_has_videos(tx: Transaction, batch_id: str) -> bool:
    query = sa.select(objects.c.key).join(jobs, jobs.c.id == objects.c.job_id)
    return tx.scalar(query.where(jobs.c.batch_id == batch_id).limit(1)) is not None


def record_feed(tx: Transaction, tenant: str, batch_id: str, size: int) -> None:
    tx.execute(sa.insert(stored_feeds), {"tenant": tenant, "batch_id": batch_id, "bytes": size})


def signs_of_work(soon: Moment) -> list[Condition]:
    return [sa.exists().where(batches.c.state.in_(_ACTIVE))]


def unfinished_since(moment: datetime) -> list[Condition]:
    return [sa.exists().where(batches.c.created_at < moment, batches.c.finished_at.is_(None))]


def unfinished_naming(tx: Transaction, tenant: str, text: str, limit: int) -> list[str]:
    names_it = sa.cast(batches.c.spec, sa.Text).contains(text, autoescape=True)
    query = sa.select(batches.c.id).where(
        batches.c.tenant == tenant, batches.c.finished_at.is_(None), names_it
    )
    return sorted(tx.scalars(query.limit(limit)))


def stored_listings(tenant: str) -> Things:
    feeds, name = stored_feeds.c, batches.c.feed["name"].as_string()
    query = sa.select(feeds.batch_id, name, feeds.bytes, batches.c.created_at)
    return query.where(feeds.tenant == tenant, batches.c.id == feeds.batch_id)
