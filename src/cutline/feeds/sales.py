"""Whether a sale is on. A date that could mean several moments settles it only if they all agree."""

from __future__ import annotations

import re
import unicodedata
import warnings
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta, tzinfo
from functools import lru_cache

from dateutil import parser

from cutline.feeds.cells import is_no_date, shown
from cutline.feeds.listing import BadValue

# How far the world's clocks run ahead of UTC, and behind it.
_MOST_AHEAD = timedelta(hours=14)
_MOST_BEHIND = timedelta(hours=12)
_YEAR_FIRST = re.compile(r"\d{4}")
_DOTTED = re.compile(r"\d{1,2}\.\d{1,2}\.\d")


@dataclass(frozen=True, kw_only=True)
class Calendar:
    """The present moment, and what is known of how the feed writes dates."""

    now: datetime
    zone: tzinfo | None
    date_order: str | None

    def sale(self, starts: str, ends: str) -> tuple[bool, datetime | None]:
        """Return whether the sale is on, and the first moment at which that may change."""
        first = _moments(starts, False, self.zone, self.date_order) if starts else ()
        last = _moments(ends, True, self.zone, self.date_order) if ends else ()
        if first and last and min(first) > max(last):
            raise BadValue(f"the sale ends ({shown(ends)}) before it starts ({shown(starts)})")
        if last and max(last) <= self.now:
            return False, None
        if first and min(first) > self.now:
            return False, min(first)
        if first and max(first) > self.now:
            raise _unsettled("started", starts, first)
        if last and min(last) <= self.now:
            raise _unsettled("ended", ends, last)
        return True, min(last, default=None)

    def first_moment(self, dates: str) -> datetime | None:
        """The earliest that any of *dates*, one a line, could mean. A day alone means its start."""
        given = [date for date in dates.split("\n") if date and not is_no_date(date)]
        return min((min(_moments(date, False, self.zone, self.date_order)) for date in given), default=None)


def split_period(period: str) -> tuple[str, str]:
    """Split Google's `start/end`."""
    starts, _, ends = (part.strip() for part in period.partition("/"))
    if not (_YEAR_FIRST.match(starts) and _YEAR_FIRST.match(ends)):
        raise BadValue(
            f"wanted a sale period such as 2027-03-01T00:00Z/2027-03-07T23:59Z, got {shown(period)}"
        )
    return starts, ends


def _unsettled(verb: str, text: str, moments: tuple[datetime, ...]) -> BadValue:
    if max(moments) - min(moments) > _MOST_AHEAD + _MOST_BEHIND:
        cause = "whether the day or the month comes first; say with --date-order"
    else:
        cause = "the shop's time zone; give it with --timezone"
    return BadValue(f"whether the sale has {verb} ({shown(text)}) depends on {cause}")


@lru_cache(maxsize=1024)
def _moments(text: str, is_end: bool, zone: tzinfo | None, date_order: str | None) -> tuple[datetime, ...]:
    """Every moment that *text* could mean. An end with no time of day includes that whole day."""
    plain = unicodedata.normalize("NFKC", text[:80])
    if _YEAR_FIRST.match(plain):
        day_first = [False]
    elif date_order or _DOTTED.match(plain):
        day_first = [date_order != "mdy"]
    else:
        day_first = [True, False]
    moments: list[datetime] = []
    try:
        for order in day_first:
            moment = _parse(plain, order, is_end)
            if moment.tzinfo or zone:
                moments.append(moment.replace(tzinfo=moment.tzinfo or zone).astimezone(UTC))
            else:
                moment = moment.replace(tzinfo=UTC)
                moments += [moment - _MOST_AHEAD, moment + _MOST_BEHIND]
    except (ValueError, OverflowError, parser.UnknownTimezoneWarning):
        raise BadValue(f"wanted a date such as 2027-03-01, got {shown(text)}") from None
    return tuple(moments)


def _parse(text: str, day_first: bool, is_end: bool) -> datetime:
    # The parser fills what is missing from a default, so two defaults show what the text really holds.
    with warnings.catch_warnings(action="error"):
        early, late = (
            parser.parse(text, dayfirst=day_first, default=datetime.fromisoformat(default))
            for default in ("2000-01-01T00:00", "2004-03-02T23:00")
        )
    if early.date() != late.date():
        raise ValueError(text)
    return early + timedelta(days=1, seconds=-1) if is_end and early.hour != late.hour else early
