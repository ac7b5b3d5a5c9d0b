"""Single jobs under a tenant's daily ceilings, and a price with no currency on each way in."""

from contextlib import closing

import pytest

from cutline.core.execution.executor import Executor
from cutline.core.jobs.endings import Outcome
from cutline.core.jobs.record import Dispatch
from tests.support.api import in_process, post_job, problem
from tests.support.batches import Shop, mugs
from tests.support.factories import claim, create_job
from tests.support.installation import TINY

SPEC = {"promo": {}}


def test_single_jobs_leave_less_for_batches(installation, clock):
    """Tagging does not, nor do another tenant's jobs."""
    installation.settings["batches"] = {"daily": {"max_seconds": 45}}
    shop = Shop(installation.open_backend(clock=clock))
    for changes in ({}, {"kind": "tag"}, {"tenant": "other"}):
        shop.succeed(create_job(shop.backend, spec=SPEC, **changes), seconds=20)

    batch = shop.create(mugs(5))

    assert len(shop.complete(batch)) == 2
    assert shop.view(batch).reason == "tenant_time_ceiling"


@pytest.mark.parametrize(
    ("ceiling", "code"),
    [({"max_seconds": 20}, "tenant_time_ceiling"), ({"max_bytes": 2000}, "tenant_byte_ceiling")],
)
def test_at_the_ceiling_no_single_job_is_accepted_or_started_until_midnight(
    installation, clock, ceiling, code
):
    """A batch's use counts too. A repeated key still finds its job."""
    clock.now = clock.now.replace(hour=23, minute=0, second=0, microsecond=0)
    installation.settings["batches"] = {"daily": ceiling}
    installation.backend = backend = installation.open_backend(clock=clock)
    shop = Shop(backend)
    with (
        in_process(installation) as api,
        closing(Executor(backend, actor="worker:test", slots=1)) as executor,
    ):
        waiting = post_job(api.admin, key="early").json()["id"]
        shop.complete(shop.create(mugs(1)))
        shop.succeed(create_job(backend, spec=SPEC, dispatch=Dispatch.FOREGROUND))

        refusal = post_job(api.admin)
        executor.execute(executor.claim(waiting, foreground=False))

        problem(refusal, 429, code)
        assert refusal.headers["Retry-After"] == "3600"
        repeat = post_job(api.admin, key="early").json()
        assert (repeat["state"], repeat["error"]["code"], repeat["usage"]["source_bytes"]) == (
            "failed",
            code,
            0,
        )
        assert post_job(api.client(tenant="other")).status_code == 202
        clock.advance(hours=1)
        assert api.admin.post(f"/v1/jobs/{waiting}/retry").status_code == 202


@pytest.mark.parametrize("outcome", [Outcome.SHUTDOWN, Outcome.RETRYABLE_ERROR])
def test_a_job_that_has_started_is_not_refused_when_it_starts_again(embedded, clock, photos, outcome):
    """A shutdown refunds the attempt, so the count of attempts cannot tell."""
    embedded.settings["batches"] = {"daily": {"max_seconds": 20}}
    with embedded.client() as cutline:
        job = cutline.submit(photos, queue=True, **TINY)
    shop = Shop(backend := embedded.open_backend(clock=clock))
    clock.advance(minutes=1)
    shop.fail(job, lease=claim(backend, job, foreground=False), outcome=outcome)
    clock.advance(minutes=5)
    shop.succeed(create_job(backend, spec=SPEC), seconds=20)

    with closing(Executor(backend, actor="worker:test", slots=1)) as executor:
        executor.execute(executor.claim(job.id, foreground=False))

    assert (shop.job(job.id).state, shop.job(job.id).error) == ("succeeded", None)


def test_a_price_with_no_currency_does_as_the_manual_says(embedded_api, photos):
    """HTTP refuses it, a feed leaves it out with a warning, and a local job is in US dollars."""
    shop = Shop(embedded_api.installation.backend)
    (listed,) = shop.advance(shop.create(mugs(1).replace(" EUR", "")))
    with embedded_api.installation.client() as cutline:
        local = cutline.submit(photos, price="5", queue=True, **TINY)

    assert "currency" in problem(post_job(embedded_api.admin, price="5"), 422)["detail"]
    assert (listed.spec["promo"]["price"], [one.code for one in listed.warnings]) == (
        None,
        ["price_left_out"],
    )
    assert local.request["currency"] == "USD"
