"""Raises and clears the installation's alerts: on trends, and on work that is stuck."""

from __future__ import annotations

from collections.abc import Iterator
from datetime import timedelta

from cutline.base.units import format_seconds, plural
from cutline.core.backend import Backend
from cutline.core.kinds import listed_kinds
from cutline.core.store.database import Transaction
from cutline.features.monitoring.chores.tallying import catch_up
from cutline.features.monitoring.measuring.measures import intervals_between, intervals_since, window_start
from cutline.features.monitoring.measuring.trends import RULES, Comparison, Finding, find_rises
from cutline.features.monitoring.settings import MONITORING, MonitoringSettings
from cutline.features.monitoring.store import alerts, tallies
from cutline.features.monitoring.store.levels import Levels, read_levels

STUCK_CANCELS, QUEUE_STALLED, UNSWEPT_OBJECTS = LEVEL_KINDS = (
    "stuck_cancels",
    "queue_stalled",
    "unswept_objects",
)
TREND_KINDS = tuple(rule.kind for rule in RULES)


def watch(backend: Backend) -> None:
    """Trends are left as they are while the tallies lag, since the window would look empty."""
    settings = MONITORING.of(backend.settings)
    caught_up = catch_up(backend)
    with backend.database.read() as tx:
        ongoing = alerts.ongoing(tx)
        findings = list(_stuck(read_levels(tx, None, listed_kinds(), settings), settings))
        if caught_up:
            # An open alert keeps its baseline, or a long incident would become the norm and clear it.
            held = {identity: alert.detail for identity, alert in ongoing.items() if not alert.cleared_at}
            findings += find_rises(_comparison(tx, settings), held)
    if findings or ongoing:
        with backend.database.write() as tx:
            alerts.settle(tx, findings, LEVEL_KINDS + TREND_KINDS if caught_up else LEVEL_KINDS)


def _comparison(tx: Transaction, settings: MonitoringSettings) -> Comparison:
    window = timedelta(minutes=settings.window_minutes)
    first, middle = (
        window_start(tx.now, window + timedelta(hours=more)) for more in (settings.baseline_hours, 0)
    )
    return Comparison(
        window=tallies.read(tx, None, intervals_since(middle, tx.now), listed_kinds()),
        baseline=tallies.read(tx, None, intervals_between(first, middle), listed_kinds()),
    )


def _stuck(levels: Levels, settings: MonitoringSettings) -> Iterator[Finding]:
    for stuck in levels.stuck_cancels:
        yield Finding(
            kind=STUCK_CANCELS,
            subject=f"{stuck.kind}/{stuck.stage}/{stuck.content_class}/{stuck.policy_version}",
            message=f"{plural(stuck.jobs, f'{stuck.kind} job')} did not stop within "
            f"{format_seconds(settings.stuck_cancel_seconds)} of a cancel, at stage {stuck.stage}, in class "
            f"{stuck.content_class}. To list them: cutline jobs list --state cancel_requested",
            detail=stuck.model_dump(),
        )
    for kind, seconds in levels.longest_wait_seconds.items():
        if seconds > settings.stalled_queue_seconds:
            yield Finding(
                kind=QUEUE_STALLED,
                subject=kind,
                message=f"A {kind} job has waited {format_seconds(seconds)} for a worker, with "
                f"{levels.jobs[kind]['queued']:,} queued and {levels.jobs[kind]['running']:,} running. "
                "Check that workers are up, or add some.",
                detail={"kind": kind, "seconds": seconds},
            )
    if levels.unswept_executions:
        yield Finding(
            kind=UNSWEPT_OBJECTS,
            subject="storage",
            message=f"The temporary objects of {plural(levels.unswept_executions, 'execution')} were not "
            f"swept within {format_seconds(settings.unswept_seconds)}. Check that storage can be reached, "
            "and allows listing and deleting.",
            detail={"executions": levels.unswept_executions},
        )
