"""Which stored files the database names."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import sqlalchemy as sa

from cutline.core.store.database import Transaction
from cutline.core.store.tables.jobs import executions, objects
from cutline.features.images.tables.assets import assets
from cutline.features.images.tables.images import image_variants, images


@dataclass(frozen=True, kw_only=True)
class NamedFile:
    """*owner* is the id of a job or an upload, and *purpose* says what the file is to it."""

    tenant: str
    owner: str
    purpose: str
    key: str


def irreplaceable_files(tx: Transaction, *, newest: int | None = None) -> Iterator[NamedFile]:
    """Jobs' results and uploads: all of them, or the *newest* of each."""
    results = sa.select(objects.c.tenant, objects.c.job_id.label("owner"), objects.c.purpose, objects.c.key)
    uploads = sa.select(
        images.c.tenant,
        images.c.id.label("owner"),
        sa.literal("upload").label("purpose"),
        images.c.source_key.label("key"),
    ).where(images.c.purge_at.is_(None))
    for query in (results.order_by(objects.c.job_id.desc()), uploads.order_by(images.c.id.desc())):
        yield from (NamedFile(**row._mapping) for row in tx.execute(query.limit(newest)))


def other_keys(tx: Transaction) -> Iterator[str]:
    """Files that may be missing without loss: the cache, variants, and uploads on their way in or out."""
    yield from tx.scalars(sa.select(assets.c.key))
    yield from tx.scalars(sa.select(images.c.source_key).where(images.c.purge_at.is_not(None)))
    for files in tx.scalars(sa.select(image_variants.c.files).where(image_variants.c.files.is_not(None))):
        yield from (file["key"] for file in files.values())


def running_executions(tx: Transaction) -> set[str]:
    return set(tx.scalars(sa.select(executions.c.id).where(executions.c.ended_at.is_(None))))
