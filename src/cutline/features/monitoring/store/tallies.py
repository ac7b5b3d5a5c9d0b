"""Adding to the tallies, and reading them."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Sequence
from datetime import datetime
from typing import Any

import sqlalchemy as sa
from pydantic_core import from_json

from cutline.core.store.database import Transaction
from cutline.features.monitoring.measuring.measures import (
    INSTALLATION,
    PERIODS,
    Intervals,
    Measure,
    Tally,
    TallyKey,
)
from cutline.features.monitoring.measuring.statistics import Spread
from cutline.features.monitoring.tables import tallies

_KEY = [tallies.c[name] for name in TallyKey._fields]
_SELECT = sa.select(*_KEY, tallies.c.first_at, sa.cast(tallies.c.spreads, sa.Text))


def add(tx: Transaction, additions: Collection[Tally]) -> None:
    """Only in a transaction that has called `tallying.claim`, which makes it the one writer."""
    if not additions:
        return
    merged = {each.key: Tally(key=each.key, first_at=each.first_at, spreads={}) for each in additions}
    nearby = (tallies.c[name].in_({getattr(key, name) for key in merged}) for name in TallyKey._fields[:3])
    rows = [row for row in tx.execute(_SELECT.where(*nearby)) if row[: len(_KEY)] in merged]
    merged |= {(stored := _to_tally(row)).key: stored for row in rows}
    for each in additions:
        merged[each.key].add(each)
    insert = tx.upsert(tallies)
    replace = {name: insert.excluded[name] for name in ("first_at", "spreads")}
    upsert = insert.on_conflict_do_update(index_elements=_KEY, set_=replace)
    tx.execute(upsert, [_to_row(each) for each in merged.values()])


def read(
    tx: Transaction,
    tenant: str | None,
    window: Iterable[Intervals],
    kinds: Collection[str],
    measures: Collection[Measure] | None = None,
) -> list[Tally]:
    """One tenant's tallies or, with None, the installation's, as of one moment and always in one order."""
    whose = tallies.c.tenant == (tenant or INSTALLATION)
    parts = [_SELECT.where(whose, *_within(intervals), tallies.c.kind.in_(kinds)) for intervals in window]
    found = (_to_tally(row, measures) for row in tx.execute(sa.union_all(*parts)).all()) if parts else ()
    return sorted(found, key=lambda tally: tally.key)


def read_each_tenant(
    tx: Transaction,
    tenant: str | None,
    intervals: Intervals,
    kinds: Collection[str],
    measures: Collection[Measure],
) -> Iterator[Tally]:
    whose = tallies.c.tenant == tenant if tenant else tallies.c.tenant != INSTALLATION
    rows = tx.execute(_SELECT.where(whose, *_within(intervals), tallies.c.kind.in_(kinds)))
    return (_to_tally(row, measures) for row in rows)


def forget_old(tx: Transaction, limit: int) -> int:
    """Drop fine intervals that coarser ones have taken over from; returns how many rows."""
    removed = 0
    for period in PERIODS:
        if period.kept:
            before: datetime = tx.now - period.kept - period.length
            old = sa.select(*_KEY).where(tallies.c.period == period.name, tallies.c.start < before)
            removed += tx.execute(sa.delete(tallies).where(sa.tuple_(*_KEY).in_(old.limit(limit)))).rowcount
    return removed


def _within(intervals: Intervals) -> tuple[sa.ColumnElement[bool], ...]:
    return (
        tallies.c.period == intervals.period.name,
        tallies.c.start >= intervals.start,
        tallies.c.start < intervals.end,
    )


def _to_tally(row: Sequence[Any], measures: Collection[Measure] | None = None) -> Tally:
    *key, first_at, stored = row
    spreads = {
        tuple(labels): Spread.from_json(spread)
        for labels, spread in from_json(stored)
        if measures is None or labels[0] in measures
    }
    return Tally(key=TallyKey(*key), first_at=first_at, spreads=spreads)


def _to_row(tally: Tally) -> dict[str, Any]:
    spreads = [(labels, spread.to_json()) for labels, spread in tally.spreads.items()]
    return {**tally.key._asdict(), "first_at": tally.first_at, "spreads": spreads}
