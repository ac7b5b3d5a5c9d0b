"""What proposed limits would have done to one finished job, judged by what it recorded."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from typing import Annotated, NamedTuple, Self

from pydantic import Field, model_validator
from pydantic_core import from_json

from cutline.core.jobs.budget import (
    ATTEMPT_BUDGET,
    ELAPSED_TIME_BUDGET,
    OUTPUT_BYTE_BUDGET,
    SOURCE_BYTE_BUDGET,
    BudgetRequest,
)
from cutline.core.jobs.endings import Outcome
from cutline.features.monitoring.measuring.measures import NONE
from cutline.features.monitoring.measuring.observing import QUEUED, Mark
from cutline.providers.settings import MAX_DEADLINE_SECONDS

DEADLINE_EXCEEDED = "deadline_exceeded"
FAILED_ATTEMPTS = (Outcome.RETRYABLE_ERROR, Outcome.LEASE_LOST)
_REMOTE_WAIT = "wait"


class Limits(BudgetRequest):
    """Each limit that is set takes the place of the one that a job had. The others stay as they were."""

    deadline_seconds: Annotated[float, Field(gt=0, le=MAX_DEADLINE_SECONDS, allow_inf_nan=False)] | None = (
        Field(default=None, description="For bought clips, counted from the submit.")
    )

    @model_validator(mode="after")
    def _has_a_limit(self) -> Self:
        if all(getattr(self, name) is None for name in Limits.model_fields):
            raise ValueError("wanted at least one limit, of bytes, seconds, attempts or deadline")
        return self

    @property
    def only_deadline(self) -> bool:
        return all(getattr(self, name) is None for name in BudgetRequest.model_fields)


class Recorded(NamedTuple):
    """A finished job. The stage figures stay JSON text, since those of most jobs are never needed."""

    id: str
    tenant: str
    state: str
    reason: str | None
    cancel_actor: str | None
    content_class: str | None
    source_bytes: int
    output_bytes: int
    seconds: float
    attempts: int
    stage_seconds: str
    stage_bytes: str
    deadline_at: datetime | None
    deadline_seconds: float | None
    waited_seconds: float | None

    @property
    def ran_out_of_deadline(self) -> bool:
        return self.reason == DEADLINE_EXCEEDED and self.cancel_actor is None

    @property
    def waited(self) -> float:
        """How long after its submit the job is known to have been unfinished, whoever noticed when."""
        if self.deadline_seconds is None or self.waited_seconds is None:
            return 0.0
        if self.ran_out_of_deadline:
            return self.deadline_seconds + 1e-6  # So that the same deadline stops it again.
        return min(self.waited_seconds, self.deadline_seconds)


class Used(NamedTuple):
    """A job's running totals at the end of a *stage*."""

    stage: str
    source_bytes: float = 0
    output_bytes: float = 0
    seconds: float = 0
    waited: float = 0
    failed_attempts: int = 0


class Stop(NamedTuple):
    reason: str
    stage: str
    limit: float
    used: float


class Judge:
    def __init__(self, limits: Limits) -> None:
        proposed = (
            (SOURCE_BYTE_BUDGET, "source_bytes", limits.max_source_bytes),
            (OUTPUT_BYTE_BUDGET, "output_bytes", limits.max_output_bytes),
            (ELAPSED_TIME_BUDGET, "seconds", limits.max_seconds),
            (DEADLINE_EXCEEDED, "waited", limits.deadline_seconds),
        )
        self._ceilings = [(reason, name, limit) for reason, name, limit in proposed if limit is not None]
        self._max_attempts = limits.max_attempts

    def may_stop(self, job: Recorded, *, repeated: bool) -> bool:
        """False only where the job's totals rule it out."""
        if repeated and self._max_attempts is not None and job.attempts >= self._max_attempts:
            return True
        return any(getattr(job, name) > limit for _, name, limit in self._ceilings)

    def stop(self, job: Recorded, trail: Sequence[Mark] | None = None) -> Stop | None:
        """The first limit that the job would have run into. One that made several attempts needs its *trail*.

        A limit is broken by going past it, and not by reaching it. Attempts run out when the last fails.
        """
        before = Used(QUEUED)
        for used in _along_the_trail(job, trail) if trail else _in_one_attempt(job):
            if stop := self._first_passed(job, before, used):
                return stop
            if self._max_attempts is not None and used.failed_attempts >= self._max_attempts:
                return Stop(ATTEMPT_BUDGET, used.stage, self._max_attempts, job.attempts)
            before = used
        return self._first_passed(
            job, before, Used(before.stage, job.source_bytes, job.output_bytes, job.seconds, job.waited)
        )

    def _first_passed(self, job: Recorded, before: Used, after: Used) -> Stop | None:
        """Within a stage, everything is taken to be used at an even pace."""
        first, soonest = None, 2.0
        for reason, name, limit in self._ceilings:
            if (end := getattr(after, name)) > limit:
                start = getattr(before, name)
                if (when := (limit - start) / (end - start)) < soonest:
                    first, soonest = Stop(reason, after.stage, limit, round(getattr(job, name), 3)), when
        return first


def _in_one_attempt(job: Recorded) -> Iterator[Used]:
    """Sources are read in the first stage that moves bytes, and output is written in the last."""
    stages: dict[str, float] = from_json(job.stage_seconds)
    moving = [stage for stage, size in from_json(job.stage_bytes).items() if size] or [NONE]
    waits = _waits(stages, job.waited) if job.deadline_seconds else {}
    source_bytes = output_bytes = 0
    seconds = 0.0
    for stage, spent in stages.items():
        seconds += spent
        if stage == moving[0]:
            source_bytes = job.source_bytes
        if stage == moving[-1]:
            output_bytes = job.output_bytes
        yield Used(stage, source_bytes, output_bytes, min(seconds, job.seconds), waits.get(stage, 0))


def _waits(stages: dict[str, float], waited: float) -> dict[str, float]:
    """Time since the submit at each stage's end, worked back from the last: only `wait` is off the meter."""
    waits = {}
    for stage, spent in reversed(stages.items()):
        waits[stage] = waited
        if stage in ("verify", "publish"):  # The deadline stands still once the clip is downloaded.
            continue
        if stage == "submit":
            break
        waited = min(waited, stages.get("submit", 0)) if stage == _REMOTE_WAIT else waited - spent
    return waits


def _along_the_trail(job: Recorded, trail: Iterable[Mark]) -> Iterator[Used]:
    used = Used(QUEUED)
    for mark in trail:
        waited = 0.0
        if job.deadline_at and job.deadline_seconds:
            waited = min(job.waited, job.deadline_seconds - (job.deadline_at - mark.at).total_seconds())
        if "source_bytes" in (totals := mark.detail):
            # An error during a cancel ends the job as that cancel, and uses up no attempt.
            failed = totals.get("outcome") in FAILED_ATTEMPTS and "cancel_seconds" not in totals
            used = Used(
                totals["stage"] or NONE,
                totals["source_bytes"],
                totals["output_bytes"],
                totals["seconds"],
                waited,
                used.failed_attempts + (failed and mark.type != "job.timed_out"),
            )
            yield used
        elif mark.type in ("job.running", "job.timed_out"):
            yield (used := used._replace(stage=QUEUED, waited=waited))
