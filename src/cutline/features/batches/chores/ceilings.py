"""Keeps a batch under its ceilings: each new job's budget comes from what live jobs have not reserved."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from cutline.core.jobs.budget import Budget
from cutline.core.jobs.record import Job
from cutline.core.store.jobs import get_jobs
from cutline.features.batches.records import Ceiling, ItemState, Spent
from cutline.features.batches.settings import BatchSettings
from cutline.features.batches.store import batches, items
from cutline.features.batches.store.ledger import Ledger, spent_by

# A job is given room for this many average ones, or this share of what is free if that is more.
AVERAGES_PER_JOB = 8
SHARE_PER_JOB = 1 / 16

_LIMITS = {"seconds": ("max_seconds",), "bytes": ("max_source_bytes", "max_output_bytes")}


@dataclass(kw_only=True)
class Headroom:
    """What is *left* under one ceiling, of which *reserved* is in the budgets of live jobs."""

    reason: str
    unit: str
    left: float
    reserved: float
    average: float | None

    @property
    def free(self) -> float:
        return self.left - self.reserved

    def grant(self, budget: Budget, *, alone: bool, cut_short: Budget | None) -> Budget | None:
        """*budget*, cut down to fit; None if no job should start now.

        A job that is *alone* in its batch may have all that is free; until one has succeeded, and close to
        the ceiling, jobs run one at a time. A listing whose last budget was *cut_short* needs a larger one.
        """
        limits = _LIMITS[self.unit]
        usual = AVERAGES_PER_JOB * self.average if self.average else None
        if usual and self.free >= 2 * usual and not cut_short:
            share = max(usual, SHARE_PER_JOB * self.free)
        elif alone and self.free >= (self.average or 0):
            share = self.free
        else:
            return None
        each = share if self.unit == "seconds" else int(share) // len(limits)
        granted = budget.model_copy(update={name: min(getattr(budget, name), each) for name in limits})
        is_cut = granted != budget
        if each <= 0 or (cut_short and is_cut and self._size(granted) <= self._size(cut_short)):
            return None
        return granted

    def reserve(self, budget: Budget) -> None:
        self.reserved += self._size(budget)

    def _size(self, budget: Budget) -> float:
        return float(sum(getattr(budget, name) for name in _LIMITS[self.unit]))


def headrooms(ledger: Ledger, live: Sequence[Job], settings: BatchSettings) -> list[Headroom]:
    tx, batch = ledger.tx, ledger.batch
    made = batch.counts.get(ItemState.SUCCEEDED, 0)
    mean = Spent(seconds=batch.spent.seconds / made, bytes=batch.spent.bytes // made) if made else None
    found = _under("batch", batch.ceiling, batch.spent, live, mean)
    if (daily := settings.daily_ceiling(batch.tenant)) != Ceiling():
        started = get_jobs(tx, items.started_jobs(tx, batch.tenant)).values()
        spent = batches.spent_today(tx, batch.tenant) + spent_by(job for job in started if job.finished_at)
        # A paused batch's waiting jobs must not hold up the others.
        active = [job for job in started if job.execution_id or not (job.finished_at or job.held)]
        found += _under("tenant", daily, spent, active, mean)
    return found


def _under(
    whose: str, ceiling: Ceiling, spent: Spent, live: Sequence[Job], mean: Spent | None
) -> list[Headroom]:
    found = []
    for name, unit, most in (("time", "seconds", ceiling.max_seconds), ("byte", "bytes", ceiling.max_bytes)):
        if most is not None:
            left, average = most - getattr(spent, unit), getattr(mean, unit) if mean else None
            found.append(
                Headroom(reason=f"{whose}_{name}_ceiling", unit=unit, left=left, reserved=0, average=average)
            )
            for job in live:
                found[-1].reserve(job.budget)
    return found
