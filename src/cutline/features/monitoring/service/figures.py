"""The shapes that statistics and charts are made of."""

from __future__ import annotations

from pydantic import BaseModel, Field

from cutline.features.monitoring.measuring.measures import Measure, Result, Totals
from cutline.features.monitoring.measuring.statistics import Spread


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
