"""Trying one of a batch's jobs again by itself."""

import pytest

from cutline.base.errors import Conflict
from cutline.core.service.jobs import get_job
from cutline.features.batches.chores.settling import settle_batches
from cutline.features.batches.service import control
from cutline.features.batches.service.control import Pause
from cutline.features.monitoring.chores.tallying import tally_all
from cutline.features.monitoring.service.stats import get_stats
from cutline.features.monitoring.service.window import Window
from tests.support.batches import Shop, feed_text, mugs
from tests.support.factories import claim


def failed_batch(shop, **options):
    batch = shop.create(feed_text({"a": 10}), **options)
    return batch, shop.fail(*shop.advance(batch))


def test_a_retry_counts_for_the_batch(shop):
    """The batch runs again meanwhile, pays for it, and the next run finds the listing unchanged."""
    batch, failed = failed_batch(shop)
    again = shop.retry(failed)
    assert (again.batch_id, shop.view(batch).state, shop.counts(batch)) == (batch, "running", {"started": 1})
    shop.succeed(again)
    settle_batches(shop.backend)
    view = shop.view(batch)
    assert (view.state, view.spent.seconds, shop.items(batch)["a"].job_id) == ("finished", 10, again.id)
    assert shop.counts(shop.create(feed_text({"a": 10}))) == {"unchanged": 1}


def test_a_listing_has_one_live_job(shop):
    """A repeated key finds that job; any earlier try may be named once it has ended."""
    batch, failed = failed_batch(shop)
    second = shop.retry(failed, key="k")
    assert shop.retry(failed, key="k").id == second.id
    with pytest.raises(Conflict, match=second.id):
        shop.retry(failed)
    shop.fail(second)
    assert shop.retry(failed).id == shop.items(batch)["a"].job_id


def test_a_replaced_price_is_not_tried_again(shop):
    """The refusal names the batch that has the newer one."""
    _, failed = failed_batch(shop)
    later = shop.create(feed_text({"a": 8}))
    with pytest.raises(Conflict, match=later):
        shop.retry(failed)


def test_a_retry_that_is_overtaken_publishes_nothing(shop):
    """Even past its last checkpoint. Statistics count that as no error."""
    batch, failed = failed_batch(shop)
    again = shop.retry(failed)
    lease = claim(shop.backend, again)
    shop.create(feed_text({"a": 8}))
    assert shop.succeed(again, lease=lease).output is None
    settle_batches(shop.backend)
    tally_all(shop.backend)
    outcomes = shop.call(get_stats, Window()).outcomes
    assert (shop.counts(batch), outcomes.cancelled, outcomes.over_budget) == ({"replaced": 1}, 1, 0)


def test_a_video_stays_current_until_its_retry_succeeds(shop):
    """A job that succeeded may be tried again too."""
    (first,) = shop.complete(shop.create(feed_text({"a": 10})))
    shop.fail(shop.retry(first))
    assert shop.current() == {"a": "10.00"}
    third = shop.succeed(shop.retry(first))
    assert shop.call(get_job, first.id).superseded_by == third.id


def test_a_pause_does_not_hold_a_retry(shop):
    """Somebody is waiting for it. The batch's other listings go on waiting."""
    batch = shop.create(mugs(2))
    again = shop.retry(shop.fail(*shop.advance(batch, 1)))
    shop.call(control.pause_batch, batch, Pause())
    shop.succeed(again)
    settle_batches(shop.backend)
    assert (shop.view(batch).state, shop.counts(batch)) == ("paused", {"succeeded": 1, "pending": 1})


def test_a_retry_over_http_counts_too(api):
    """And is refused once a later run has another price."""
    shop = Shop(api.installation.backend)
    batch, failed = failed_batch(shop)
    assert api.admin.post(f"/v1/jobs/{failed.id}/retry").json()["batch_id"] == batch
    assert shop.advance(batch) == []  # It is the workers' job, though the batch ran in a command.
    shop.create(feed_text({"a": 8}))
    refusal = api.admin.post(f"/v1/jobs/{failed.id}/retry")
    assert (refusal.status_code, refusal.json()["code"]) == (409, "replaced")
