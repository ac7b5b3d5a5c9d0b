"""Prometheus metrics. They come from the database, so every server gives the same ones."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass

from prometheus_client import Metric, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily
from prometheus_client.utils import floatToGoString

from cutline.base.errors import Forbidden
from cutline.core.access.caller import Caller
from cutline.core.backend import Backend
from cutline.features.monitoring.chores.tallying import catch_up
from cutline.features.monitoring.measuring.measures import (
    ALL_TIME,
    EPOCH,
    GROUP_LABELS,
    Intervals,
    Labels,
    Measure,
    Totals,
    first_seen,
    labels_of,
)
from cutline.features.monitoring.measuring.statistics import BOUNDS
from cutline.features.monitoring.settings import MONITORING
from cutline.features.monitoring.store import tallies, tallying
from cutline.features.monitoring.store.levels import Levels, read_levels

CONTENT_TYPE = "text/plain; version=0.0.4; charset=utf-8"

# Each counter is the sum of its measure's values.
COUNTERS = {
    "jobs": (Measure.JOBS, "Jobs that have ended. The result `cancelled` is a request, and no error."),
    "attempts": (Measure.ATTEMPTS, "Attempts that ended jobs made."),
    "retried_jobs": (
        Measure.RETRIED_JOBS,
        "Jobs that took several attempts, apart from those cancelled on request.",
    ),
    "repeated_attempts": (
        Measure.REPEATS,
        "Attempts that followed another, by where and why that one ended.",
    ),
    "cancel_kills": (Measure.KILLS, "Cancels that had to kill the media process."),
    "source_bytes": (Measure.SOURCE_BYTES, "Bytes that jobs read."),
    "output_bytes": (Measure.OUTPUT_BYTES, "Bytes that jobs wrote."),
    "stage_bytes": (Measure.STAGE_BYTES, "Bytes that each stage read or wrote."),
    "swept_objects": (Measure.SWEPT_OBJECTS, "Temporary objects that were removed after their execution."),
    "late_results": (Measure.LATE_RESULTS, "Clips that providers finished after their jobs had ended."),
}
# The lowest and highest bucket, in seconds.
HISTOGRAMS = {
    Measure.CANCEL_SECONDS: (0.025, 100, "From the request to cancel a running job to its terminal state."),
    Measure.QUEUE_SECONDS: (0.1, 10_000, "How long each attempt waited for a worker."),
    Measure.RUN_SECONDS: (0.4, 1000, "A job's running time, over all its attempts."),
    Measure.STAGE_SECONDS: (0.1, 630, "A job's running time in each stage."),
    Measure.REMOTE_SECONDS: (2.5, 10_000, "From the submit to a provider until the job ended."),
}
_EXPOSED_BOUNDS = BOUNDS[::2]  # 1, 1.6, 2.5, 4, 6.3 and so on.


@dataclass(frozen=True)
class _Collected:
    metrics: Iterable[Metric]

    def collect(self) -> Iterable[Metric]:
        return self.metrics


def exposition(backend: Backend, caller: Caller, kinds: Collection[str]) -> bytes:
    """The metrics in Prometheus's text format. No counter ever falls: tallies outlive their jobs."""
    if not caller.all_tenants:
        raise Forbidden("Metrics are of the whole installation, so they need a key that has no tenant.")
    catch_up(backend)
    with backend.database.read() as tx:
        ever = Intervals(period=ALL_TIME, start=EPOCH, end=EPOCH + ALL_TIME.length)
        found = tallies.read(tx, None, [ever], kinds)
        levels = read_levels(tx, None, kinds, MONITORING.of(backend.settings))
        backlog = tallying.count_untallied(tx)
    totals = Totals(found)
    policies: dict[Labels, float] = {(version,): at.timestamp() for version, at in first_seen(found).items()}
    metrics = [
        *_counters(totals),
        *_histograms(totals),
        *_gauges(levels),
        _gauge("uncounted_jobs", "Ended jobs that the counters do not include yet.", (), {(): backlog}),
        _gauge(
            "policy_first_seen_timestamp_seconds", "When its first job ended.", ("policy_version",), policies
        ),
    ]
    return generate_latest(_Collected(metrics))


def _counters(totals: Totals) -> Iterator[Metric]:
    for name, (measure, description) in COUNTERS.items():
        family = CounterMetricFamily(f"cutline_{name}", description, labels=labels_of(measure))
        for values, spread in totals.by(measure, *labels_of(measure)).items():
            family.add_metric(values, spread.total)
        yield family


def _histograms(totals: Totals) -> Iterator[Metric]:
    for measure, (lowest, highest, description) in HISTOGRAMS.items():
        bounds = [*(bound for bound in _EXPOSED_BOUNDS if lowest <= bound <= highest), math.inf]
        names = [floatToGoString(bound) for bound in bounds]  # type: ignore[no-untyped-call]
        family = HistogramMetricFamily(f"cutline_{measure}", description, labels=labels_of(measure))
        for values, spread in totals.by(measure, *labels_of(measure)).items():
            counts = (spread.count - spread.above(bound) for bound in bounds)
            family.add_metric(values, list(zip(names, counts, strict=True)), spread.total)
        yield family


def _gauges(levels: Levels) -> Iterator[Metric]:
    live: dict[Labels, float] = {
        (kind, state): count for kind, states in levels.jobs.items() for state, count in states.items()
    }
    yield _gauge("unfinished_jobs", "Jobs that have not ended.", ("kind", "state"), live)
    yield _gauge(
        "stuck_cancels",
        "Jobs in cancel_requested for longer than monitoring.stuck_cancel_seconds.",
        (*GROUP_LABELS, "stage"),
        {
            (each.kind, each.content_class, each.policy_version, each.stage): each.jobs
            for each in levels.stuck_cancels
        },
    )
    for name, label, description in (
        ("longest_wait_seconds", "kind", "The longest that a single job has now been waiting for a worker."),
        ("unresolved_remote_jobs", "provider", "Ended jobs whose remote work is not settled yet."),
        ("open_alerts", "alert", "What `cutline alerts` lists."),
    ):
        yield _gauge(
            name, description, (label,), {(key,): value for key, value in getattr(levels, name).items()}
        )
    for name, description in (
        ("unswept_executions", "Executions whose temporary objects outlived monitoring.unswept_seconds."),
        ("stored_late_results", "Late results that are in storage."),
    ):
        yield _gauge(name, description, (), {(): getattr(levels, name)})


def _gauge(name: str, description: str, labels: Labels, samples: Mapping[Labels, float]) -> Metric:
    family = GaugeMetricFamily(f"cutline_{name}", description, labels=labels)
    for values, value in samples.items():
        family.add_metric(values, value)
    return family
