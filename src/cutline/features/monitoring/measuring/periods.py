"""The slots of time that counts are kept in. Any window is a few of them, however many jobs it holds."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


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
class Slots:
    """Those of *period* that begin from *start*, and before *end*."""

    period: Period
    start: datetime
    end: datetime


def window_start(now: datetime, length: timedelta) -> datetime:
    """*length* before *now*, rounded down to the finest slot that is still kept."""
    start = now - length
    return next(period for period in reversed(PERIODS) if period.still_holds(start, now)).floor(start)


def slots_since(start: datetime, now: datetime) -> list[Slots]:
    return list(slots_between(start, DAY.floor(now) + DAY.length))


def slots_between(start: datetime, end: datetime, periods: Sequence[Period] = PERIODS) -> Iterator[Slots]:
    """The fewest slots that cover the time exactly once. Both ends must lie between slots."""
    if start >= end:
        return
    period, *finer = periods
    first, last = period.ceiling(start), period.floor(end)
    if first >= last:
        yield from slots_between(start, end, finer)
        return
    yield from slots_between(start, first, finer)
    yield Slots(period=period, start=first, end=last)
    yield from slots_between(last, end, finer)
