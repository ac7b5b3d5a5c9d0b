"""Listing what a tenant stores, and forgetting videos and cached pictures."""

from __future__ import annotations

from typing import Any

import sqlalchemy as sa

from cutline.core.jobs.kinds import Kind
from cutline.core.jobs.record import KeptObject, Purpose
from cutline.core.store.database import Transaction
from cutline.core.store.tables.jobs import jobs, objects
from cutline.core.store.trail import append_event, lock_job
from cutline.features.batches.tables import batches
from cutline.features.images.store.images import IS_VISIBLE
from cutline.features.images.tables.assets import assets
from cutline.features.images.tables.images import image_variants, images
from cutline.features.library.store.entries import remove_entry
from cutline.features.library.tables import library
from cutline.features.quotas.records import StoredKind, StoredThing
from cutline.features.quotas.tables import brand_files, stored_feeds


def list_things(
    tx: Transaction, tenant: str, kind: StoredKind, *, before: str | None, limit: int
) -> list[StoredThing]:
    """By falling id, which is newest first except where the id is a hash."""
    query = _things(tenant, kind)
    thing_id = query.selected_columns[0]
    if before is not None:
        query = query.where(thing_id < before)
    rows = tx.execute(query.order_by(thing_id.desc()).limit(limit))
    return [StoredThing(**dict(zip(StoredThing.model_fields, row, strict=True))) for row in rows]


def has_thing(tx: Transaction, tenant: str, kind: StoredKind, thing_id: str) -> bool:
    query = _things(tenant, kind)
    return tx.execute(query.where(query.selected_columns[0] == thing_id)).first() is not None


def batch_has_videos(tx: Transaction, batch_id: str) -> bool:
    query = sa.select(objects.c.key).join(jobs, jobs.c.id == objects.c.job_id)
    return tx.scalar(query.where(jobs.c.batch_id == batch_id).limit(1)) is not None


def forget_objects(tx: Transaction, job_id: str, deleted: list[KeptObject], *, actor: str) -> None:
    """The trail records it as it records retention, but with the person who asked."""
    job = lock_job(tx, job_id)
    for kept in deleted:
        if tx.execute(sa.delete(objects).where(objects.c.key == kept.key)).rowcount:
            detail = {"purpose": kept.purpose}
            job = append_event(tx, job, "object.expired", actor=actor, reason="deleted", detail=detail)
        if kept.purpose is Purpose.VIDEO:
            remove_entry(tx, job_id)


def forget_cached(tx: Transaction, tenant: str, source_id: str) -> None:
    tx.execute(sa.delete(assets).filter_by(tenant=tenant, source_id=source_id))


def _things(tenant: str, kind: StoredKind) -> sa.Select[Any, Any, Any, Any]:
    """Selects the fields of `StoredThing`, in their order."""
    match kind:
        case StoredKind.IMAGES:
            made = _total(image_variants.c.bytes, image_variants.c.image_id == images.c.id)
            size = sa.func.coalesce(images.c.copy_bytes, images.c.bytes) + made
            query = sa.select(images.c.id, images.c.name, size, images.c.created_at)
            return query.where(images.c.tenant == tenant, sa.case((IS_VISIBLE, 1)) == 1)
        case StoredKind.BRAND_FILES:
            files = brand_files.c
            return sa.select(files.id, files.name, files.bytes, files.created_at).filter_by(tenant=tenant)
        case StoredKind.FEEDS:
            feeds, name = stored_feeds.c, batches.c.feed["name"].as_string()
            query = sa.select(feeds.batch_id, name, feeds.bytes, batches.c.created_at)
            return query.where(feeds.tenant == tenant, batches.c.id == feeds.batch_id)
        case StoredKind.CACHE:
            cached = sa.func.coalesce(sa.func.sum(assets.c.selection[("chosen", "bytes")].as_integer()), 0)
            query = sa.select(assets.c.source_id, sa.null(), cached, sa.func.max(assets.c.used_at))
            return query.where(assets.c.tenant == tenant).group_by(assets.c.source_id)
        case StoredKind.CLIPS | StoredKind.VIDEOS:
            kept = objects.c.job_id == jobs.c.id
            is_kind = jobs.c.kind == Kind.TAG if kind is StoredKind.CLIPS else jobs.c.kind != Kind.TAG
            name = sa.select(library.c.name).where(library.c.job_id == jobs.c.id).scalar_subquery()
            query = sa.select(jobs.c.id, name, _total(objects.c.bytes, kept), jobs.c.created_at)
            return query.where(jobs.c.tenant == tenant, is_kind, sa.exists().where(kept))


def _total(column: sa.ColumnElement[int], condition: sa.ColumnElement[bool]) -> sa.ColumnElement[int]:
    return sa.select(sa.func.coalesce(sa.func.sum(column), 0)).where(condition).scalar_subquery()
