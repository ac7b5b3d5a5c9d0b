"""Whether a tenant may store more. Each check belongs in the transaction that records the new thing."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from cutline.core.access.caller import Caller
from cutline.core.backend import Backend
from cutline.core.store.database import Transaction
from cutline.features.quotas.holding import count_earlier
from cutline.features.quotas.settings import QUOTAS, binds
from cutline.features.quotas.store import totals


def fold_totals(backend: Backend) -> None:
    """Keeps checks quick for a tenant whose requests are all refused, and so commit no fold of their own."""
    with backend.database.read() as tx:
        tenants = totals.tenants_to_fold(tx)
    for tenant in tenants:
        with backend.database.write() as tx:
            totals.lock_use(tx, tenant, QUOTAS.of(backend.settings))


def expect_upload(backend: Backend, caller: Caller, name: str, size: int) -> None:
    """Refuse an upload that does not fit now, before any work is spent on it. It reserves nothing."""
    if binds(caller.actor):
        count_earlier(backend, caller.tenant)
        with backend.database.read() as tx:
            totals.read_use(tx, caller.tenant, QUOTAS.of(backend.settings)).require_room_for_upload(
                name, size
            )


def admit_upload(backend: Backend, tx: Transaction, caller: Caller, name: str, size: int) -> None:
    use = totals.lock_use(tx, caller.tenant, QUOTAS.of(backend.settings))
    if binds(caller.actor):
        use.require_room_for_upload(name, size)


def admit_work(backend: Backend, tx: Transaction, caller: Caller, spec: Mapping[str, Any]) -> None:
    """For a new job or batch. A job that was accepted is always published, so no paid clip is lost."""
    use = totals.lock_use(tx, caller.tenant, QUOTAS.of(backend.settings))
    if binds(caller.actor):
        use.require_room_for_videos()
