"""Its part in the core's work."""

from __future__ import annotations

from typing import TYPE_CHECKING

from cutline.base.units import plural
from cutline.core.backend import Backend
from cutline.core.chores.retention import BATCH_SIZE, Expiry
from cutline.core.hooks import Hooks
from cutline.core.registry import later
from cutline.core.store.database import Transaction
from cutline.core.store.retention import Old

if TYPE_CHECKING:
    from cutline.features.links import store
else:
    [store] = later(__package__, "store")


def _expire(backend: Backend, old: Old) -> int:
    with backend.database.write() as tx:
        return store.forget_old(tx, old.before, BATCH_SIZE)


def _suspend(tx: Transaction) -> list[str]:
    store.set_suspended(tx, None, True)
    if not (count := store.count_suspended(tx)):
        return []
    return [
        f"Suspended {plural(count, 'public link')}. Repeat the revocations and withdrawals that came after "
        "the backup, and run the latest feeds again. Then run: cutline links reinstate"
    ]


HOOKS = Hooks(
    job_created=lambda tx, job: store.hear_of(tx, job) if job.reference and not job.batch_id else None,
    expiries=[Expiry("links", "audit_days", _expire)],
    tenant_erased=store.end_all,
    restored=_suspend,
)
