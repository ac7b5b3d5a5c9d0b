"""Holds jobs that are asked for one at a time to their tenant's daily ceilings."""

from __future__ import annotations

from datetime import timedelta

from cutline.base.errors import QuotaExceeded
from cutline.base.units import format_bytes, format_seconds
from cutline.core.jobs.record import Job, Priority
from cutline.core.kinds import kinds
from cutline.core.settings import Settings
from cutline.core.store.database import Transaction
from cutline.core.store.jobs import get_jobs
from cutline.core.store.trail import count_events
from cutline.features.batches.records import Ceiling
from cutline.features.batches.settings import BATCHES
from cutline.features.batches.store import batches, items
from cutline.features.batches.store.ledger import spent_by
from cutline.features.lineage.store import is_finish


def require_day_left(tx: Transaction, settings: Settings, job: Job) -> None:
    """Raises `QuotaExceeded` once a ceiling is reached. A batch pauses instead.

    Work that has begun is let finish: a job that starts again, and the finish of a clip that is paid for.
    """
    ceiling = BATCHES.of(settings).daily_ceiling(job.tenant)
    if ceiling == Ceiling() or job.priority is Priority.BULK or kinds()[job.kind].is_internal:
        return
    if count_events(tx, job.id, "job.running") > 1 or is_finish(tx, job.id):
        return
    uncounted = get_jobs(tx, items.started_jobs(tx, job.tenant)).values()
    spent = batches.spent_today(tx, job.tenant) + spent_by(uncounted)
    if ceiling.max_seconds and spent.seconds >= ceiling.max_seconds:
        name, amount = "time", f"{format_seconds(ceiling.max_seconds)} of running time"
    elif ceiling.max_bytes and spent.bytes >= ceiling.max_bytes:
        name, amount = "byte", f"{format_bytes(ceiling.max_bytes)} read and written"
    else:
        return
    raise QuotaExceeded(
        f"Tenant {job.tenant} has reached its daily ceiling of {amount}. Try again after midnight UTC, or "
        "raise the ceiling under [batches] in the settings.",
        code=f"tenant_{name}_ceiling",
        retry_after=(tx.start_of_day + timedelta(days=1) - tx.now).total_seconds(),
    )
