"""Statistics of the jobs that ended in a window: totals, a series for charts, and the slowest timings."""

from __future__ import annotations

from collections import defaultdict
from datetime import datetime, timedelta

from pydantic import BaseModel, Field

from cutline.core.access.caller import Caller
from cutline.core.backend import Backend
from cutline.core.jobs.names import ShortText
from cutline.core.service.pages import MAX_PAGE_SIZE, Items
from cutline.features.monitoring.chores.tallying import catch_up
from cutline.features.monitoring.measuring.measures import (
    DAY,
    FIVE_MINUTES,
    GROUP_LABELS,
    HOUR,
    Intervals,
    Measure,
    Result,
    Totals,
    intervals_since,
    window_start,
)
from cutline.features.monitoring.measuring.observing import Timing
from cutline.features.monitoring.measuring.statistics import Spread
from cutline.features.monitoring.service.window import LAST_DAY, Window
from cutline.features.monitoring.settings import MONITORING
from cutline.features.monitoring.store import tallies, timings
from cutline.features.monitoring.store.levels import Levels, read_levels

_STAGE_LABELS = (*GROUP_LABELS, "stage")
_STAGE_ORDER = (
    *("rehearse", "fetch", "normalize", "compress", "manifest", "narrate"),
    *("submit", "wait", "download", "render", "verify", "publish"),
)

_TIMES = (Measure.QUEUE_SECONDS, Measure.RUN_SECONDS, Measure.CANCEL_SECONDS)
_CHARTED = {*_TIMES, Measure.JOBS, Measure.REPEATS, Measure.SOURCE_BYTES, Measure.OUTPUT_BYTES}


class Summary(BaseModel):
    """The percentiles come from a histogram, and are within 28% of the true ones. The rest is exact."""

    count: int
    total: float
    mean: float | None
    p50: float | None
    p95: float | None
    max: float | None


class Outcomes(BaseModel):
    jobs: int
    succeeded: int
    failed: int = Field(description="With a permanent error, or with an error on every attempt.")
    timed_out: int
    over_budget: int
    cancelled: int = Field(description="On request.")
    error_rate: float | None = Field(
        description="Failed, timed out and over budget, as a share of the jobs that nobody asked to cancel."
    )


def summary(spread: Spread) -> Summary:
    if not spread.count:
        return Summary(count=0, total=0, mean=None, p50=None, p95=None, max=None)
    return Summary(
        count=spread.count,
        total=round(spread.total, 3),
        mean=round(spread.total / spread.count, 3),
        p50=round(spread.quantile(0.5), 3),
        p95=round(spread.quantile(0.95), 3),
        max=round(spread.most, 3),
    )


def outcomes(totals: Totals, **equal: str) -> Outcomes:
    found = {result: spread.count for (result,), spread in totals.by(Measure.JOBS, "result", **equal).items()}
    counts = {result.value: found.get(result, 0) for result in Result}
    jobs = sum(counts.values())
    left_to_run = jobs - counts[Result.CANCELLED]
    errors = counts[Result.FAILED] + counts[Result.TIMED_OUT] + counts[Result.OVER_BUDGET]
    return Outcomes(jobs=jobs, error_rate=round(errors / left_to_run, 4) if left_to_run else None, **counts)


class Group(BaseModel):
    kind: str
    content_class: str
    policy_version: str


class Figures(BaseModel):
    outcomes: Outcomes
    retried_jobs: int = Field(description="That took several attempts, and that nobody asked to cancel.")
    repeated_attempts: int = Field(description="After an error, a lost lease or a worker's shutdown.")
    queue_seconds: Summary = Field(description="Of each attempt.")
    run_seconds: Summary
    cancel_seconds: Summary = Field(description="From the request to the terminal state, of running jobs.")
    source_bytes: Summary
    output_bytes: Summary
    swept_objects: int = Field(description="Temporary objects that ended executions had left behind.")
    late_results: int = Field(description="Clips that providers finished after their jobs had ended.")


class GroupStats(Figures, Group):
    pass


class StageStats(Group):
    stage: str
    seconds: Summary = Field(description="Of the jobs that got through this stage.")
    cut_short_seconds: float = Field(description="Spent by the jobs that ended in it, in all.")
    bytes: Summary
    cancel_seconds: Summary = Field(description="Of the cancels that were requested during this stage.")
    kills: int = Field(description="Cancels that had to kill the media process.")
    repeated_attempts: int = Field(description="That followed an attempt which ended in this stage.")


class RemoteStats(BaseModel):
    provider: str
    length: str
    format: str
    purchases: int
    timed_out: int
    seconds: Summary = Field(description="From submit to publishing, of those that succeeded.")


class ReasonCount(BaseModel):
    result: Result
    reason: str
    stage: str
    jobs: int


class Stats(Figures):
    since: datetime
    until: datetime
    complete: bool = Field(description="False while some finished jobs are still to be counted.")
    now: Levels
    by_group: list[GroupStats]
    by_stage: list[StageStats]
    remote: list[RemoteStats]
    reasons: list[ReasonCount] = Field(description="Why jobs failed or were stopped, commonest first.")


def get_stats(backend: Backend, caller: Caller, window: Window = LAST_DAY) -> Stats:
    """The window starts at the nearest interval of the tallies at or before the time that was asked for."""
    complete = catch_up(backend)
    with backend.database.read() as tx:
        since, until = window_start(tx.now, timedelta(hours=window.hours)), tx.now
        totals = Totals(tallies.read(tx, caller.scope, intervals_since(since, until), window.kind))
        levels = read_levels(tx, caller.scope, window.kind, MONITORING.of(backend.settings))
    groups = [dict(zip(GROUP_LABELS, key, strict=True)) for key in totals.by(Measure.JOBS, *GROUP_LABELS)]
    return Stats(
        **dict(_figures(totals)),
        since=since,
        until=until,
        complete=complete,
        now=levels,
        by_group=[GroupStats(**group, **dict(_figures(totals, **group))) for group in groups],
        by_stage=_stages(totals),
        remote=_remote(totals),
        reasons=_reasons(totals),
    )


def _figures(totals: Totals, **group: str) -> Figures:
    return Figures(
        outcomes=outcomes(totals, **group),
        retried_jobs=totals.of(Measure.RETRIED_JOBS, **group).count,
        repeated_attempts=totals.of(Measure.REPEATS, **group).count,
        queue_seconds=summary(totals.of(Measure.QUEUE_SECONDS, **group)),
        run_seconds=summary(totals.of(Measure.RUN_SECONDS, **group)),
        cancel_seconds=summary(totals.of(Measure.CANCEL_SECONDS, **group)),
        source_bytes=summary(totals.of(Measure.SOURCE_BYTES, **group)),
        output_bytes=summary(totals.of(Measure.OUTPUT_BYTES, **group)),
        swept_objects=round(totals.of(Measure.SWEPT_OBJECTS, **group).total),
        late_results=totals.of(Measure.LATE_RESULTS, **group).count,
    )


def _stages(totals: Totals) -> list[StageStats]:
    found = [totals.by(Measure.STAGE_SECONDS, *_STAGE_LABELS, cut_short=value) for value in ("no", "yes")]
    others = (Measure.STAGE_BYTES, Measure.CANCEL_SECONDS, Measure.KILLS, Measure.REPEATS)
    found += [totals.by(measure, *_STAGE_LABELS) for measure in others]
    rank = {stage: position for position, stage in enumerate(_STAGE_ORDER)}
    stages = []
    for key in sorted(set().union(*found), key=lambda key: (key[:-1], rank.get(key[-1], len(rank)), key)):
        seconds, cut_short, size, cancels, kills, repeats = (spreads.get(key, Spread()) for spreads in found)
        stages.append(
            StageStats(
                **dict(zip(_STAGE_LABELS, key, strict=True)),
                seconds=summary(seconds),
                cut_short_seconds=round(cut_short.total, 3),
                bytes=summary(size),
                cancel_seconds=summary(cancels),
                kills=kills.count,
                repeated_attempts=repeats.count,
            )
        )
    return stages


def _remote(totals: Totals) -> list[RemoteStats]:
    names = ("provider", "length", "format")
    succeeded, timed_out = (
        totals.by(Measure.REMOTE_SECONDS, *names, result=result)
        for result in (Result.SUCCEEDED, Result.TIMED_OUT)
    )
    return [
        RemoteStats(
            **dict(zip(names, key, strict=True)),
            purchases=bought.count,
            timed_out=timed_out.get(key, Spread()).count,
            seconds=summary(succeeded.get(key, Spread())),
        )
        for key, bought in sorted(totals.by(Measure.REMOTE_SECONDS, *names).items())
    ]


def _reasons(totals: Totals) -> list[ReasonCount]:
    found = [
        ReasonCount(result=Result(result), reason=reason, stage=stage, jobs=spread.count)
        for (result, reason, stage), spread in totals.by(Measure.JOBS, "result", "reason", "stage").items()
        if result not in (Result.SUCCEEDED, Result.CANCELLED)
    ]
    return sorted(found, key=lambda each: -each.jobs)


class Point(BaseModel):
    """The jobs that ended in one step."""

    start: datetime
    outcomes: Outcomes
    repeated_attempts: int
    queue_seconds: Summary
    run_seconds: Summary
    cancel_seconds: Summary
    source_bytes: int
    output_bytes: int


class Series(BaseModel):
    step_seconds: int = Field(description="Five minutes for up to 6 hours, an hour up to 7 days, else a day.")
    items: list[Point] = Field(description="Oldest first, with no gaps. The last step is still under way.")


def get_series(backend: Backend, caller: Caller, window: Window = LAST_DAY) -> Series:
    period = FIVE_MINUTES if window.hours <= 6 else HOUR if window.hours <= 7 * 24 else DAY
    catch_up(backend)
    by_start = defaultdict(list)
    with backend.database.read() as tx:
        first = period.floor(tx.now - timedelta(hours=window.hours))
        intervals = Intervals(period=period, start=first, end=period.floor(tx.now) + period.length)
        for tally in tallies.read(tx, caller.scope, [intervals], window.kind, _CHARTED):
            by_start[tally.key.start].append(tally)
    starts = (first + step * period.length for step in range((intervals.end - first) // period.length))
    return Series(
        step_seconds=round(period.length.total_seconds()),
        items=[_point(start, Totals(by_start[start])) for start in starts],
    )


def _point(start: datetime, totals: Totals) -> Point:
    return Point(
        start=start,
        outcomes=outcomes(totals),
        repeated_attempts=totals.of(Measure.REPEATS).count,
        source_bytes=round(totals.of(Measure.SOURCE_BYTES).total),
        output_bytes=round(totals.of(Measure.OUTPUT_BYTES).total),
        **{measure.value: summary(totals.of(measure)) for measure in _TIMES},
    )


class TimingFilter(Window):
    stage: ShortText | None = Field(default=None, description="A stage's name, `queued` or `cancelling`.")
    content_class: ShortText | None = None
    policy_version: ShortText | None = None
    limit: int = Field(default=20, ge=1, le=MAX_PAGE_SIZE)


def slowest_timings(backend: Backend, caller: Caller, wanted: TimingFilter) -> Items[Timing]:
    catch_up(backend)
    equal = wanted.model_dump(include={"stage", "content_class", "policy_version"})
    with backend.database.read() as tx:
        since = tx.now - timedelta(hours=wanted.hours)
        return Items(
            items=timings.slowest(tx, since, wanted.kind, wanted.limit, tenant=caller.scope, **equal)
        )
