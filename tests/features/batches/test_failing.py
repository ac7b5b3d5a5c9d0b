"""A batch in which everything fails alike."""

from cutline.core.jobs.endings import Outcome
from cutline.features.batches.chores.starting import FAILURES_IN_A_ROW
from cutline.features.batches.service import control
from cutline.features.batches.service.control import Resumption
from tests.support.batches import mugs


def drive(shop, clock, batch, ending):
    """End attempts with *ending* until the batch stops, and return how many there were."""
    attempts = 0
    while shop.view(batch).state == "running":
        jobs = shop.advance(batch)
        attempts += len([ending(job) for job in jobs])
        clock.advance(seconds=0.01 if jobs else 5)
    return attempts


def host_is_down(shop):
    return lambda job: shop.fail(job, outcome=Outcome.RETRYABLE_ERROR)


def test_a_dead_host_pauses_the_batch(shop, clock):
    """After a few listings, which count as failed. A retry takes them and all the rest."""
    batch = shop.create(mugs(30))
    assert drive(shop, clock, batch, host_is_down(shop)) == 3 * FAILURES_IN_A_ROW
    view, item = shop.view(batch), shop.items(batch)["m0"]
    assert (view.state, view.reason, view.events[-1].actor) == ("paused", "failing_alike", "policy")
    assert shop.counts(batch) == {"failed": 10, "pending": 20}
    assert (item.reason, item.message) == ("attempt_budget", "The server answered HTTP 404.")
    shop.call(control.retry_batch, batch, Resumption())
    shop.complete(batch)
    assert shop.counts(batch) == {"succeeded": 30}


def test_a_host_that_dies_halfway_pauses_it_too(shop, clock):
    """Earlier successes do not excuse it."""
    batch = shop.create(mugs(20))
    for job in shop.advance(batch):
        shop.succeed(job)
    drive(shop, clock, batch, host_is_down(shop))
    assert shop.counts(batch) == {"succeeded": 2, "failed": 10, "pending": 8}


def test_a_short_outage_only_holds_it_up(shop, clock):
    """The jobs' second attempts succeed."""
    batch = shop.create(mugs(14))
    first_tries = {f"m{number}" for number in range(FAILURES_IN_A_ROW)}

    def ending(job):
        return (host_is_down(shop) if job.reference in first_tries and not job.attempts else shop.succeed)(
            job
        )

    drive(shop, clock, batch, ending)
    assert shop.counts(batch) == {"succeeded": 14}


def test_a_budget_that_no_job_can_keep_pauses_it(shop, clock):
    """Those jobs count as failed, not as cancelled."""
    batch = shop.create(mugs(14), budget={"max_seconds": 1})
    drive(shop, clock, batch, shop.succeed)
    assert shop.counts(batch) == {"failed": 10, "pending": 4}


def test_failures_of_different_kinds_do_not(shop, clock):
    """Each listing has its own fault."""
    batch = shop.create(mugs(14))
    drive(shop, clock, batch, lambda job: shop.fail(job, code=f"fault_{int(job.reference[1:]) % 2}"))
    assert shop.counts(batch) == {"failed": 14}


def test_a_stretch_of_broken_listings_among_sound_ones_does_not(shop, clock):
    """Such as a discontinued range, whose pictures are gone."""
    batch = shop.create(mugs(16))
    drive(
        shop, clock, batch, lambda job: (shop.succeed if job.reference in ("m0", "m15") else shop.fail)(job)
    )
    assert shop.counts(batch) == {"succeeded": 2, "failed": 14}


def test_listings_that_always_fail_do_not_stop_every_run(shop, clock):
    """The second run gets past them to the rest."""

    def ending(job):
        return (shop.fail if int(job.reference[1:]) < 12 else shop.succeed)(job)

    first = shop.create(mugs(14))
    drive(shop, clock, first, ending)
    second = shop.create(mugs(14))
    drive(shop, clock, second, ending)
    assert (shop.view(first).reason, shop.counts(second)) == ("failing_alike", {"failed": 12, "succeeded": 2})
