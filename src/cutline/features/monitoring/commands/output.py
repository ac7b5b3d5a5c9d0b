"""Statistics as text."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from cutline.base.units import format_bytes, format_seconds, plural
from cutline.terminal.output import print_lines, print_table

if TYPE_CHECKING:
    from cutline.features.monitoring.service.stats import Stats, Summary
    from cutline.features.monitoring.store.levels import Levels
    from cutline.features.monitoring.store.timings import Timing

_GROUP = ("KIND", "CLASS", "POLICY")


def print_section(header: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    """A table after a blank line, or nothing where it has no rows."""
    if rows:
        print()
        print_table(header, rows, empty="")


def print_stats(stats: Stats) -> None:
    print_lines([*_headlines(stats), *_levels(stats.now)])
    measures = (
        ("queue delay", stats.queue_seconds, format_seconds),
        ("running time", stats.run_seconds, format_seconds),
        ("cancellation latency", stats.cancel_seconds, format_seconds),
        ("source bytes", stats.source_bytes, format_bytes),
        ("output bytes", stats.output_bytes, format_bytes),
    )
    print_section(
        ("MEASURE", "COUNT", "P50", "P95", "MAX", "TOTAL"),
        [
            (name, f"{each.count:,}", *_shown(show, each.p50, each.p95, each.max, each.total))
            for name, each, show in measures
            if each.count
        ],
    )
    print_section(
        (*_GROUP, "JOBS", "SUCCEEDED", "RETRIED", "QUEUE P95", "RUN P95", "CANCEL P95"),
        [
            (
                *(each.kind, each.content_class, each.policy_version),
                *(f"{count:,}" for count in (each.outcomes.jobs, each.outcomes.succeeded, each.retried_jobs)),
                *_shown(
                    format_seconds, each.queue_seconds.p95, each.run_seconds.p95, each.cancel_seconds.p95
                ),
            )
            for each in stats.by_group
        ],
    )
    print_section(
        (*_GROUP, "STAGE", "P50", "P95", "BYTES", "CANCELS", "CANCEL P95", "KILLS", "REPEATS"),
        [
            (
                *(each.kind, each.content_class, each.policy_version, each.stage),
                *_percentiles(each.seconds),
                *_shown(format_bytes, each.bytes.total or None),
                each.cancel_seconds.count or None,
                *_shown(format_seconds, each.cancel_seconds.p95),
                each.kills or None,
                each.repeated_attempts or None,
            )
            for each in stats.by_stage
        ],
    )
    print_section(
        ("PROVIDER", "LENGTH", "FORMAT", "PURCHASES", "TIMED OUT", "P50", "P95"),
        [
            (
                each.provider,
                each.length,
                each.format,
                each.purchases,
                each.timed_out,
                *_percentiles(each.seconds),
            )
            for each in stats.remote
        ],
    )
    print_section(
        ("RESULT", "REASON", "STAGE", "JOBS"),
        [(each.result, each.reason, each.stage, f"{each.jobs:,}") for each in stats.reasons],
    )


def print_timings(timings: Sequence[Timing]) -> None:
    rows = (
        (
            *(each.job_id, each.tenant, each.kind, each.content_class, each.policy_version),
            *(each.attempt, each.stage, f"{each.started_at:%Y-%m-%d %H:%M:%S}", format_seconds(each.seconds)),
        )
        for each in timings
    )
    header = ("JOB", "TENANT", *_GROUP, "ATTEMPT", "STAGE", "STARTED (UTC)", "TOOK")
    print_table(
        header, rows, empty="No timings. Only a sample of jobs has them: see monitoring.timings_share."
    )


def _headlines(stats: Stats) -> list[str]:
    ended = stats.outcomes
    opening = f"{plural(ended.jobs, 'job')} ended since {stats.since:%Y-%m-%d %H:%M} UTC"
    if not ended.jobs:
        return [f"{opening}."]
    rate = "" if ended.error_rate is None else f"Error rate {ended.error_rate:.1%}; "
    return [
        f"{opening}: {ended.succeeded:,} succeeded, {ended.failed:,} failed, {ended.timed_out:,} timed out, "
        f"{ended.over_budget:,} over budget, {ended.cancelled:,} cancelled on request.",
        f"{rate}{plural(stats.repeated_attempts, 'repeated attempt')}, "
        f"{plural(stats.late_results, 'late result')}, "
        f"{plural(stats.swept_objects, 'temporary object')} swept.",
    ]


def _levels(now: Levels) -> list[str]:
    queued, running, stopping = (
        sum(states[state] for states in now.jobs.values())
        for state in ("queued", "running", "cancel_requested")
    )
    stuck = sum(each.jobs for each in now.stuck_cancels)
    return [
        f"Now: {queued:,} queued, {running:,} running, {stopping:,} stopping ({stuck:,} stuck); "
        f"{plural(now.unswept_executions, 'unswept execution')}, "
        f"{plural(sum(now.unresolved_remote_jobs.values()), 'unresolved remote job')}, "
        f"{plural(sum(now.open_alerts.values()), 'open alert')}."
    ]


def _percentiles(seconds: Summary) -> list[str | None]:
    return _shown(format_seconds, seconds.p50, seconds.p95)


def _shown(show: Callable[[float], str], *values: float | None) -> list[str | None]:
    return [None if value is None else show(value) for value in values]
