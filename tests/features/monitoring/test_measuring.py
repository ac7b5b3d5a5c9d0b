"""Histograms, slots of time and the test for luck, against plain computations."""

import math
import random
from datetime import UTC, datetime, timedelta
from itertools import pairwise

import pytest

from cutline.features.monitoring.measuring.measures import intervals_since, window_start
from cutline.features.monitoring.measuring.observing import clip_labels
from cutline.features.monitoring.measuring.statistics import Share, Spread, chance_of_excess
from cutline.providers.deadlines import clip_class
from cutline.providers.request import ClipRequest


@pytest.mark.parametrize("seed", range(10))
def test_percentiles_are_as_close_as_promised(seed):
    """Within 28% of the true value, also after a round trip through storage."""
    chance, spread = random.Random(seed), Spread()
    values = sorted(chance.lognormvariate(seed * 1.5, 1) for _ in range(chance.randint(1, 400)))
    for value in values:
        spread.add(Spread.from_json(Spread.of(value).to_json()))

    assert (spread.count, spread.most, spread.total) == (len(values), values[-1], pytest.approx(sum(values)))
    for share in (0.5, 0.95):
        assert spread.quantile(share) == pytest.approx(values[math.ceil(share * len(values)) - 1], rel=0.28)


def test_a_total_never_falls_or_overflows():
    """Clocks are set back, and providers report what they like."""
    spread = Spread.of(-5)
    assert spread.total == 0
    spread.add(Spread.of(1e308))
    spread.add(Spread.of(1e308))
    assert math.isfinite(spread.total)


def test_slots_cover_any_window_once():
    """With no gap or overlap, and only with slots that are still kept."""
    chance = random.Random(0)
    for _ in range(500):
        now = datetime(2027, 1, 1, tzinfo=UTC) + timedelta(seconds=chance.uniform(0, 1e7))
        length = timedelta(hours=10 ** chance.uniform(-2, 4))
        start = window_start(now, length)
        slots = intervals_since(start, now)

        assert slots[0].start == start <= now - length
        assert slots[-1].end > now
        assert all(first.end == second.start for first, second in pairwise(slots))
        assert all(each.period.still_holds(each.start, now) for each in slots)


@pytest.mark.parametrize(
    ("hits", "of", "other_hits", "others"), [(3, 3, 0, 6), (8, 20, 5, 100), (60, 500, 90, 2000)]
)
def test_the_chance_of_an_excess_is_hypergeometric(hits, of, other_hits, others):
    """As whole numbers give it."""
    both = hits + other_hits
    ways = sum(math.comb(of, taken) * math.comb(others, both - taken) for taken in range(hits, both + 1))

    chance = chance_of_excess(Share(hits, of), Share(other_hits, others))

    assert chance == pytest.approx(ways / math.comb(of + others, both), rel=1e-6)


@pytest.mark.parametrize(
    ("asked", "labels"),
    [
        ({"seconds": 4.5, "aspect": "9x16", "audio": True}, ("5s", "9:16")),
        ({"seconds": 47, "aspect": "1234:567"}, ("60s", "other")),
        ({}, ("any", "any")),
    ],
)
def test_clip_labels_are_few(asked, labels):
    """Whatever callers ask for, it cannot multiply the series."""
    assert (
        clip_labels(clip_class(ClipRequest(provider="studio", prompt="a", **asked), from_image=True))
        == labels
    )
