"""The pause between two polls."""

import pytest

from cutline.features.generate.stages.polling import poll_interval


@pytest.mark.parametrize(
    ("changes", "seconds"),
    [
        ({}, 5),
        ({"failures": 3}, 5),
        ({"failures": 4}, 7.5),
        ({"failures": 10_000}, 30),
        ({"waited": 200}, 10),
        ({"waited": 20_000}, 30),
        ({"sparse": 120}, 120),
        ({"sparse": 120, "left": 70}, 60),
        ({"sparse": 120, "left": 1}, 5),
    ],
)
def test_interval(changes, seconds):
    """It grows with the wait and with failures, leaves a last poll, and never beats the cadence."""
    assert (
        poll_interval(**{"cadence": 5, "sparse": 0, "waited": 0, "left": 600, "failures": 0} | changes)
        == seconds
    )
