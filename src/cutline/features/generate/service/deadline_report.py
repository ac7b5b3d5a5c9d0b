"""The deadlines that a tenant's clips would get now, and how each provider's policies have fared."""

from __future__ import annotations

from datetime import timedelta

from pydantic import BaseModel, Field

from cutline.core.access.caller import Caller
from cutline.core.backend import Backend
from cutline.features.generate.settings import PROVIDERS
from cutline.features.generate.store import remote_history
from cutline.providers.deadlines import HISTORY_RUNS, adaptive_seconds

DEFAULT_DAYS = 30
MAX_DAYS = 3650
MAX_CLASSES = 200


class ClassDeadline(BaseModel):
    provider: str
    model: str | None
    clip_class: str
    runs: int
    unfinished: int = Field(description="The runs that count only as lower bounds.")
    learned: bool = Field(description="False while there are fewer runs than `min_samples`.")
    adaptive_seconds: float


class ArmResult(BaseModel):
    """Ended purchases that left the choice of deadline to the settings."""

    provider: str
    arm: str
    policy: str
    jobs: int
    succeeded: int
    timed_out: int
    clips_checked: int
    clips_passed: int
    mean_deadline_seconds: float
    mean_seconds: float | None = Field(description="From submit to download, of those that succeeded.")
    mean_bytes: float | None


class DeadlineReport(BaseModel):
    days: float
    classes: list[ClassDeadline]
    arms: list[ArmResult]


def deadline_report(backend: Backend, caller: Caller, *, days: float = DEFAULT_DAYS) -> DeadlineReport:
    classes = []
    with backend.database.read() as tx:
        since = tx.now - timedelta(days=days)
        arms = [
            ArmResult.model_validate(totals) for totals in remote_history.arm_totals(tx, caller.tenant, since)
        ]
        for group in remote_history.groups_since(tx, caller.tenant, since, MAX_CLASSES):
            if (table := PROVIDERS.of(backend.settings).get(group.provider)) is None:
                continue
            history = remote_history.durations(tx, group, HISTORY_RUNS)
            classes.append(
                ClassDeadline(
                    provider=group.provider,
                    model=group.model,
                    clip_class=group.clip_class,
                    runs=len(history),
                    unfinished=sum(not run.finished for run in history),
                    learned=len(history) >= table.deadline.min_samples,
                    adaptive_seconds=round(adaptive_seconds(history, table.deadline), 1),
                )
            )
    return DeadlineReport(days=days, classes=classes, arms=arms)
