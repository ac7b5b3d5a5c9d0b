"""The latest statement about each listing, and the jobs made for it. `batches/listings.py` has the rules."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, fields
from datetime import datetime
from functools import reduce
from itertools import takewhile
from typing import Any

import sqlalchemy as sa

from cutline.base.parts import in_parts
from cutline.core.jobs.record import Output, Purpose
from cutline.core.jobs.states import State
from cutline.core.store import visibility
from cutline.core.store.database import Condition, Transaction
from cutline.core.store.tables.base import unindexed
from cutline.core.store.tables.jobs import jobs, objects
from cutline.features.batches.listings import (
    Outdated,
    PresetStatement,
    Standing,
    Statement,
    Video,
)
from cutline.features.batches.records import Batch, BatchState, Item, ItemState
from cutline.features.batches.store import claims
from cutline.features.batches.tables import batch_items as items
from cutline.features.batches.tables import batches, listing_jobs, listings
from cutline.features.images.tables.assets import job_sources

KEYS_PER_READ = 500

_KEYS: sa.BindParameter[list[str]] = sa.bindparam("keys", expanding=True)
_WITH_JOBS = listing_jobs.join(jobs, jobs.c.id == listing_jobs.c.job_id)
_HAS_SUCCEEDED = unindexed(jobs.c.state) == State.SUCCEEDED.value
_MAY_BE_OUTDATED = (
    sa.select(jobs.c.id, *listing_jobs.c["listing_key", "superseded_by"], jobs.c.batch_id)
    .outerjoin(listing_jobs, listing_jobs.c.job_id == jobs.c.id)
    .where(jobs.c.id.in_(_KEYS), listing_jobs.c.job_id.is_not(None) | claims.may_end(jobs))
)
_STATEMENTS = (
    sa.select(listings, batches.c.state)
    .outerjoin(batches, batches.c.id == listings.c.batch_id)
    .where(listings.c.listing_key.in_(_KEYS))
)
_VIDEOS = (
    sa.select(
        *listing_jobs.c["listing_key", "job_id", "batch_id", "content_hash", "fingerprint", "etags"],
        *jobs.c["reference", "finished_at"],
        sa.select(sa.func.count()).where(job_sources.c.job_id == jobs.c.id).label("pictures"),
        sa.exists()
        .where(objects.c.job_id == jobs.c.id, unindexed(objects.c.purpose) == Purpose.VIDEO.value)
        .label("is_stored"),
    )
    .select_from(_WITH_JOBS)
    .where(listing_jobs.c.listing_key.in_(_KEYS), listing_jobs.c.superseded_by.is_(None), _HAS_SUCCEEDED)
)


@dataclass(frozen=True, kw_only=True)
class Fate:
    """What has become of a video. Both are None while it holds."""

    outdated: Outdated | None = None
    superseded_by: str | None = None


@dataclass(frozen=True, kw_only=True)
class Published:
    reference: str | None
    output: Output
    holds: bool


def standings(tx: Transaction, listing_keys: Collection[str | None]) -> Mapping[str | None, Standing]:
    """A listing of which nothing is known has an empty one."""
    found: defaultdict[str | None, Standing] = defaultdict(Standing)
    if not (keys := [key for key in listing_keys if key]):
        return found
    statements = {row.listing_key: _statement(row) for row in tx.execute(_STATEMENTS, {"keys": keys})}
    videos = defaultdict(list)
    for row in tx.execute(_VIDEOS, {"keys": keys}):
        values = row._asdict()
        videos[values.pop("listing_key")].append(Video(**values))
    found.update((key, Standing(statement=statements.get(key), videos=videos[key])) for key in keys)
    return found


def fates(tx: Transaction, job_ids: Collection[str]) -> Mapping[str, Fate]:
    """For jobs that have succeeded. It does not wait for their batches to catch up."""
    found: defaultdict[str, Fate] = defaultdict(Fate)
    rows = tx.execute(_MAY_BE_OUTDATED, {"keys": list(job_ids)}).all() if job_ids else []
    for job_id, claim in claims.claims(tx, [row.id for row in rows if not row.batch_id]).items():
        found[job_id] = Fate(outdated=claim.outdated)
    known = standings(tx, {row.listing_key for row in rows if not row.superseded_by})
    for job_id, key, successor in (row[:3] for row in rows if row.batch_id):
        outdated = Outdated.SUPERSEDED if successor else known[key].outdated(job_id, tx.now)
        if outdated is Outdated.SUPERSEDED and not successor and (best := known[key].best):
            successor = best.job_id
        found[job_id] = Fate(outdated=outdated, superseded_by=successor)
    return found


def is_outdated(job_id: sa.ColumnElement[str], now: datetime) -> Condition:
    """What `fates` says of a job that has succeeded, for a query to filter by."""
    return is_outdated_in_batch(job_id, now) | claims.has_ended(job_id, now)


def is_outdated_in_batch(job_id: sa.ColumnElement[str], now: datetime) -> Condition:
    """The same, but false outside batches."""
    ours, rival, said, its_job = listing_jobs.alias(), listing_jobs.alias(), listings.alias(), jobs.alias()

    def rank(video: sa.FromClause) -> sa.Tuple:
        kept = objects.alias()
        is_stored = sa.exists().where(
            kept.c.job_id == video.c.job_id, unindexed(kept.c.purpose) == Purpose.VIDEO.value
        )
        is_same = video.c.fingerprint == said.c.fingerprint
        return sa.tuple_(is_stored.correlate_except(kept), is_same, video.c.batch_id, video.c.job_id)

    has_a_better = sa.exists().where(
        rival.c.listing_key == ours.c.listing_key,
        rival.c.content_hash == ours.c.content_hash,
        rival.c.superseded_by.is_(None),
        its_job.c.id == rival.c.job_id,
        unindexed(its_job.c.state) == State.SUCCEEDED.value,
        rank(rival) > rank(ours),
    )
    holds = sa.exists().where(
        said.c.listing_key == ours.c.listing_key,
        said.c.content_hash == ours.c.content_hash,
        sa.func.coalesce(ours.c.superseded_by, said.c.hidden_by, said.c.repriced_by).is_(None),
        said.c.price_until.is_(None) | (said.c.price_until > now),
        ~has_a_better.correlate_except(rival, its_job),
    )
    return sa.exists().where(ours.c.job_id == job_id, ~holds.correlate_except(said)).correlate_except(ours)


def version_of(tx: Transaction, job_id: str) -> tuple[str | None, str | None]:
    """The listing key and content hash of a batch's job. An erased one has neither."""
    query = sa.select(*listing_jobs.c["listing_key", "content_hash"]).where(listing_jobs.c.job_id == job_id)
    key, content_hash = tx.execute(query).one_or_none() or (None, None)
    return key, content_hash


def forerunners(tx: Transaction, listing_key: str, video: Video) -> list[str]:
    """The listing's earlier videos, newest first, back to the last change of its words or price."""
    query = sa.select(*listing_jobs.c["job_id", "content_hash"]).select_from(_WITH_JOBS)
    query = query.where(listing_jobs.c.listing_key == listing_key, listing_jobs.c.job_id < video.job_id)
    rows = tx.execute(query.where(_HAS_SUCCEEDED).order_by(listing_jobs.c.job_id.desc())).all()
    return [row.job_id for row in takewhile(lambda row: row.content_hash == video.content_hash, rows)]


def published_of_sizes(tx: Transaction, tenant: str, sizes: Collection[int]) -> Iterator[Published]:
    """The videos of a tenant's batches that are of one of these lengths in bytes."""
    query = sa.select(*jobs.c["id", "reference", "output"]).select_from(_WITH_JOBS)
    for rows in tx.execute(query.where(jobs.c.tenant == tenant, _HAS_SUCCEEDED)).partitions(KEYS_PER_READ):
        wanted = [row for row in rows if row.output and row.output["bytes"] in sizes]
        job_ids = [row.id for row in wanted]
        known, words = fates(tx, job_ids), visibility.standings(tx, job_ids)
        for job_id, reference, output in wanted:
            holds = not known[job_id].outdated and words.get(job_id) not in visibility.TAKEN_BACK
            yield Published(reference=reference, output=Output(**output), holds=holds)


def last_listed(tx: Transaction, listing_keys: Collection[str]) -> dict[str, Mapping[str, Any]]:
    """What the latest statement said, as far as its batch is still kept."""
    its_item = sa.and_(items.c.batch_id == listings.c.batch_id, items.c.position == listings.c.position)
    query = sa.select(listings.c.listing_key, items.c.listing).join(items, its_item)
    rows = tx.execute(query.where(listings.c.listing_key.in_(listing_keys)))
    return {key: listing for key, listing in rows if listing}


def record_statements(tx: Transaction, batch: Batch, said: Sequence[Item]) -> None:
    """Two feeds may be stored at once, so a statement gives way only to that of a later batch."""
    rows = {
        item.listing_key: {
            "listing_key": item.listing_key,
            "tenant": batch.tenant,
            "batch_id": batch.id,
            "position": item.position,
            "said_at": batch.created_at,
            "content_hash": item.content_hash,
            "fingerprint": item.fingerprint,
            "price_until": item.price_until,
            "price_tag": item.price_tag,
            "hidden_by": batch.id if item.state is ItemState.SKIPPED else None,
            "repriced_by": None,
        }
        for item in said
        if item.listing_key
    }
    if rows:
        insert = tx.upsert(listings)
        held, new = (sa.tuple_(row.said_at, row.batch_id) for row in (listings.c, insert.excluded))
        later = {column.name: insert.excluded[column.name] for column in listings.c if not column.primary_key}
        upsert = insert.on_conflict_do_update(index_elements=["listing_key"], set_=later, where=held < new)
        tx.execute(upsert, list(rows.values()))


def overrule(tx: Transaction, groups: Sequence[Collection[str]]) -> set[str]:
    """Apply later statements to earlier ones, and return the keys changed. A group is one listing's."""
    group_of = {key: number for number, keys in enumerate(groups) if len(keys) > 1 for key in keys}
    said = defaultdict(list)
    columns = [listings.c[field.name] for field in fields(PresetStatement)]
    for keys in in_parts(group_of, KEYS_PER_READ):
        some = listings.c.listing_key.in_(keys)
        for said_at, *row in tx.execute(sa.select(listings.c.said_at, *columns).where(some)):
            statement = PresetStatement(
                **{column.name: value for column, value in zip(columns, row, strict=True)}
            )
            said[group_of[statement.listing_key]].append(((said_at, statement.batch_id), statement))
    changes = []
    for dated in said.values():
        statements = [statement for _, statement in sorted(dated, key=lambda pair: pair[0])]
        for place in reversed(range(len(statements))):
            if (statement := reduce(PresetStatement.after, statements[place:])) != statements[place]:
                statements[place] = statement
                changes.append(
                    {
                        "key": statement.listing_key,
                        "hidden_by": statement.hidden_by,
                        "repriced_by": statement.repriced_by,
                    }
                )
    if changes:
        tx.execute(sa.update(listings).where(listings.c.listing_key == sa.bindparam("key")), changes)
    return {str(change["key"]) for change in changes}


def presets_used(tx: Transaction, tenant: str) -> set[str]:
    spec = batches.c.spec
    names = sa.func.coalesce(spec["preset_names"].as_string(), spec["preset"]["name"].as_string())
    found = tx.scalars(sa.select(names).where(batches.c.tenant == tenant).distinct())
    return set(" ".join(filter(None, found)).split())


def listed_now(tx: Transaction, tenant: str) -> Iterator[tuple[str, str]]:
    """The key and reference of each listing that is not withdrawn, the latest statement first."""
    reference = sa.select(items.c.reference).where(items.c.listing_key == listings.c.listing_key).limit(1)
    is_listed = (
        listings.c.tenant == tenant,
        listings.c.content_hash.is_not(None),
        listings.c.hidden_by.is_(None),
    )
    query = sa.select(listings.c.listing_key, reference.scalar_subquery()).where(*is_listed)
    rows = tx.execute(query.order_by(listings.c.said_at.desc(), listings.c.position))
    return ((key, reference) for key, reference in rows if reference)


def record_job(tx: Transaction, batch: Batch, item: Item, job_id: str) -> None:
    version = {
        "listing_key": item.listing_key,
        "content_hash": item.content_hash,
        "fingerprint": item.fingerprint,
    }
    place = {"tenant": batch.tenant, "batch_id": batch.id, "position": item.position}
    tx.execute(sa.insert(listing_jobs), {"job_id": job_id, **place, **version})


def position_of(tx: Transaction, job_id: str) -> int | None:
    """Where in its batch the job's listing is."""
    position: int | None = tx.scalar(
        sa.select(listing_jobs.c.position).where(listing_jobs.c.job_id == job_id)
    )
    return position


def live_jobs(tx: Transaction, listing_keys: Collection[str | None]) -> list[tuple[str, str, str]]:
    """Job id, listing key and content hash, in the order in which jobs are locked."""
    query = sa.select(*listing_jobs.c["job_id", "listing_key", "content_hash"]).select_from(_WITH_JOBS)
    is_live = unindexed(jobs.c.state).in_([State.QUEUED.value, State.RUNNING.value])
    query = query.where(listing_jobs.c.listing_key.in_(list(filter(None, listing_keys))), is_live)
    return sorted((job_id, key, content_hash) for job_id, key, content_hash in tx.execute(query))


def mark_superseded(tx: Transaction, job_id: str, *, by: str) -> None:
    tx.execute(sa.update(listing_jobs).where(listing_jobs.c.job_id == job_id).values(superseded_by=by))


def remember_etags(tx: Transaction, job_id: str, etags: Mapping[str, str]) -> None:
    not_erased = (listing_jobs.c.job_id == job_id, listing_jobs.c.listing_key.is_not(None))
    tx.execute(sa.update(listing_jobs).where(*not_erased).values(etags=etags))


def erase_statements(tx: Transaction, *of_items: sa.ColumnElement[bool]) -> None:
    """Call it before these items lose their text. No earlier statement returns, so no video is current."""
    query = sa.select(items.c.listing_key).where(*of_items)
    is_theirs = sa.tuple_(listings.c.listing_key, listings.c.batch_id).in_(
        query.add_columns(items.c.batch_id)
    )
    outlived_its_batch = ~sa.exists().where(batches.c.id == listings.c.batch_id)
    tx.execute(sa.delete(listings).where(listings.c.listing_key.in_(query), is_theirs | outlived_its_batch))


def erase_job(tx: Transaction, job_id: str) -> None:
    hashes = dict.fromkeys(("listing_key", "content_hash", "fingerprint", "etags"))
    tx.execute(sa.update(listing_jobs).where(listing_jobs.c.job_id == job_id).values(hashes))


def forget_statements(tx: Transaction, batch_ids: Collection[str]) -> None:
    """Before these batches are deleted. A statement stays as long as any other batch names its listing."""
    named = sa.select(items.c.listing_key).where(items.c.batch_id.in_(batch_ids))
    others = items.alias()
    is_needed = sa.exists().where(
        others.c.listing_key == listings.c.listing_key, others.c.batch_id.not_in(batch_ids)
    )
    tx.execute(sa.delete(listings).where(listings.c.listing_key.in_(named), ~is_needed))


def _statement(row: sa.Row[Any]) -> Statement:
    return Statement(
        overruled=Outdated.WITHDRAWN if row.hidden_by else Outdated.CHANGED if row.repriced_by else None,
        batch_id=row.hidden_by or row.repriced_by or row.batch_id,
        content_hash=row.content_hash,
        fingerprint=row.fingerprint,
        price_until=row.price_until,
        batch_is_cancelled=row.state == BatchState.CANCELLED,
    )
