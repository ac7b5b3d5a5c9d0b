"""Variants of uploaded images. A row records an outcome; nothing is written while one is being made."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, fields
from datetime import datetime, timedelta
from typing import Any

import sqlalchemy as sa

from cutline.core.store.database import Transaction
from cutline.features.images.tables.images import image_variants as variants

ByFormat = Mapping[str, Any]


@dataclass(frozen=True, kw_only=True)
class VariantId:
    tenant: str
    image_id: str
    policy_version: str
    width: int


@dataclass(frozen=True, kw_only=True)
class Variant:
    """After an *error*, it is not tried again before *retry_at*."""

    policy_version: str
    width: int
    attempts: int
    retry_at: datetime | None
    error: str | None
    made_at: datetime | None
    files: ByFormat | None
    refusals: ByFormat | None

    def is_resting(self, now: datetime) -> bool:
        return self.retry_at is not None and self.retry_at > now


_COLUMNS = tuple(variants.c[field.name] for field in fields(Variant))
_KEY = ("image_id", "policy_version", "width")
_BY_ID = sa.select(*_COLUMNS).where(*(variants.c[name] == sa.bindparam(name) for name in _KEY))


def find_variant(tx: Transaction, which: VariantId) -> Variant | None:
    row = tx.execute(_BY_ID, vars(which)).one_or_none()
    return None if row is None else Variant(**row._mapping)


def existing_widths(tx: Transaction, image_id: str, policy_version: str) -> list[int]:
    of_image = (variants.c.image_id == image_id, variants.c.policy_version == policy_version)
    return list(tx.scalars(sa.select(variants.c.width).where(*of_image)))


def nearest_variant(tx: Transaction, which: VariantId) -> Variant | None:
    """Of the image's variants that have files, the next wider one, or else the widest."""
    of_image = (variants.c.image_id == which.image_id, variants.c.policy_version == which.policy_version)
    nearness = (variants.c.width < which.width, sa.func.abs(variants.c.width - which.width))
    query = sa.select(*_COLUMNS).where(*of_image, variants.c.bytes > 0).order_by(*nearness)
    row = tx.execute(query.limit(1)).first()
    return None if row is None else Variant(**row._mapping)


def variants_of_image(tx: Transaction, image_id: str) -> list[tuple[Variant, Mapping[str, Any] | None]]:
    """Each variant, with the record of its search."""
    query = sa.select(*_COLUMNS, variants.c.search).where(variants.c.image_id == image_id)
    return [
        (Variant(**{column.name: row._mapping[column] for column in _COLUMNS}), row.search)
        for row in tx.execute(query.order_by(variants.c.width, variants.c.policy_version))
    ]


def record_failure(tx: Transaction, which: VariantId, *, error: str, rest: timedelta) -> None:
    _record_attempt(tx, which, error=error, retry_at=tx.now + rest)


def record_variant(
    tx: Transaction, which: VariantId, *, files: ByFormat, refusals: ByFormat, search: Mapping[str, Any]
) -> None:
    size = sum(file["bytes"] for file in files.values())
    made = {"files": files, "refusals": refusals, "search": search, "bytes": size, "made_at": tx.now}
    _record_attempt(tx, which, error=None, retry_at=None, **made)


def reopen_variant(tx: Transaction, which: VariantId, lost_key: str) -> None:
    """Have a variant made again, if it still names the file that is lost."""
    files = tx.scalar(sa.select(variants.c.files).where(*_is(which)).with_for_update()) or {}
    if any(file["key"] == lost_key for file in files.values()):
        unmade = dict.fromkeys(("files", "refusals", "search", "bytes", "made_at"))
        tx.execute(sa.update(variants).where(*_is(which)).values(unmade))


def variants_of_policy(tx: Transaction, policy_version: str, limit: int) -> list[VariantId]:
    columns = (variants.c[field.name] for field in fields(VariantId))
    query = sa.select(*columns).where(variants.c.policy_version == policy_version)
    return [VariantId(**row._mapping) for row in tx.execute(query.limit(limit))]


def forget_variant(tx: Transaction, which: VariantId) -> None:
    tx.execute(sa.delete(variants).where(*_is(which)))


def _record_attempt(tx: Transaction, which: VariantId, **outcome: Any) -> None:
    insert = tx.upsert(variants).values(**vars(which), **outcome, attempts=1)
    again = outcome | {"attempts": variants.c.attempts + 1}
    tx.execute(insert.on_conflict_do_update(index_elements=_KEY, set_=again))


def _is(which: VariantId) -> list[sa.ColumnElement[bool]]:
    return [variants.c[name] == getattr(which, name) for name in _KEY]
