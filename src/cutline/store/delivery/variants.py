"""Variants of uploaded images, and the claims by which only one server makes each."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, fields
from datetime import datetime, timedelta
from typing import Any

import sqlalchemy as sa

from cutline.jobs.names import new_id
from cutline.store.database import Transaction
from cutline.store.tables.images import image_variants as variants

ByFormat = Mapping[str, Any]


@dataclass(frozen=True, kw_only=True)
class VariantId:
    tenant: str
    image_id: str
    policy_version: str
    width: int


@dataclass(frozen=True, kw_only=True)
class Variant:
    """Until *busy_until*, it is being made under *claim* or, with no claim, resting after an *error*."""

    policy_version: str
    width: int
    attempts: int
    claim: str | None
    urgent: bool
    busy_until: datetime | None
    error: str | None
    made_at: datetime | None
    files: ByFormat | None
    refusals: ByFormat | None

    def is_busy(self, now: datetime) -> bool:
        return self.busy_until is not None and self.busy_until > now

    @property
    def can_be_hurried(self) -> bool:
        """Whether it is being made in the background, with no client waiting."""
        return self.claim is not None and not self.urgent


_COLUMNS = tuple(variants.c[field.name] for field in fields(Variant))
_KEY = ("image_id", "policy_version", "width")
_BY_ID = sa.select(*_COLUMNS).where(*(variants.c[name] == sa.bindparam(name) for name in _KEY))


def find_variant(tx: Transaction, which: VariantId) -> Variant | None:
    row = tx.execute(_BY_ID, vars(which)).one_or_none()
    return None if row is None else Variant(**row._mapping)


def existing_widths(tx: Transaction, image_id: str, policy_version: str) -> list[int]:
    of_image = (variants.c.image_id == image_id, variants.c.policy_version == policy_version)
    return list(tx.scalars(sa.select(variants.c.width).where(*of_image)))


def variants_of_image(tx: Transaction, image_id: str) -> list[tuple[Variant, Mapping[str, Any] | None]]:
    """Each variant, with the record of its search."""
    query = sa.select(*_COLUMNS, variants.c.search).where(variants.c.image_id == image_id)
    return [
        (Variant(**{column.name: row._mapping[column] for column in _COLUMNS}), row.search)
        for row in tx.execute(query.order_by(variants.c.width, variants.c.policy_version))
    ]


def claim_variant(tx: Transaction, which: VariantId, *, urgent: bool, lease: timedelta) -> str:
    """Take the variant from whoever had it. The caller holds its image's lock, and has decided to."""
    claim = new_id("try")
    held = {"claim": claim, "urgent": urgent, "busy_until": tx.now + lease}
    insert = tx.upsert(variants).values(**vars(which), **held, attempts=1)
    tx.execute(
        insert.on_conflict_do_update(index_elements=_KEY, set_=held | {"attempts": variants.c.attempts + 1})
    )
    return claim


def renew_claim(tx: Transaction, which: VariantId, claim: str, lease: timedelta) -> bool:
    return _update_claimed(tx, which, claim, busy_until=tx.now + lease)


def hand_back_claim(tx: Transaction, which: VariantId, claim: str) -> None:
    _update_claimed(tx, which, claim, claim=None, busy_until=None, attempts=variants.c.attempts - 1)


def fail_variant(tx: Transaction, which: VariantId, claim: str, *, error: str, rest: timedelta) -> None:
    _update_claimed(tx, which, claim, claim=None, busy_until=tx.now + rest, error=error)


def finish_variant(
    tx: Transaction,
    which: VariantId,
    claim: str,
    *,
    files: ByFormat,
    refusals: ByFormat,
    search: Mapping[str, Any],
) -> bool:
    """False if the claim was lost, or the image withdrawn."""
    made = {"files": files, "refusals": refusals, "search": search, "made_at": tx.now}
    return _update_claimed(tx, which, claim, claim=None, busy_until=None, error=None, **made)


def reopen_variant(tx: Transaction, which: VariantId, lost_key: str) -> None:
    """Have a variant made again, if it still names the file that is lost."""
    files = tx.scalar(sa.select(variants.c.files).where(*_is(which)).with_for_update()) or {}
    if any(file["key"] == lost_key for file in files.values()):
        unmade = dict.fromkeys(("files", "refusals", "search", "made_at"))
        tx.execute(sa.update(variants).where(*_is(which)).values(unmade))


def variants_of_policy(tx: Transaction, policy_version: str, limit: int) -> list[VariantId]:
    columns = (variants.c[field.name] for field in fields(VariantId))
    query = sa.select(*columns).where(variants.c.policy_version == policy_version)
    return [VariantId(**row._mapping) for row in tx.execute(query.limit(limit))]


def forget_variant(tx: Transaction, which: VariantId) -> None:
    tx.execute(sa.delete(variants).where(*_is(which)))


def _update_claimed(tx: Transaction, which: VariantId, held: str, /, **columns: Any) -> bool:
    query = sa.update(variants).where(*_is(which), variants.c.claim == held)
    return bool(tx.execute(query.values(**columns)).rowcount)


def _is(which: VariantId) -> list[sa.ColumnElement[bool]]:
    return [variants.c[name] == getattr(which, name) for name in _KEY]
