"""Statistics over time, for charts."""

from __future__ import annotations

from collections import defaultdict
from datetime import datetime, timedelta

from pydantic import BaseModel, Field

from cutline.core.access.caller import Caller
from cutline.core.backend import Backend
from cutline.features.monitoring.chores.tallying import catch_up
from cutline.features.monitoring.measuring.measures import DAY, FIVE_MINUTES, HOUR, Intervals, Measure, Totals
from cutline.features.monitoring.service.figures import Outcomes, Summary, outcomes, summary
from cutline.features.monitoring.service.window import LAST_DAY, Window
from cutline.features.monitoring.store import tallies

_TIMES = (Measure.QUEUE_SECONDS, Measure.RUN_SECONDS, Measure.CANCEL_SECONDS)
_CHARTED = {*_TIMES, Measure.JOBS, Measure.REPEATS, Measure.SOURCE_BYTES, Measure.OUTPUT_BYTES}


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
