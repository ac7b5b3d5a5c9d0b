"""Deadline policies."""

import random

import pytest

from cutline.providers.deadlines import Duration, adaptive_seconds, choose_deadline, percentile
from cutline.providers.request import ClipRequest
from cutline.providers.settings import DeadlineSettings, ProviderSettings


def finished(*seconds):
    return [Duration(seconds=each, finished=True) for each in seconds]


def unfinished(*seconds):
    return [Duration(seconds=each, finished=False) for each in seconds]


def choose(job_id="job", table=None, **fields):
    settings = ProviderSettings(base_url="http://127.0.0.1:9000", **(table or {}))
    return choose_deadline(ClipRequest(provider="p", prompt="x", **fields), settings, [], job_id=job_id)


def test_named_policies():
    """A job's own deadline wins; interactive is short; batch is long, with sparse polls."""
    assert (choose(deadline_seconds=7).seconds, choose(deadline_seconds=7).policy) == (7, "fixed")
    assert choose(deadline_policy="interactive").seconds == 120
    assert (choose(deadline_policy="batch").seconds, choose(deadline_policy="batch").min_poll_seconds) == (
        3600,
        30,
    )
    assert (choose().policy, choose().seconds) == ("adaptive", 600)


def test_percentile_of_finished_runs_is_the_plain_one():
    """With nothing cut short, the estimate is the order statistic."""
    assert [percentile(finished(*range(1, 101)), percent) for percent in (50, 95, 99)] == [50, 95, 99]


def test_unfinished_runs_are_lower_bounds():
    """Worked by hand: the share still running is 4/5 after 10 s, then 8/15 after 30 s and 4/15 after 40 s."""
    assert percentile(finished(10, 30, 40, 50) + unfinished(20), 50) == 40


@pytest.mark.parametrize(
    ("history", "seconds"),
    [
        (finished(100) * 49, 600),
        (finished(100) * 50, 100),
        (finished(1) * 50, 60),
        (finished(9000) * 50, 1800),
        (unfinished(100) * 50, 200),
        (finished(50) * 40 + unfinished(100) * 10, 200),
    ],
)
def test_adaptive_deadline_keeps_its_bounds(history, seconds):
    """It needs a sample, stays between floor and maximum, and grows when too many runs time out."""
    assert adaptive_seconds(history, DeadlineSettings()) == seconds


def test_adaptive_deadline_does_not_ratchet_down():
    """Fed only what its own deadlines let it see, it still times out about its target share."""
    rules, draw = DeadlineSettings(percentile=90, floor_seconds=1), random.Random(1)
    history = []
    for _ in range(1500):
        deadline, needed = adaptive_seconds(history[-200:], rules), draw.lognormvariate(4, 0.8)
        history.append(Duration(seconds=min(deadline, needed), finished=needed <= deadline))
    assert sum(not run.finished for run in history[500:]) / 1000 == pytest.approx(0.10, abs=0.02)


def test_canary_takes_its_share_and_inherits_the_rest():
    """The candidate differs only in what its table sets, and never takes a job that chose for itself."""
    table = {"deadline": {"interactive_seconds": 45}, "canary": {"share": 0.2, "policy": "interactive"}}
    chosen = [choose(f"job-{index}", table) for index in range(1000)]
    assert {(each.arm, each.seconds) for each in chosen} == {("baseline", 600), ("canary", 45)}
    assert sum(each.arm == "canary" for each in chosen) == pytest.approx(200, abs=40)
    assert choose(table={"canary": {"share": 1}}, deadline_policy="batch").arm is None
