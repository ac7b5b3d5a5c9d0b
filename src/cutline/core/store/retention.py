"""Finding what has outlived its retention period, and forgetting it."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import datetime

import sqlalchemy as sa

from cutline.core.jobs.names import POLICY_ACTOR
from cutline.core.jobs.record import Purpose
from cutline.core.store.database import Transaction
from cutline.core.store.tables.jobs import jobs, objects
from cutline.core.store.trail import append_event, lock_job
from cutline.features.alerts.tables import alerts
from cutline.features.erasure.tables import pending_erasures
from cutline.features.generate.store.purchases import day_start
from cutline.features.generate.tables import remote_jobs
from cutline.features.images.tables.assets import assets
from cutline.features.library.store.entries import remove_entry
from cutline.features.monitoring.tables import timings


@dataclass(frozen=True, kw_only=True)
class Old:
    """What dates from *before* is old. With *since*, what is older still has an unknown period, and stays."""

    before: datetime
    since: datetime | None = None

    def __call__(self, column: sa.ColumnElement[datetime]) -> sa.ColumnElement[bool]:
        return column.between(self.since, self.before) if self.since else column <= self.before


def old_objects(tx: Transaction, purpose: Purpose, old: Old, limit: int) -> list[tuple[str, str]]:
    """Job ids and keys."""
    query = sa.select(objects).where(objects.c.purpose == purpose, old(objects.c.created_at))
    return [(row.job_id, row.key) for row in tx.execute(query.limit(limit))]


def forget_timings(tx: Transaction, old: Old, limit: int) -> int:
    key = (timings.c.job_id, timings.c.position)
    # Another process may be deleting the same rows with their job, in another order.
    found = sa.select(*key).where(old(timings.c.started_at)).limit(limit).with_for_update(skip_locked=True)
    return tx.execute(sa.delete(timings).where(sa.tuple_(*key).in_(found))).rowcount


def has_any(tx: Transaction, period: str, old: Old) -> bool:
    """Whether anything that falls under this retention *period* is *old*."""
    is_old = old(objects.c.created_at)
    conditions: dict[str, list[sa.ColumnElement[bool]]] = {
        "sources_days": [old(assets.c.used_at)],
        "late_results_days": [is_old & (objects.c.purpose == Purpose.LATE_RESULT)],
        "timings_days": [is_old & (objects.c.purpose == Purpose.DIAGNOSTIC), old(timings.c.started_at)],
    }
    return any(tx.scalar(sa.select(sa.exists().where(found))) for found in conditions.get(period, ()))


def forget_object(tx: Transaction, job_id: str, key: str, purpose: Purpose) -> None:
    job = lock_job(tx, job_id)
    if tx.execute(sa.delete(objects).where(objects.c.key == key)).rowcount:
        append_event(tx, job, "object.expired", actor=POLICY_ACTOR, detail={"purpose": purpose})
    if purpose is Purpose.VIDEO:
        remove_entry(tx, job_id)


def old_assets(tx: Transaction, old: Old, limit: int) -> list[str]:
    return list(tx.scalars(sa.select(assets.c.key).where(old(assets.c.used_at)).limit(limit)))


def forget_assets(tx: Transaction, keys: list[str], before: datetime) -> None:
    """One that was used meanwhile keeps its row, since its user may have stored the file again."""
    tx.execute(sa.delete(assets).where(assets.c.used_at <= before, assets.c.key.in_(keys)))


def old_jobs(tx: Transaction, before: datetime, limit: int) -> list[tuple[str, str]]:
    """Tenants and ids. A job that still keeps a video or a late result keeps its trail too."""
    keeps_media = sa.exists().where(
        objects.c.job_id == jobs.c.id, objects.c.purpose.in_([Purpose.VIDEO, Purpose.LATE_RESULT])
    )
    still_counts = sa.exists().where(  # For the reconciler, or towards today's cap on purchases.
        remote_jobs.c.job_id == jobs.c.id,
        sa.or_(remote_jobs.c.next_visit_at.is_not(None), remote_jobs.c.submitted_at >= day_start(tx)),
    )
    has_alert = sa.exists().where(alerts.c.job_id == jobs.c.id, alerts.c.cleared_at.is_(None))
    awaits_purge = sa.and_(jobs.c.erased_at.is_not(None), jobs.c.purged_at.is_(None))
    awaits_purge |= sa.exists().where(pending_erasures.c.job_id == jobs.c.id)
    query = sa.select(jobs.c.tenant, jobs.c.id).where(
        jobs.c.finished_at <= before, ~keeps_media, ~still_counts, ~has_alert, ~awaits_purge
    )
    counted = jobs.c.tallied_events.is_not(None)  # Or it would be missing from usage for good.
    return [(row.tenant, row.id) for row in tx.execute(query.where(counted).limit(limit))]


def forget_job(tx: Transaction, job_id: str) -> None:
    """Delete a job with its whole trail, which is the only way that events go."""
    tx.execute(sa.delete(jobs).where(jobs.c.id == job_id))
