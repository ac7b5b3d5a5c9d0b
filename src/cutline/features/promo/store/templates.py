"""A tenant's templates. A version never changes."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import sqlalchemy as sa

from cutline.core.store.database import Transaction
from cutline.features.promo.tables import templates

Row = Mapping[Any, Any]

_SUMMARY = templates.c["name", "version", "description", "fields", "created_by", "created_at"]


def find(tx: Transaction, tenant: str, name: str, version: int | None = None) -> Row | None:
    """That version, or else the newest."""
    query = sa.select(templates).filter_by(**_naming(tenant, name, version))
    return tx.execute(query.order_by(templates.c.version.desc()).limit(1)).mappings().first()


def versions(tx: Transaction, tenant: str, name: str) -> list[Row]:
    query = sa.select(*_SUMMARY).filter_by(tenant=tenant, name=name)
    return list(tx.execute(query.order_by(templates.c.version.desc())).mappings())


def newest_of_each(tx: Transaction, tenant: str) -> list[Row]:
    newest = sa.select(templates.c.name, sa.func.max(templates.c.version)).filter_by(tenant=tenant)
    is_newest = sa.tuple_(templates.c.name, templates.c.version).in_(newest.group_by(templates.c.name))
    query = sa.select(*_SUMMARY).filter_by(tenant=tenant).where(is_newest)
    return list(tx.execute(query.order_by(templates.c.name)).mappings())


def count(tx: Transaction, tenant: str) -> tuple[int, int]:
    """How many templates there are, and how many versions in all."""
    query = sa.select(sa.func.count(templates.c.name.distinct()), sa.func.count())
    names, rows = tx.execute(query.where(templates.c.tenant == tenant)).one()
    return names, rows


def add(tx: Transaction, **columns: object) -> Row:
    insert = sa.insert(templates).values(created_at=tx.now, **columns)
    return tx.execute(insert.returning(templates)).mappings().one()


def remove(tx: Transaction, tenant: str, name: str, version: int | None) -> bool:
    """That version, or else all. False if there was none."""
    return bool(tx.execute(sa.delete(templates).filter_by(**_naming(tenant, name, version))).rowcount)


def forget_tenant(tx: Transaction, tenant: str) -> None:
    tx.execute(sa.delete(templates).filter_by(tenant=tenant))


def _naming(tenant: str, name: str, version: int | None) -> dict[str, object]:
    return {"tenant": tenant, "name": name} | ({"version": version} if version else {})
