"""What the features store for tenants. Each lists its own as `HOLDINGS`, in a module named `holdings`."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from cutline.core import registry
from cutline.core.access.caller import Caller, Role
from cutline.core.backend import Backend
from cutline.core.store.database import Transaction
from cutline.features.quotas.records import StoredKind
from cutline.features.quotas.store.things import Things


@dataclass(frozen=True, kw_only=True)
class Holding:
    """*things* selects a tenant's, as the fields of `StoredThing`. Deleting one needs *role*."""

    kind: StoredKind
    things: Callable[[str], Things]
    role: Role
    delete: Callable[[Backend, Caller, str], None]
    # Counts, outside any transaction, what a tenant stored before such things had rows.
    count_earlier: Callable[[Backend, str], None] = lambda backend, tenant: None
    # The id that `things` uses, for another by which a caller may know the thing.
    own_id: Callable[[Transaction, str, str], str] = lambda tx, tenant, given: given


def all_holdings() -> dict[StoredKind, Holding]:
    return {holding.kind: holding for part in registry.parts("holdings") for holding in part.HOLDINGS}


def count_earlier(backend: Backend, tenant: str) -> None:
    for holding in all_holdings().values():
        holding.count_earlier(backend, tenant)
