"""Counting usage."""

import pytest

from cutline.base.units import format_bytes, format_seconds
from cutline.core.jobs.budget import Budget, BudgetRequest, Usage
from cutline.core.jobs.meter import Meter


@pytest.fixture
def seconds(monkeypatch):
    now = [100.0]
    monkeypatch.setattr("cutline.core.jobs.meter.time", type("Time", (), {"monotonic": lambda: now[0]}))
    return now


def test_usage_adds_to_earlier_attempts_and_leaves_out_waiting(seconds):
    """Time and bytes go to the stage that spent them, on top of what was stored."""
    meter = Meter(Usage(source_bytes=10, seconds=2, stage_seconds={"fetch": 2}, stage_bytes={"fetch": 10}))
    meter.enter("fetch")
    meter.count(source=5)
    seconds[0] += 1
    meter.enter("poll")
    with meter.paused():
        with meter.paused():
            seconds[0] += 30
        seconds[0] += 30
        assert meter.usage().seconds == 3
    seconds[0] += 0.5

    assert meter.usage() == Usage(
        source_bytes=15, seconds=3.5, stage_seconds={"fetch": 3, "poll": 0.5}, stage_bytes={"fetch": 15}
    )


def test_a_budget_is_breached_only_past_its_limit():
    """Using exactly the limit is allowed."""
    budget = BudgetRequest(max_source_bytes=10).over(Budget(max_output_bytes=20, max_seconds=1))

    assert budget.breach(Usage(source_bytes=10, output_bytes=20, seconds=1)) is None
    assert budget.breach(Usage(source_bytes=11)) == "source_byte_budget"
    assert budget.breach(Usage(output_bytes=21)) == "output_byte_budget"
    assert budget.breach(Usage(seconds=1.001)) == "elapsed_time_budget"


def test_quantities_read_naturally():
    """Sizes are decimal, as the budgets are."""
    assert [format_bytes(n) for n in (1, 999, 1500, 250_000_000)] == [
        "1 byte",
        "999 bytes",
        "1.5 kB",
        "250 MB",
    ]
    assert [format_seconds(n) for n in (0.042, 12, 600, 9000)] == ["42 ms", "12 s", "10 min", "2.5 h"]
