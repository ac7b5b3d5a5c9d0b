"""Real workers under kills, freezes, SIGTERM, outages, duplicate offers, cancels and a restore."""

import pytest

from tests.support.chaos.run import run_chaos

FAULTS = {"kills", "freezes", "SIGTERMs", "storage outages", "restores", "duplicate offers"}


@pytest.mark.parametrize("database", ["sqlite", "postgresql"])
def test_the_promises_hold(database, tmp_path, request):
    """Each job ends once, buys at most once and shows no old price, and nothing is left over."""
    if database == "postgresql":
        request.getfixturevalue("postgres")  # Skips where there is none.

    done, results = run_chaos(tmp_path, database, jobs=24, requests_per_fault=4, seed=1)

    assert done.keys() >= FAULTS
    assert all(results[f"{kind} succeeded"] for kind in ("promo", "generate", "batch"))
