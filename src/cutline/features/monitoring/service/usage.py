"""What each tenant used, for cost attribution. A job counts on the UTC day on which it ended."""

from __future__ import annotations

from collections.abc import Iterator
from datetime import UTC, date, datetime, time, timedelta
from typing import Annotated

from pydantic import BaseModel, Field

from cutline.base.errors import InvalidInput, Unavailable
from cutline.base.spreadsheet import csv_lines
from cutline.base.validation import Strict
from cutline.core.access.caller import Caller
from cutline.core.backend import Backend
from cutline.core.kinds import listed_kinds
from cutline.features.monitoring.chores.tallying import catch_up
from cutline.features.monitoring.measuring.measures import DAY, Intervals, Measure, Tally, Totals
from cutline.features.monitoring.service.stats import outcomes
from cutline.features.monitoring.service.window import Kinds
from cutline.features.monitoring.store import tallies

DEFAULT_DAYS = 30

_SUMS = (Measure.ATTEMPTS, Measure.SOURCE_BYTES, Measure.OUTPUT_BYTES)
_NEEDED = {*_SUMS, Measure.JOBS, Measure.RUN_SECONDS, Measure.REMOTE_SECONDS, Measure.REMOTE_COST}

Day = Annotated[date, Field(ge=date(2000, 1, 1), le=date(2999, 12, 31))]


class UsageRequest(Strict):
    first_day: Day | None = Field(default=None, description=f"By default, the last {DEFAULT_DAYS} days.")
    last_day: Day | None = Field(default=None, description="Included. Today by default.")
    daily: bool = Field(default=False, description="A row for each day.")
    kind: Kinds = listed_kinds()


class TenantUsage(BaseModel):
    tenant: str
    kind: str
    first_day: date
    last_day: date
    jobs: int
    succeeded: int
    failed: int
    timed_out: int
    over_budget: int
    cancelled: int
    attempts: int
    running_seconds: float
    source_bytes: int
    output_bytes: int
    purchases: int = Field(description="Submits that arrived at a provider, or may have.")
    remote_seconds: float
    provider_costs: dict[str, float] = Field(description="As reported, by `provider unit`.")


class UsageReport(BaseModel):
    complete: bool = Field(description="False while some finished jobs are still to be counted.")
    items: list[TenantUsage]


def get_usage(backend: Backend, caller: Caller, wanted: UsageRequest) -> UsageReport:
    complete = catch_up(backend)
    rows: dict[tuple[str, str, date, date], Tally] = {}
    with backend.database.read() as tx:
        last = wanted.last_day or tx.now.date()
        first = wanted.first_day or last - timedelta(days=DEFAULT_DAYS - 1)
        if first > last:
            raise InvalidInput(f"The first day, {first}, is after the last, {last}.")
        days = Intervals(period=DAY, start=_midnight(first), end=_midnight(last) + DAY.length)
        for tally in tallies.read_each_tenant(tx, caller.scope, days, wanted.kind, _NEEDED):
            day = tally.key.start.date()
            key = (tally.key.tenant, tally.key.kind, *((day, day) if wanted.daily else (first, last)))
            rows.setdefault(key, Tally(key=tally.key, first_at=tally.first_at, spreads={})).add(tally)
    return UsageReport(complete=complete, items=[_row(*key, Totals([rows[key]])) for key in sorted(rows)])


def usage_csv(report: UsageReport) -> Iterator[str]:
    """Costs get a column for each provider and unit, since unlike ones cannot be added.

    Raises:
        Unavailable: The report is not complete, which a spreadsheet could not show.
    """
    if not report.complete:
        raise Unavailable("Finished jobs are still being counted. Try again shortly.", code="still_counting")
    plain = [name for name in TenantUsage.model_fields if name != "provider_costs"]
    costs = sorted({name for row in report.items for name in row.provider_costs})
    rows = (
        [*(getattr(row, name) for name in plain), *(row.provider_costs.get(name, 0) for name in costs)]
        for row in report.items
    )
    return csv_lines([*plain, *(f"cost {name}" for name in costs)], rows)


def _midnight(day: date) -> datetime:
    return datetime.combine(day, time(), UTC)


def _row(tenant: str, kind: str, first_day: date, last_day: date, totals: Totals) -> TenantUsage:
    remote, costs = totals.of(Measure.REMOTE_SECONDS), totals.by(Measure.REMOTE_COST, "provider", "unit")
    return TenantUsage(
        tenant=tenant,
        kind=kind,
        first_day=first_day,
        last_day=last_day,
        **outcomes(totals).model_dump(exclude={"error_rate"}),
        **{measure.value: round(totals.of(measure).total) for measure in _SUMS},
        running_seconds=round(totals.of(Measure.RUN_SECONDS).total, 3),
        purchases=remote.count,
        remote_seconds=round(remote.total, 3),
        provider_costs={" ".join(key): round(cost.total, 6) for key, cost in costs.items()},
    )
