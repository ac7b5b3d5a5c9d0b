"""Histograms that add up without loss, and whether two shares differ by more than luck."""

from __future__ import annotations

import math
from bisect import bisect_left
from dataclasses import dataclass, field
from math import exp, lgamma
from typing import Any

# Upper bounds, ten to a decade. Stored counts name them by position, so they must never change.
BOUNDS = (
    *(
        float(f"{step}e{power}")
        for power in range(-3, 11)
        for step in (1, 1.25, 1.6, 2, 2.5, 3.2, 4, 5, 6.3, 8)
    ),
    math.inf,
)
# A provider may report any cost at all, and a total must stay finite.
LARGEST_VALUE = 1e15

NEGLIGIBLE = 1e-9


@dataclass(slots=True)
class Spread:
    count: int = 0
    total: float = 0.0
    least: float = math.inf
    most: float = 0.0
    buckets: dict[int, int] = field(default_factory=dict)

    @classmethod
    def of(cls, value: float) -> Spread:
        """A negative *value*, from a clock that was set back, counts as zero: no total may fall."""
        value = min(max(value, 0), LARGEST_VALUE)
        return cls(1, value, value, value, {bisect_left(BOUNDS, value): 1})

    @classmethod
    def from_json(cls, stored: list[Any]) -> Spread:
        return cls(stored[0], stored[1], stored[2], stored[3], dict(stored[4]))

    def to_json(self) -> list[Any]:
        return [self.count, round(self.total, 6), self.least, self.most, list(self.buckets.items())]

    def add(self, other: Spread) -> None:
        self.count += other.count
        self.total += other.total
        if other.least < self.least:
            self.least = other.least
        if other.most > self.most:
            self.most = other.most
        buckets = self.buckets
        for position, count in other.buckets.items():
            buckets[position] = buckets.get(position, 0) + count

    def above(self, bound: float) -> int:
        """How many values exceed *bound*, which must be one of `BOUNDS`."""
        return sum(count for position, count in self.buckets.items() if BOUNDS[position] > bound)

    def quantile(self, share: float) -> float:
        """An estimate that lies in the same bucket as the true value."""
        rank = share * self.count
        for position, count in sorted(self.buckets.items()):
            if rank <= count:
                low = max(BOUNDS[position - 1] if position else 0, self.least)
                high = min(BOUNDS[position], self.most)
                return low + (high - low) * rank / count
            rank -= count
        return self.most


def bound_from(value: float) -> float:
    """The lowest bound that is not below *value*."""
    return BOUNDS[bisect_left(BOUNDS, value)]


@dataclass(frozen=True)
class Share:
    hits: int
    of: int

    @property
    def value(self) -> float:
        return self.hits / self.of if self.of else 0.0


def chance_of_excess(sample: Share, others: Share) -> float:
    """How likely *sample* would get this many of the hits, or more, if it were no different from *others*.

    This is Fisher's exact test, one-sided, which holds for a handful of jobs too. Where *sample* has no
    excess, it is simply 1.
    """
    if not others.of or sample.value <= others.value:
        return 1.0
    hits = sample.hits + others.hits
    all_ways = _log_ways(sample.of + others.of, hits)
    chance = 0.0
    for taken in range(sample.hits, min(sample.of, hits) + 1):
        term = exp(_log_ways(sample.of, taken) + _log_ways(others.of, hits - taken) - all_ways)
        chance += term
        if term <= chance * NEGLIGIBLE:
            break
    return chance


def _log_ways(count: int, chosen: int) -> float:
    return lgamma(count + 1) - lgamma(chosen + 1) - lgamma(count - chosen + 1)
