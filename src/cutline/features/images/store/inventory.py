"""Which stored files the rows of uploads and of the cache name."""

from __future__ import annotations

from collections.abc import Iterator

import sqlalchemy as sa

from cutline.core.store.database import Transaction
from cutline.core.store.inventory import NamedFile
from cutline.features.images.tables.assets import assets
from cutline.features.images.tables.images import image_variants, images


def uploads(tx: Transaction, newest: int | None) -> Iterator[NamedFile]:
    query = sa.select(images.c.tenant, images.c.id, images.c.source_key).where(images.c.purge_at.is_(None))
    for tenant, image_id, key in tx.execute(query.order_by(images.c.id.desc()).limit(newest)):
        yield NamedFile(tenant=tenant, owner=image_id, purpose="upload", key=key)


def replaceable_files(tx: Transaction) -> Iterator[str]:
    """The cache, variants, and uploads on their way in or out."""
    yield from tx.scalars(sa.select(assets.c.key))
    yield from tx.scalars(sa.select(images.c.source_key).where(images.c.purge_at.is_not(None)))
    for files in tx.scalars(sa.select(image_variants.c.files).where(image_variants.c.files.is_not(None))):
        yield from (file["key"] for file in files.values())
