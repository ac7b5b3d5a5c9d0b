"""Statistics of the jobs that ended in a window, and how things stand now."""

from __future__ import annotations

from datetime import datetime, timedelta

from pydantic import BaseModel, Field

from cutline.core.access.caller import Caller
from cutline.core.backend import Backend
from cutline.features.monitoring.chores.tallying import catch_up
from cutline.features.monitoring.measuring.measures import (
    GROUP_LABELS,
    Measure,
    Result,
    Totals,
    intervals_since,
    window_start,
)
from cutline.features.monitoring.measuring.statistics import Spread
from cutline.features.monitoring.service.figures import Outcomes, Summary, outcomes, summary
from cutline.features.monitoring.service.window import LAST_DAY, Window
from cutline.features.monitoring.settings import MONITORING
from cutline.features.monitoring.store import tallies
from cutline.features.monitoring.store.levels import Levels, read_levels

_STAGE_LABELS = (*GROUP_LABELS, "stage")
_STAGE_ORDER = "fetch normalize compress manifest submit wait download render verify publish".split()  # noqa: SIM905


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
