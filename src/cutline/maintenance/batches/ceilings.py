"""Whether a batch can afford another job."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

from cutline.jobs.batches import BatchSettings, Ceiling, ItemState, Spent
from cutline.jobs.budget import Budget
from cutline.jobs.record import Job
from cutline.store import batch_items, batches
from cutline.store.batch_ledger import Ledger, spent_by
from cutline.store.jobs import get_jobs


@dataclass(kw_only=True)
class Allowance:
    """What is left under one ceiling, and the reason code for pausing when that runs out."""

    reason: str
    left: float
    per_job: float | None
    limits: tuple[str, ...]
    live: list[float]

    def affords_another(self) -> bool:
        """Each live job is expected to use what the average one did. Until one has succeeded, go singly."""
        if self.per_job is None:
            return not self.live and self.left > 0
        promised = sum(max(used, self.per_job) for used in self.live)
        return self.left - promised >= self.per_job and self.left > 0

    def bound(self, budget: Budget) -> Budget:
        """No job may use more than is left, whatever the average promised."""
        left = max(math.ceil(self.left), 1) if "max_seconds" not in self.limits else self.left
        return budget.model_copy(update={name: min(getattr(budget, name), left) for name in self.limits})


def allowances(ledger: Ledger, live: Sequence[Job], settings: BatchSettings) -> list[Allowance]:
    tx, batch = ledger.tx, ledger.batch
    made = batch.counts.get(ItemState.SUCCEEDED, 0)
    mean = Spent(seconds=batch.spent.seconds / made, bytes=batch.spent.bytes // made) if made else None
    found = _under("batch", batch.ceiling, batch.spent, live, mean)
    if (daily := settings.daily_ceiling(batch.tenant)) != Ceiling():
        all_live = list(get_jobs(tx, batch_items.started_jobs(tx, batch.tenant)).values())
        # A paused batch's waiting jobs must not hold up the others.
        counted = [job for job in all_live if job.batch_id == batch.id or job.execution_id or job.finished_at]
        found += _under("tenant", daily, batches.spent_today(tx, batch.tenant), counted, mean)
    return found


def _under(
    whose: str, ceiling: Ceiling, spent: Spent, live: Sequence[Job], mean: Spent | None
) -> list[Allowance]:
    units = (
        ("time", "seconds", ceiling.max_seconds, ("max_seconds",)),
        ("byte", "bytes", ceiling.max_bytes, ("max_source_bytes", "max_output_bytes")),
    )
    return [
        Allowance(
            reason=f"{whose}_{name}_ceiling",
            left=most - getattr(spent, unit),
            per_job=getattr(mean, unit) if mean else None,
            limits=limits,
            live=[getattr(spent_by([job]), unit) for job in live],
        )
        for name, unit, most, limits in units
        if most is not None
    ]
