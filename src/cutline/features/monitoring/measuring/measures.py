"""What is measured of finished jobs, by which labels and periods of time. No label holds a user's text."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from enum import StrEnum
from typing import NamedTuple

from cutline.core.jobs.budget import ATTEMPT_BUDGET
from cutline.core.jobs.names import POLICY_ACTOR
from cutline.core.jobs.states import State
from cutline.features.batches.records import REPLACED
from cutline.features.monitoring.measuring.statistics import Spread

# In place of a tenant, whose name cannot be this.
INSTALLATION = "*"

UNCLASSIFIED = "unclassified"
PROMPT = "prompt"
NONE = "none"

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


class Result(StrEnum):
    """How a job ended, as an operator sorts them."""

    SUCCEEDED = "succeeded"
    FAILED = "failed"  # A permanent error, or an error on every attempt.
    TIMED_OUT = "timed_out"
    OVER_BUDGET = "over_budget"
    CANCELLED = "cancelled"  # On request, or replaced by a later batch, which is no error.


class Measure(StrEnum):
    JOBS = "jobs"
    RETRIED_JOBS = "retried_jobs"
    ATTEMPTS = "attempts"
    REPEATS = "repeats"
    QUEUE_SECONDS = "queue_seconds"
    RUN_SECONDS = "run_seconds"
    SOURCE_BYTES = "source_bytes"
    OUTPUT_BYTES = "output_bytes"
    STAGE_SECONDS = "stage_seconds"
    STAGE_BYTES = "stage_bytes"
    CANCEL_SECONDS = "cancel_seconds"
    KILLS = "kills"
    REMOTE_SECONDS = "remote_seconds"
    REMOTE_COST = "remote_cost"
    LATE_RESULTS = "late_results"
    SWEPT_OBJECTS = "swept_objects"


GROUP_LABELS = ("kind", "content_class", "policy_version")
# Tallies store the values by position, so a change here needs a migration.
OWN_LABELS: Mapping[Measure, tuple[str, ...]] = {
    Measure.JOBS: ("result", "reason", "stage"),
    Measure.REPEATS: ("stage", "reason"),
    Measure.QUEUE_SECONDS: ("priority",),
    Measure.STAGE_SECONDS: ("stage", "cut_short"),
    Measure.STAGE_BYTES: ("stage",),
    Measure.CANCEL_SECONDS: ("stage",),
    Measure.KILLS: ("stage",),
    Measure.REMOTE_SECONDS: ("provider", "length", "format", "result"),
    Measure.REMOTE_COST: ("provider", "unit"),
    Measure.LATE_RESULTS: ("provider", "outcome"),
}

Labels = tuple[str, ...]
Spreads = dict[Labels, Spread]
"""In a tally, each key is a measure's name followed by the values of its own labels."""


class TallyKey(NamedTuple):
    period: str
    tenant: str
    start: datetime
    kind: str
    content_class: str
    policy_version: str


@dataclass(kw_only=True)
class Tally:
    """The measures of one group of jobs in one interval of time, of which *first_at* is the earliest."""

    key: TallyKey
    first_at: datetime
    spreads: Spreads

    def add(self, other: Tally) -> None:
        self.first_at = min(self.first_at, other.first_at)
        for labels, spread in other.spreads.items():
            add_to(self.spreads, labels, spread)


class Totals:
    """Tallies added up, to be read by any of a measure's labels."""

    def __init__(self, tallies: Iterable[Tally]) -> None:
        self._measures: defaultdict[str, Spreads] = defaultdict(dict)
        for tally in tallies:
            group = tally.key[-len(GROUP_LABELS) :]
            for labels, spread in tally.spreads.items():
                add_to(self._measures[labels[0]], (*group, *labels[1:]), spread)  # type: ignore[arg-type]

    def by(self, measure: Measure, *names: str, **equal: str) -> Spreads:
        """*measure* for each set of values of the labels *names*, over the jobs whose labels are *equal*."""
        known = labels_of(measure)
        kept = [known.index(name) for name in names]
        wanted = [(known.index(name), value) for name, value in equal.items()]
        found: Spreads = {}
        for labels, spread in sorted(self._measures[measure].items()):
            if all(labels[position] == value for position, value in wanted):
                add_to(found, tuple(labels[position] for position in kept), spread)
        return found

    def of(self, measure: Measure, **equal: str) -> Spread:
        return self.by(measure, **equal).get((), Spread())


def first_seen(tallies: Iterable[Tally]) -> dict[str, datetime]:
    """When a job first ended under each policy version, earliest first."""
    seen: dict[str, datetime] = {}
    for tally in sorted(tallies, key=lambda tally: tally.first_at):
        if tally.key.policy_version != NONE:
            seen.setdefault(tally.key.policy_version, tally.first_at)
    return seen


def labels_of(measure: Measure) -> Labels:
    return GROUP_LABELS + OWN_LABELS.get(measure, ())


def add_to(spreads: Spreads, labels: Labels, spread: Spread) -> None:
    if (held := spreads.get(labels)) is None:
        held = spreads[labels] = Spread()
    held.add(spread)


def result_of(state: str, reason: str | None, cancel_actor: str | None) -> Result:
    """Who cancelled decides, since a person may give any reason code."""
    if state != State.CANCELLED:
        return Result(state)
    if cancel_actor is None and reason == ATTEMPT_BUDGET:
        return Result.FAILED
    return Result.OVER_BUDGET if cancel_actor == POLICY_ACTOR and reason != REPLACED else Result.CANCELLED


def input_class(content_class: str | None, *, bought_from_text: bool) -> str:
    """A job that ends before its pictures are decoded has no class."""
    return content_class or (PROMPT if bought_from_text else UNCLASSIFIED)


@dataclass(frozen=True, kw_only=True)
class Period:
    name: str
    length: timedelta
    kept: timedelta | None = None

    def floor(self, time: datetime) -> datetime:
        return time - (time - EPOCH) % self.length

    def ceiling(self, time: datetime) -> datetime:
        return time + (EPOCH - time) % self.length

    def still_holds(self, time: datetime, now: datetime) -> bool:
        return self.kept is None or self.floor(time) > now - self.kept


FIVE_MINUTES = Period(name="5m", length=timedelta(minutes=5), kept=timedelta(days=3))
HOUR = Period(name="hour", length=timedelta(hours=1), kept=timedelta(days=100))
DAY = Period(name="day", length=timedelta(days=1))
ALL_TIME = Period(name="all", length=timedelta(days=365_000))
PERIODS = (DAY, HOUR, FIVE_MINUTES)


@dataclass(frozen=True, kw_only=True)
class Intervals:
    """Those of *period* that begin from *start*, and before *end*."""

    period: Period
    start: datetime
    end: datetime


def window_start(now: datetime, length: timedelta) -> datetime:
    """*length* before *now*, rounded down to the finest interval that is still kept."""
    start = now - length
    return next(period for period in reversed(PERIODS) if period.still_holds(start, now)).floor(start)


def intervals_since(start: datetime, now: datetime) -> list[Intervals]:
    return list(intervals_between(start, DAY.floor(now) + DAY.length))


def intervals_between(
    start: datetime, end: datetime, periods: Sequence[Period] = PERIODS
) -> Iterator[Intervals]:
    """The fewest intervals that cover the time exactly once. Both ends must lie between intervals."""
    if start >= end:
        return
    period, *finer = periods
    first, last = period.ceiling(start), period.floor(end)
    if first >= last:
        yield from intervals_between(start, end, finer)
        return
    yield from intervals_between(start, first, finer)
    yield Intervals(period=period, start=first, end=last)
    yield from intervals_between(last, end, finer)
