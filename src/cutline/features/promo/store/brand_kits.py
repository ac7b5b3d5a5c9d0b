"""A tenant's brand kits."""

from __future__ import annotations

import sqlalchemy as sa

from cutline.core.store.database import Transaction
from cutline.features.promo.records import BrandKit
from cutline.features.promo.tables import brand_kits
from cutline.media.rendering.promo import Brand


def read_kits(tx: Transaction, tenant: str, **only: str) -> list[BrandKit]:
    query = sa.select(brand_kits).filter_by(tenant=tenant, **only).order_by(brand_kits.c.name)
    return [BrandKit.model_validate(dict(row)) for row in tx.execute(query).mappings()]


def save_kit(tx: Transaction, tenant: str, name: str, brand: Brand, actor: str) -> BrandKit:
    latest = {"brand": brand.model_dump(mode="json"), "updated_by": actor, "updated_at": tx.now}
    insert = tx.upsert(brand_kits).values(tenant=tenant, name=name, **latest)
    tx.execute(insert.on_conflict_do_update(index_elements=["tenant", "name"], set_=latest))
    return BrandKit.model_validate({"name": name, **latest})


def remove_kits(tx: Transaction, tenant: str, **only: str) -> int:
    return tx.execute(sa.delete(brand_kits).filter_by(tenant=tenant, **only)).rowcount
