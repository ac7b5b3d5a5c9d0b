import pytest

from cutline.features.batches.service import control
from cutline.features.batches.service.control import Resumption
from tests.support.batches import Shop, mugs


@pytest.mark.parametrize(
    ("ceiling", "reason"),
    [({"max_seconds": 35}, "batch_time_ceiling"), ({"max_bytes": 3900}, "batch_byte_ceiling")],
)
def test_a_batch_pauses_short_of_its_ceiling(shop, ceiling, reason):
    """With a higher one, it goes on."""
    batch = shop.create(mugs(5), ceiling=ceiling)
    shop.complete(batch)
    view = shop.view(batch)
    assert (view.state, view.reason, view.events[-1].actor) == ("paused", reason, "policy")
    assert shop.counts(batch) == {"succeeded": 3, "pending": 2}
    shop.call(control.resume_batch, batch, Resumption(ceiling=dict.fromkeys(ceiling, 10000)))
    shop.complete(batch)
    assert shop.counts(batch) == {"succeeded": 5}


def test_no_job_may_use_more_than_the_ceiling_leaves(shop):
    """One that is cut short that way waits for a higher ceiling, and is no failure."""
    batch = shop.create(mugs(3), ceiling={"max_seconds": 4})
    (job,) = shop.complete(batch)
    assert (job.budget.max_seconds, job.reason) == (4, "elapsed_time_budget")
    assert (shop.view(batch).reason, shop.counts(batch)) == ("batch_time_ceiling", {"pending": 3})


def test_a_tenants_batches_share_a_daily_ceiling(installation, clock):
    """Another tenant has its own, and so has the next day."""
    installation.settings["batches"] = {"daily": {"max_seconds": 45}, "tenants": {"big": {"max_seconds": 99}}}
    backend = installation.open_backend(clock=clock)
    shop, big = Shop(backend), Shop(backend, "big")
    assert len(shop.complete(shop.create(mugs(3)))) == 3
    second = shop.create(mugs(3), catalogue="outlet")
    assert len(shop.complete(second)) == 1
    assert shop.view(second).reason == "tenant_time_ceiling"
    assert len(big.complete(big.create(mugs(6)))) == 6
    clock.advance(days=1)
    shop.call(control.resume_batch, second, Resumption())
    assert len(shop.complete(second)) == 2


def test_live_jobs_together_cannot_pass_the_ceiling(shop):
    """They run side by side, with budgets that add up to no more than is left."""
    batch = shop.create(mugs(40), ceiling={"max_seconds": 510, "max_bytes": 51_000})
    (first,) = shop.advance(batch, 30)
    shop.succeed(first)
    budgets = [job.budget for job in shop.advance(batch, 30)]
    assert len(budgets) > 2
    assert sum(budget.max_seconds for budget in budgets) <= 500
    assert sum(budget.max_source_bytes + budget.max_output_bytes for budget in budgets) <= 50_000


def test_a_listing_that_needs_more_than_its_share_gets_it(shop):
    """While the ceiling has room, an unusually slow listing is tried again with all of it."""
    batch = shop.create(mugs(2), ceiling={"max_seconds": 500})
    shop.succeed(shop.advance(batch)[0])
    assert [job.state for job in shop.complete(batch, seconds=200)] == ["cancelled", "succeeded"]


def test_resuming_under_a_lower_ceiling_does_not_release_larger_budgets(shop):
    """The held job was given all of the old ceiling."""
    batch = shop.create(mugs(2), ceiling={"max_seconds": 100})
    shop.advance(batch)
    shop.call(control.pause_batch, batch, control.Pause())

    view = shop.call(control.resume_batch, batch, control.Resumption(ceiling={"max_seconds": 10}))

    assert (view.state, view.reason) == ("paused", "batch_time_ceiling")
