"""API keys. Only a hash of each is stored."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import asdict, dataclass
from datetime import datetime

import sqlalchemy as sa

from cutline.base.errors import NotFound
from cutline.core.access.tables import api_keys
from cutline.core.store.database import Transaction
from cutline.core.store.tables.base import newest_first

_LIVE = api_keys.c.revoked_at.is_(None)
_LIVE_BY_HASH = sa.select(api_keys).where(api_keys.c.secret_hash == sa.bindparam("hash"), _LIVE)


@dataclass(frozen=True, kw_only=True)
class StoredKey:
    """A key whose *tenant* is None is for the whole installation."""

    id: str
    tenant: str | None
    name: str
    role: str
    secret_hash: str
    hint: str
    created_by: str
    created_at: datetime
    revoked_by: str | None = None
    revoked_at: datetime | None = None


def add_key(tx: Transaction, key: StoredKey) -> None:
    tx.execute(sa.insert(api_keys), asdict(key))


def find_live_key(tx: Transaction, secret_hash: str) -> StoredKey | None:
    row = tx.execute(_LIVE_BY_HASH, {"hash": secret_hash}).one_or_none()
    return StoredKey(**row._mapping) if row else None


def get_key(tx: Transaction, key_id: str, *, tenant: str | None = None) -> StoredKey:
    """The key with this id; with *tenant*, any key that is not that tenant's does not exist."""
    row = tx.execute(sa.select(api_keys).where(api_keys.c.id == key_id)).one_or_none()
    if row is None or tenant not in (None, row.tenant):
        raise NotFound(f"There is no key {key_id}.")
    return StoredKey(**row._mapping)


def list_keys(tx: Transaction, tenant: str | None, *, before: str | None, limit: int) -> list[StoredKey]:
    query = newest_first(api_keys, tenant, before, limit)
    return [StoredKey(**row._mapping) for row in tx.execute(query)]


def revoke_key(tx: Transaction, key_id: str, *, actor: str) -> None:
    """A repeat keeps the first revocation's actor and time."""
    live = sa.update(api_keys).where(api_keys.c.id == key_id, _LIVE)
    tx.execute(live.values(revoked_by=actor, revoked_at=tx.now))


def revoked_among(tx: Transaction, key_ids: Collection[str]) -> set[str]:
    return set(tx.scalars(sa.select(api_keys.c.id).where(api_keys.c.id.in_(key_ids), ~_LIVE)))


def count_live_keys(tx: Transaction, tenant: str) -> int:
    return tx.execute(sa.select(sa.func.count()).where(api_keys.c.tenant == tenant, _LIVE)).scalar_one()


def had_installation_key(tx: Transaction, role: str) -> bool:
    """Whether a key for the whole installation was ever made with *role*, be it revoked since."""
    return bool(tx.scalar(sa.select(sa.exists().where(api_keys.c.tenant.is_(None), api_keys.c.role == role))))
