"""Removes what has outlived its retention period. Files go before the rows that name them."""

from __future__ import annotations

from collections.abc import Callable
from datetime import datetime, timedelta
from functools import partial

from cutline.backend import Backend
from cutline.blobs.keys import job_prefix
from cutline.jobs.record import Purpose
from cutline.maintenance.batches.settling import expire_batches
from cutline.maintenance.delivery.image_retention import prune_images
from cutline.maintenance.monitoring.turns import close_tallies, expire_timings
from cutline.maintenance.sweep import sweep, sweep_after_lost_executions
from cutline.store import retention

BATCH_SIZE = 200
PARTIAL_FILE_AGE = timedelta(hours=1)

Expire = Callable[[Backend, datetime], int]
"""Removes one batch of things older than the given time, and returns how many."""


def prune(backend: Backend) -> dict[str, int]:
    """Returns how many of each kind of thing it removed."""
    periods = backend.settings.retention
    rules: dict[str, tuple[float | None, Expire]] = {
        "cached_assets": (periods.sources_days, _expire_assets),
        "videos": (periods.outputs_days, partial(_expire_objects, Purpose.VIDEO)),
        "posters": (periods.outputs_days, partial(_expire_objects, Purpose.POSTER)),
        "late_results": (periods.late_results_days, partial(_expire_objects, Purpose.LATE_RESULT)),
        "diagnostics": (periods.timings_days, partial(_expire_objects, Purpose.DIAGNOSTIC)),
        "timings": (periods.timings_days, expire_timings),
        "jobs": (periods.audit_days, _expire_jobs),
        "batches": (periods.audit_days, expire_batches),
    }
    with backend.database.read() as tx:
        now = tx.now
    removed = dict.fromkeys(rules, 0) | {"tallies": close_tallies(backend)}
    for name, (days, expire) in rules.items():
        while days is not None and (count := expire(backend, now - timedelta(days=days))):
            removed[name] += count
    removed |= prune_images(backend)
    removed["temporary_objects"] = (
        sweep(backend)
        + sweep_after_lost_executions(backend)
        + backend.storage.delete_partial_files(older_than=PARTIAL_FILE_AGE)
    )
    return removed


def _expire_assets(backend: Backend, before: datetime) -> int:
    with backend.database.read() as tx:
        keys = retention.old_assets(tx, before, BATCH_SIZE)
    for key in keys:
        backend.storage.delete(key)
    with backend.database.write() as tx:
        retention.forget_assets(tx, keys, before)
    return len(keys)


def _expire_objects(purpose: Purpose, backend: Backend, before: datetime) -> int:
    with backend.database.read() as tx:
        found = retention.old_objects(tx, purpose, before, BATCH_SIZE)
    for job_id, key in found:
        backend.storage.delete(key)
        with backend.database.write() as tx:
            retention.forget_object(tx, job_id, key, purpose)
    return len(found)


def _expire_jobs(backend: Backend, before: datetime) -> int:
    with backend.database.read() as tx:
        found = retention.old_jobs(tx, before, BATCH_SIZE)
    for tenant, job_id in found:
        backend.storage.delete_under(job_prefix(tenant, job_id))
        with backend.database.write() as tx:
            retention.forget_job(tx, job_id)
    return len(found)
