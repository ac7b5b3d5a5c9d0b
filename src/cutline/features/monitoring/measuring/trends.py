"""Finds what has got worse in a recent window, against the baseline before it.

Every rule asks whether a share has risen: of the jobs that failed, or of the times above a line.
deploy/prometheus/rules.yml asks the same of `/metrics`; change the two together.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from cutline.base.units import format_seconds
from cutline.features.monitoring.measuring.measures import NONE, Measure, Result, Tally, Totals, first_seen
from cutline.features.monitoring.measuring.statistics import Share, Spread, bound_from, chance_of_excess

FACTOR = 2
MIN_HITS = 5
MIN_HITS_TO_GO_ON = 2
MIN_RATE_RISE = 0.1
USUAL_QUANTILE = 0.9
# Rates vary by chance and are tested all day, so their test is strict. Times must also pass a threshold.
RATE_BY_CHANCE_AT_MOST = 1e-4
TIME_BY_CHANCE_AT_MOST = 0.01

Identity = tuple[str, str]
Held = Mapping[Identity, Mapping[str, Any]]
"""The details of the open alerts, by kind and subject. They keep the baseline that raised them."""


@dataclass(frozen=True, kw_only=True)
class Finding:
    kind: str
    subject: str
    message: str
    detail: Mapping[str, Any]


class Comparison:
    def __init__(self, *, window: Sequence[Tally], baseline: Sequence[Tally]) -> None:
        self.window = Totals(window)
        self.baseline = Totals(baseline)
        self._policies = list(first_seen((*baseline, *window)))

    def policies_before(self, version: str | None) -> list[str]:
        """Latest first."""
        versions = self._policies
        return versions[: versions.index(version)][::-1] if version in versions else []


@dataclass(frozen=True, kw_only=True)
class TimeRule:
    """Fires when *share* of the times exceed *floor_seconds*, and twice the baseline's 90th percentile."""

    kind: str
    what: str
    measure: Measure
    labels: tuple[str, ...]
    floor_seconds: float
    share: float = 0.5
    only: Mapping[str, str] = field(default_factory=dict)

    def findings(self, compared: Comparison, held: Held) -> Iterator[Finding]:
        for values, recent in compared.window.by(self.measure, *self.labels, **self.only).items():
            labels, subject = dict(zip(self.labels, values, strict=True)), "/".join(values)
            if usual := held.get((self.kind, subject)):
                slow = Share(recent.above(usual["line_seconds"]), recent.count)
                if slow.hits >= MIN_HITS_TO_GO_ON and slow.value >= self.share / 2:
                    yield self._finding(subject, labels, recent, usual)
            elif usual := self._exceeded(compared, labels, recent):
                yield self._finding(subject, labels, recent, usual)

    def _exceeded(
        self, compared: Comparison, labels: dict[str, str], recent: Spread
    ) -> dict[str, Any] | None:
        for version, before in self._baselines(compared, labels) if recent.count >= MIN_HITS else ():
            line = bound_from(max(self.floor_seconds, FACTOR * before.quantile(USUAL_QUANTILE)))
            slow, slow_before = (Share(times.above(line), times.count) for times in (recent, before))
            if (
                before.count >= MIN_HITS
                and slow.hits >= MIN_HITS
                and slow.value >= self.share
                and chance_of_excess(slow, slow_before) <= TIME_BY_CHANCE_AT_MOST
            ):
                return {
                    "line_seconds": line,
                    "baseline_count": before.count,
                    "baseline_p90_seconds": round(before.quantile(USUAL_QUANTILE), 3),
                    "baseline_policy_version": version,
                }
        return None

    def _baselines(self, compared: Comparison, labels: dict[str, str]) -> Iterator[tuple[str | None, Spread]]:
        """First the policy that this one replaced, however recently, and then this one's own past."""
        wanted = labels | dict(self.only)
        for version in compared.policies_before(labels.get("policy_version")):
            before = Spread()
            for totals in (compared.baseline, compared.window):
                before.add(totals.of(self.measure, **wanted | {"policy_version": version}))
            if before.count >= MIN_HITS:
                yield version, before
                break
        yield labels.get("policy_version"), compared.baseline.of(self.measure, **wanted)

    def _finding(
        self, subject: str, labels: dict[str, str], recent: Spread, usual: Mapping[str, Any]
    ) -> Finding:
        slow, p90 = recent.above(usual["line_seconds"]), round(recent.quantile(USUAL_QUANTILE), 3)
        message = (
            f"{self.what.format(**labels)}: {slow:,} of {recent.count:,} took over "
            f"{format_seconds(usual['line_seconds'])}, and the 90th percentile rose from "
            f"{format_seconds(usual['baseline_p90_seconds'])} to {format_seconds(p90)}."
        )
        old, new = usual["baseline_policy_version"], labels.get("policy_version")
        if old != new:
            message += f" This follows a change of encoder policy, from {old} to {new}."
        elif new not in (None, NONE):
            message += f" The encoder policy is still {new}."
        detail = {**usual, **labels, "count": recent.count, "slow": slow, "p90_seconds": p90}
        return Finding(kind=self.kind, subject=subject, message=message, detail=detail)


@dataclass(frozen=True, kw_only=True)
class RateRule:
    """Fires when a share of a kind's jobs has doubled. Jobs cancelled on request are left out."""

    kind: str
    what: str
    measure: Measure = Measure.JOBS
    only: Mapping[str, str] = field(default_factory=dict)

    def findings(self, compared: Comparison, held: Held) -> Iterator[Finding]:
        for (job_kind,) in compared.window.by(self.measure, "kind", **self.only):
            recent, before = self._share(compared.window, job_kind), self._share(compared.baseline, job_kind)
            if usual := held.get((self.kind, job_kind)):
                before = Share(usual["baseline_hits"], usual["baseline_jobs"])
            line = max(min(FACTOR * before.value, (1 + before.value) / 2), before.value + MIN_RATE_RISE)
            if usual:
                fires = recent.hits >= MIN_HITS_TO_GO_ON and recent.value >= (before.value + line) / 2
            else:
                fires = recent.hits >= MIN_HITS and recent.value >= line
                fires = fires and chance_of_excess(recent, before) <= RATE_BY_CHANCE_AT_MOST
            if fires:
                yield self._finding(compared.window, job_kind, recent, before)

    def _share(self, totals: Totals, job_kind: str) -> Share:
        cancelled = totals.of(Measure.JOBS, kind=job_kind, result=Result.CANCELLED).count
        hits = totals.of(self.measure, kind=job_kind, **self.only).count
        return Share(hits, totals.of(Measure.JOBS, kind=job_kind).count - cancelled)

    def _finding(self, window: Totals, job_kind: str, recent: Share, before: Share) -> Finding:
        names = ("reason", "stage", "content_class", "policy_version")
        measure = Measure.REPEATS if self.measure is Measure.RETRIED_JOBS else self.measure
        causes = window.by(measure, *names, kind=job_kind, **self.only)
        commonest = max(causes, key=lambda cause: causes[cause].count, default=(NONE,) * len(names))
        cause = dict(zip(names, commonest, strict=True))
        message = (
            f"{recent.hits:,} of {recent.of:,} {job_kind} jobs {self.what} ({recent.value:.0%}, up from "
            f"{before.value:.0%}). The commonest cause is {cause['reason']}, at stage {cause['stage']}, "
            f"in class {cause['content_class']}, under policy {cause['policy_version']}."
        )
        counts = {
            "hits": recent.hits,
            "jobs": recent.of,
            "baseline_hits": before.hits,
            "baseline_jobs": before.of,
        }
        return Finding(
            kind=self.kind, subject=job_kind, message=message, detail={"kind": job_kind} | cause | counts
        )


_STAGE_LABELS = ("kind", "stage", "content_class", "policy_version")

RULES = (
    TimeRule(
        kind="cancel_latency",
        what="Cancels of {kind} jobs are slower at stage {stage}, in class {content_class}",
        measure=Measure.CANCEL_SECONDS,
        labels=_STAGE_LABELS,
        floor_seconds=0.25,
        share=0.25,
    ),
    TimeRule(
        kind="stage_time",
        what="Stage {stage} of {kind} jobs is slower in class {content_class}",
        measure=Measure.STAGE_SECONDS,
        labels=_STAGE_LABELS,
        floor_seconds=2.5,
        only={"cut_short": "no"},
    ),
    TimeRule(
        kind="queue_delay",
        what="Single {kind} jobs wait longer for a worker",
        measure=Measure.QUEUE_SECONDS,
        labels=("kind",),
        floor_seconds=25,
        only={"priority": "single"},  # A batch's jobs are meant to wait.
    ),
    TimeRule(
        kind="remote_time",
        what="Clips from {provider} (length {length}, format {format}) are slower",
        measure=Measure.REMOTE_SECONDS,
        labels=("provider", "length", "format"),
        floor_seconds=10,
        only={"result": Result.SUCCEEDED},
    ),
    RateRule(kind="failure_rate", what="failed", only={"result": Result.FAILED}),
    RateRule(kind="timeout_rate", what="timed out", only={"result": Result.TIMED_OUT}),
    RateRule(kind="over_budget_rate", what="were stopped by a budget", only={"result": Result.OVER_BUDGET}),
    RateRule(kind="retry_rate", what="took more than one attempt", measure=Measure.RETRIED_JOBS),
)


def find_rises(compared: Comparison, held: Held) -> list[Finding]:
    return [finding for rule in RULES for finding in rule.findings(compared, held)]
