"""Each tenant's totals, which triggers keep."""

from __future__ import annotations

from collections import Counter

import sqlalchemy as sa

from cutline.core.store.database import Transaction
from cutline.features.quotas.records import Amount, StorageUse, StoredKind
from cutline.features.quotas.settings import QuotaSettings, binds
from cutline.features.quotas.tables import storage_use

MAX_ROWS = 50

_OF_TENANT = storage_use.c.tenant == sa.bindparam("tenant")
_AMOUNTS = (sa.func.sum(storage_use.c[name]).label(name) for name in ("bytes", "things"))
_SUMS = (
    sa.select(storage_use.c.kind, *_AMOUNTS, sa.func.count().label("changes"))
    .where(_OF_TENANT)
    .group_by(storage_use.c.kind)
)


def read_use(tx: Transaction, tenant: str, quotas: QuotaSettings) -> StorageUse:
    return StorageUse.of(tenant, _sums(tx, tenant)[0], quotas.of(tenant))


def lock_use(tx: Transaction, tenant: str, quotas: QuotaSettings) -> StorageUse:
    """The use, to which no other upload adds until *tx* ends. Take this lock after any others.

    It also folds the tenant's rows together, so a check costs the same however much is stored.
    """
    tx.serialize(f"storage:{tenant}")
    amounts, rows = _sums(tx, tenant)
    if rows > MAX_ROWS:
        _fold(tx, tenant)
    return StorageUse.of(tenant, amounts, quotas.of(tenant))


def is_out_of_room(tx: Transaction, tenant: str, actor: str, quotas: QuotaSettings) -> bool:
    """Whether work that *actor* began must make no more videos."""
    return binds(actor) and not read_use(tx, tenant, quotas).has_room_for_videos


def tenants_to_fold(tx: Transaction) -> list[str]:
    tenant = storage_use.c.tenant
    return list(tx.scalars(sa.select(tenant).group_by(tenant).having(sa.func.count() > MAX_ROWS)))


def storing_tenants(tx: Transaction) -> list[str]:
    return list(tx.scalars(sa.select(storage_use.c.tenant).distinct()))


def _sums(tx: Transaction, tenant: str) -> tuple[dict[StoredKind, Amount], int]:
    found = tx.execute(_SUMS, {"tenant": tenant}).all()
    amounts = {StoredKind(row.kind): Amount(bytes=int(row.bytes), count=int(row.things)) for row in found}
    return amounts, sum(row.changes for row in found)


def _fold(tx: Transaction, tenant: str) -> None:
    """Sums the rows that it deletes, since a trigger in another transaction may have added more by now."""
    sizes: Counter[str] = Counter()
    things: Counter[str] = Counter()
    for row in tx.execute(
        sa.delete(storage_use).where(_OF_TENANT).returning(storage_use), {"tenant": tenant}
    ):
        sizes[row.kind] += row.bytes
        things[row.kind] += row.things
    sums = [{"tenant": tenant, "kind": kind, "bytes": sizes[kind], "things": things[kind]} for kind in sizes]
    tx.execute(sa.insert(storage_use), sums)
