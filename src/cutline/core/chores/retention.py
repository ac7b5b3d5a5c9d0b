"""Removes what has outlived its retention period. Files go before the rows that name them."""

from __future__ import annotations

from collections.abc import Callable
from datetime import timedelta
from functools import partial

from cutline.core.backend import Backend
from cutline.core.chores.sweep import sweep, sweep_after_lost_executions
from cutline.core.jobs.record import Purpose
from cutline.core.settings import Retention
from cutline.core.storage.prefixes import job_prefix
from cutline.core.store import retention
from cutline.core.store.retention import Old
from cutline.features.batches.chores.settling import expire_batches
from cutline.features.images.chores.retention import prune_images
from cutline.features.monitoring.chores.turns import close_tallies

BATCH_SIZE = 200
TIMINGS_AT_ONCE = 1000
PARTIAL_FILE_AGE = timedelta(hours=1)

Expire = Callable[[Backend, Old], int]
"""Removes one batch of old things, and returns how many."""


def prune(backend: Backend) -> dict[str, int]:
    """Returns how many of each kind of thing it removed."""
    backend.require_storage()
    rules: dict[str, tuple[str, Expire]] = {
        "cached_assets": ("sources_days", _expire_assets),
        "videos": ("outputs_days", partial(_expire_objects, Purpose.VIDEO)),
        "posters": ("outputs_days", partial(_expire_objects, Purpose.POSTER)),
        "late_results": ("late_results_days", partial(_expire_objects, Purpose.LATE_RESULT)),
        "diagnostics": ("timings_days", partial(_expire_objects, Purpose.DIAGNOSTIC)),
        "timings": ("timings_days", _expire_timings),
        "jobs": ("audit_days", _expire_jobs),
        "batches": ("audit_days", lambda backend, old: expire_batches(backend, old.before)),
    }
    removed = dict.fromkeys(rules, 0) | {"tallies": close_tallies(backend)}
    for name, (period, expire) in rules.items():
        old = _old(backend, period)
        while old and (count := expire(backend, old)):
            removed[name] += count
    removed |= prune_images(backend)
    removed["temporary_objects"] = (
        sweep(backend)
        + sweep_after_lost_executions(backend)
        + backend.storage.delete_partial_files(older_than=PARTIAL_FILE_AGE)
    )
    return removed


def held_back(backend: Backend) -> list[str]:
    """The settings whose defaults would remove things from before an upgrade, if they were known to hold."""
    names = []
    for period in Retention.model_fields:
        if (old := _old(backend, period)) and old.since:
            with backend.database.read() as tx:
                if retention.has_any(tx, period, Old(before=min(old.before, old.since))):
                    names.append(f"retention.{period}")
    return names


def _old(backend: Backend, period: str) -> Old | None:
    name = f"retention.{period}"
    if (days := backend.memory.limit(name)) is None:
        return None
    since = backend.memory.unknown_before(name)
    with backend.database.read() as tx:
        return Old(before=tx.now - timedelta(days=days), since=since)


def _expire_timings(backend: Backend, old: Old) -> int:
    with backend.database.write() as tx:
        return retention.forget_timings(tx, old, TIMINGS_AT_ONCE)


def _expire_assets(backend: Backend, old: Old) -> int:
    with backend.database.read() as tx:
        keys = retention.old_assets(tx, old, BATCH_SIZE)
    for key in keys:
        backend.storage.delete(key)
    with backend.database.write() as tx:
        retention.forget_assets(tx, keys, old.before)
    return len(keys)


def _expire_objects(purpose: Purpose, backend: Backend, old: Old) -> int:
    with backend.database.read() as tx:
        found = retention.old_objects(tx, purpose, old, BATCH_SIZE)
    for job_id, key in found:
        backend.storage.delete(key)
        with backend.database.write() as tx:
            retention.forget_object(tx, job_id, key, purpose)
    return len(found)


def _expire_jobs(backend: Backend, old: Old) -> int:
    with backend.database.read() as tx:
        found = retention.old_jobs(tx, old.before, BATCH_SIZE)
    for tenant, job_id in found:
        backend.storage.delete_under(job_prefix(tenant, job_id))
        with backend.database.write() as tx:
            retention.forget_job(tx, job_id)
    return len(found)
