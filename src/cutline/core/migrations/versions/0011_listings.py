"""The latest word about each listing, and every job that was made for one."""

import hashlib
import json
from collections import Counter
from datetime import datetime
from typing import Any

import sqlalchemy as sa
from alembic import op

from cutline.store.tables.base import Json, UtcTime

revision = "0011"
down_revision = "0010"

ROWS_AT_ONCE = 1000

batches = sa.table(
    "batches",
    sa.column("id"),
    sa.column("created_at", UtcTime),
    sa.column("counts", Json),
    sa.column("spec", Json),
)
jobs = sa.table("jobs", *map(sa.column, ("id", "batch_id", "reference", "state", "cancel_actor")))
items = sa.table(
    "batch_items",
    *map(sa.column, ("batch_id", "position", "tenant", "state", "reference", "job_id", "superseded_by")),
    *map(sa.column, ("listing_key", "fingerprint")),
    sa.column("etags", Json),
    sa.column("listing", Json),
)


def upgrade() -> None:
    listings = op.create_table(
        "listings",
        sa.Column("listing_key", sa.Text, primary_key=True),
        sa.Column("tenant", sa.Text, nullable=False),
        sa.Column("batch_id", sa.Text, nullable=False),
        sa.Column("position", sa.Integer, nullable=False),
        sa.Column("said_at", UtcTime, nullable=False),
        sa.Column("content_hash", sa.Text),
        sa.Column("fingerprint", sa.Text),
        sa.Column("price_until", UtcTime),
        sa.Index("listings_by_tenant", "tenant"),
    )
    listing_jobs = op.create_table(
        "listing_jobs",
        sa.Column("job_id", sa.Text, primary_key=True),
        sa.Column("tenant", sa.Text, nullable=False),
        sa.Column("batch_id", sa.Text, sa.ForeignKey("batches.id", ondelete="CASCADE"), nullable=False),
        sa.Column("position", sa.Integer, nullable=False),
        sa.Column("listing_key", sa.Text),
        sa.Column("content_hash", sa.Text),
        sa.Column("fingerprint", sa.Text),
        sa.Column("superseded_by", sa.Text),
        sa.Column("etags", Json),
        sa.Index("listing_jobs_by_listing", "listing_key"),
        sa.Index("listing_jobs_by_batch", "batch_id", "position"),
    )
    connection = op.get_bind()
    newest_first = sa.select(batches).order_by(batches.c.created_at.desc(), batches.c.id.desc())
    for batch in connection.execute(newest_first).all():
        _name_refused_listings(connection, batch)
        tries: dict[str, list[str]] = {}
        for job in connection.execute(sa.select(jobs).where(jobs.c.batch_id == batch.id)):
            tries.setdefault(job.reference, []).append(job.id)
        its_items = sa.select(items).where(items.c.batch_id == batch.id).order_by(items.c.position)
        after = 0
        while rows := connection.execute(its_items.where(items.c.position > after).limit(ROWS_AT_ONCE)).all():
            after = rows[-1].position
            keys = listings.c.listing_key.in_([row.listing_key for row in rows if row.listing_key])
            known = {None, *connection.scalars(sa.select(listings.c.listing_key).where(keys))}
            words = {row.listing_key: _word(row, batch) for row in rows if row.listing_key not in known}
            op.bulk_insert(listings, list(words.values()))
            op.bulk_insert(listing_jobs, [job for row in rows for job in _jobs(row, tries)])
        _count_breaches_as_failures(connection, batch)
    op.drop_column("batch_items", "superseded_by")
    op.drop_column("batch_items", "etags")


def _digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:32]


def _name_refused_listings(connection: sa.Connection, batch: Any) -> None:
    """Hidden and invalid rows had no key. No catalogue was stored, so only the default can be told."""
    if batch.spec is None:
        return
    look = (batch.spec["preset"]["name"], batch.spec["promo"]["locale"])
    named = (items.c.batch_id == batch.id, items.c.reference.is_not(None))
    rows = connection.execute(
        sa.select(*items.c["position", "tenant", "reference", "listing_key"]).where(*named)
    ).all()
    keys = {row.position: _digest([row.tenant, "default", *look, row.reference]) for row in rows}
    listed = {row.listing_key for row in rows if row.listing_key}
    refused = [{"at": position, "listing_key": key} for position, key in keys.items() if key not in listed]
    if refused and listed <= set(keys.values()):
        at = items.c.position == sa.bindparam("at")
        connection.execute(sa.update(items).where(items.c.batch_id == batch.id, at), refused)


def _version(item: Any) -> dict[str, Any]:
    return {
        **{name: getattr(item, name) for name in ("tenant", "batch_id", "position", "listing_key")},
        "content_hash": item.fingerprint and _digest(item.listing["promo"]),
        "fingerprint": item.fingerprint,
    }


def _word(item: Any, batch: Any) -> dict[str, Any]:
    until = item.listing.get("price_until")
    return _version(item) | {
        "said_at": batch.created_at,
        "price_until": until and datetime.fromisoformat(until),
    }


def _jobs(item: Any, tries: dict[str, list[str]]) -> list[dict[str, Any]]:
    """Its own job, and the earlier tries, which only their reference ties to it."""
    job_ids = set(tries.pop(item.reference, ()) if item.fingerprint else ())
    if item.job_id and item.state != "unchanged":
        job_ids.add(item.job_id)
    latest = {"superseded_by": item.superseded_by, "etags": item.etags}
    return [
        _version(item) | {"job_id": job_id} | (latest if job_id == item.job_id else dict.fromkeys(latest))
        for job_id in job_ids
    ]


def _count_breaches_as_failures(connection: sa.Connection, batch: Any) -> None:
    by_policy = sa.exists().where(
        jobs.c.id == items.c.job_id,
        jobs.c.state == "cancelled",
        sa.func.coalesce(jobs.c.cancel_actor, "policy") == "policy",
    )
    breached = sa.update(items).where(items.c.batch_id == batch.id, items.c.state == "cancelled", by_policy)
    if moved := connection.execute(breached.values(state="failed")).rowcount:
        counts = Counter(batch.counts) + Counter(failed=moved) - Counter(cancelled=moved)
        connection.execute(sa.update(batches).where(batches.c.id == batch.id).values(counts=counts))
