"""Each alert fires in its incident, and only there, both in Cutline and in the Prometheus rules."""

import random
from datetime import timedelta

import pytest

from cutline.core.access.caller import Caller
from cutline.core.jobs.budget import Budget
from cutline.core.jobs.endings import Outcome
from cutline.core.jobs.record import Dispatch, Priority
from cutline.core.store import alerts as stored_alerts
from cutline.features.generate.records import Concern
from cutline.features.monitoring.chores.watching import LEVEL_KINDS, TREND_KINDS
from cutline.features.monitoring.service.alerts import clear_alert, list_alerts
from tests.support.factories import cancel, claim
from tests.support.monitoring import EVERYONE
from tests.support.prometheus import DEPLOY, check_firing, promtool


def usual_load(theatre, policy="v1"):
    for content_class in ("photo", "text"):
        for _ in range(10):
            theatre.job(content_class=content_class, policy=policy).succeeds()
        for _ in range(6):
            theatre.job(content_class=content_class, policy=policy).is_cancelled("compress")


def slow_cancel(theatre, policy="v2"):
    """Throughput stays healthy, and so do the cancels of photos."""
    theatre.job(content_class="text", policy=policy).succeeds()
    theatre.job(content_class="photo", policy=policy).is_cancelled("compress")
    theatre.job(content_class="text", policy=policy).is_cancelled("compress", latency=0.56, stopped="killed")


def expires(theatre):
    job = theatre.job(expires_at=theatre.clock.now + timedelta(seconds=1)).waits(2)
    assert claim(theatre.backend, job) is None


def never_stops(theatre):
    job = theatre.job().runs("render")
    theatre.backend.leases.renew({job.lease: lambda: job.progress})
    cancel(theatre.backend, job)
    job.waits(31)


# What happens eight times, and the alert's stage, class and policy version.
INCIDENTS = {
    "cancel_latency": (slow_cancel, ("compress", "text", "v2")),
    "stage_time": (lambda theatre: theatre.job(seconds={"render": 20}).succeeds(), ("render", "photo", "v1")),
    "queue_delay": (lambda theatre: theatre.job().waits(60).succeeds(), ()),
    "failure_rate": (lambda theatre: theatre.job().fails(), ()),
    "timeout_rate": (expires, ()),
    "over_budget_rate": (
        lambda theatre: theatre.job(budget=Budget(max_source_bytes=1000)).runs("fetch").ends(Outcome.STOPPED),
        (),
    ),
    "retry_rate": (lambda theatre: theatre.job().stumbles().succeeds(), ()),
    "stuck_cancels": (never_stops, ("render", "photo", "v1")),
    "queue_stalled": (lambda theatre: theatre.job(dispatch=Dispatch.PENDING).waits(80), ()),
    "unswept_objects": (lambda theatre: theatre.job().succeeds(swept=False).waits(60), ()),
}
PLACE = ("stage", "content_class", "policy_version")


def stage_incident(theatre, happen):
    """Returns the scrapes of before and after."""
    usual_load(theatre)
    assert theatre.alerts() == []
    before = theatre.metrics()
    theatre.clock.advance(hours=1)
    for _ in range(8):
        happen(theatre)
    return [(45, before), (15, theatre.metrics())]


def test_every_kind_has_an_incident():
    """That of `remote_time` needs a provider, and is staged with the other remote work."""
    assert {*INCIDENTS, "remote_time"} == {*TREND_KINDS, *LEVEL_KINDS}


@pytest.mark.parametrize("kind", INCIDENTS)
def test_an_incident_raises_its_alert_and_no_other(embedded_theatre, tmp_path, kind):
    """The Prometheus rule of the same name agrees, given the scrapes of the same incident."""
    happen, place = INCIDENTS[kind]
    place = dict(zip(PLACE, place, strict=False))
    scrapes = stage_incident(embedded_theatre, happen)

    (alert,) = embedded_theatre.alerts()

    assert alert.kind == kind
    assert place.items() <= alert.detail.items()
    check_firing(tmp_path, scrapes, [{"alertname": "Cutline" + kind.title().replace("_", ""), **place}])


def test_healthy_load_with_many_cancels_is_quiet(embedded_theatre, tmp_path):
    """Cancels go from a third of the jobs to most, under a new policy, with a batch and the odd failure."""
    theatre, chance = embedded_theatre, random.Random(0)

    def busy(theatre):
        for _ in range(9):
            job = theatre.job(content_class=chance.choice(["photo", "text"]), policy="v2")
            reason = chance.choice(["wrong_price", "attempt_budget", "source_byte_budget"])
            job.is_cancelled(
                chance.choice(["compress", "render"]), latency=chance.uniform(0, 0.2), reason=reason
            )
        cancel(theatre.backend, theatre.job())
        theatre.job(policy="v2", priority=Priority.BULK).waits(60).succeeds()
        job = theatre.job(policy="v2", seconds={"render": chance.uniform(3, 7)})
        job.fails() if chance.random() < 0.2 else job.succeeds()
        assert theatre.alerts() == []

    scrapes = stage_incident(theatre, busy)

    assert theatre.stats(hours=0.5).outcomes.cancelled == 80
    check_firing(tmp_path, scrapes, [])


def test_slow_cancels_are_traced_to_a_policy_change_at_once(theatre):
    """The old policy is the baseline, although it ran inside the window. No tenant sees the alert."""
    usual_load(theatre)
    for _ in range(6):
        slow_cancel(theatre)

    (alert,) = theatre.alerts()

    assert theatre.stats().outcomes.error_rate == 0
    assert alert.message == (
        "Cancels of promo jobs are slower at stage compress, in class text: 6 of 6 took over 250 ms, and the "
        "90th percentile rose from 60 ms to 560 ms. This follows a change of encoder policy, from v1 to v2."
    )
    assert list_alerts(theatre.backend, Caller.local("default")).items == []

    theatre.clock.advance(minutes=40)
    assert theatre.alerts() == []
    assert [(each.id, each.cleared_by) for each in theatre.alerts(with_cleared=True)] == [
        (alert.id, "system")
    ]


def test_a_policy_that_speeds_cancels_up_is_no_incident(embedded_theatre, tmp_path):
    """The slow, old policy is not measured against the new one."""
    for _ in range(6):
        slow_cancel(embedded_theatre, policy="old")
    usual_load(embedded_theatre, policy="new")

    assert embedded_theatre.alerts() == []
    check_firing(tmp_path, [(15, embedded_theatre.metrics())], [])


def test_a_long_incident_does_not_become_the_norm(embedded_theatre):
    """The alert keeps the baseline that raised it, and clears when jobs are well again."""
    theatre = embedded_theatre
    stage_incident(theatre, lambda theatre: theatre.job().fails())
    (first,) = theatre.alerts()
    assert "The commonest cause is corrupt_image, at stage fetch" in first.message

    for _ in range(3):
        theatre.clock.advance(hours=20)
        for _ in range(5):
            theatre.job().fails()
        (alert,) = theatre.alerts()
        assert (alert.raised_at, alert.detail["hits"], alert.detail["baseline_hits"]) == (
            first.raised_at,
            5,
            0,
        )

    theatre.clock.advance(hours=1)
    theatre.job().succeeds()
    assert theatre.alerts() == []


def test_an_alert_cleared_by_hand_returns_only_with_a_new_incident(theatre):
    """Its cause has to go away first."""
    job = theatre.job(dispatch=Dispatch.PENDING).waits(700)
    (alert,) = theatre.alerts()

    clear_alert(theatre.backend, EVERYONE, alert.id)
    assert theatre.alerts() == []

    cancel(theatre.backend, job)
    assert theatre.alerts() == []
    theatre.job(dispatch=Dispatch.PENDING).waits(700)
    assert [each.kind for each in theatre.alerts()] == ["queue_stalled"]


def test_promtool_accepts_the_shipped_files():
    """The example's key file is the user's to make."""
    promtool("check", "rules", "--lint=all", "--lint-fatal", DEPLOY / "rules.yml")
    promtool("check", "config", "--syntax-only", DEPLOY / "prometheus.yml")


def test_prometheus_hears_of_remote_concerns_and_of_silence(embedded_theatre, tmp_path):
    """Its rule names every kind of concern."""
    quiet = embedded_theatre.metrics()
    with embedded_theatre.backend.database.write() as tx:
        stored_alerts.raise_alert(
            tx, tenant="shop", kind=Concern.SECOND_PURCHASE, subject="job_1", message=""
        )

    check_firing(tmp_path, [(20, embedded_theatre.metrics())], [{"alertname": "CutlineRemoteWork"}])
    check_firing(tmp_path, [(10, quiet), (25, {})], [{"alertname": "CutlineMetricsMissing"}])
    assert "|".join(Concern) in (DEPLOY / "rules.yml").read_text()
