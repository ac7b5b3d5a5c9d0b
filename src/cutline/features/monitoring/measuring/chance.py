"""Whether a difference between two shares is more than luck."""

from __future__ import annotations

from dataclasses import dataclass
from math import exp, lgamma

NEGLIGIBLE = 1e-9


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
