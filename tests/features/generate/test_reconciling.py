"""What happens to remote work after its job has ended."""

import pytest

from cutline.base.errors import NotFound
from cutline.core.access.caller import Caller, Role
from cutline.core.chores.retention import prune
from cutline.core.service.outputs import published
from cutline.features.erasure.service.jobs import erase_job
from cutline.features.generate.chores import reconciler
from cutline.features.generate.service.remote_work import diagnostic, late_result
from cutline.features.monitoring.service import alerts
from tests.support.providers import KEY, KEY_VARIABLE, small_clip
from tests.support.web import Reply


def time_out(rehearsal, *, obeys_cancel=False):
    rehearsal.server.obeys_cancel = obeys_cancel
    rehearsal.steps += [rehearsal.pass_time]
    return rehearsal.run()


def test_sent_is_not_confirmed(installation, rehearse):
    """The cancel is repeated, ever less often, under an alert that clears when the provider confirms."""
    with rehearse(installation, poll_seconds=0.02) as rehearsal:
        job, cancels = time_out(rehearsal), rehearsal.server.calls["cancel"]
        assert (job.provider.cancel, job.provider.state, rehearsal.alerts) == (
            "sent",
            "processing",
            ["cancel_unconfirmed"],
        )
        assert "may still be running" in rehearsal.explanation
        rehearsal.reconcile(after=2000)
        rehearsal.reconcile(after=100)
        assert len(cancels) == 2
        rehearsal.server.obeys_cancel = True
        assert rehearsal.reconcile().provider.cancel == "confirmed"
        rehearsal.reconcile()
        assert (len(cancels), rehearsal.alerts) == (3, [])
        assert rehearsal.event("provider.cancel_sent").detail["cancel_key"] == job.provider.cancel_key


@pytest.mark.parametrize(
    ("answer", "cancel", "alert"),
    [
        (Reply(status=404), "sent", "cancel_unconfirmed"),
        (Reply(status=500), "sent", "cancel_unconfirmed"),
        (Reply(status=429), "pending", "cancel_unconfirmed"),
        (Reply(status=405), "unsupported", "cancel_unsupported"),
    ],
)
def test_failed_cancel_confirms_nothing(embedded, rehearse, answer, cancel, alert):
    """The record says how far it got."""
    with rehearse(embedded) as rehearsal:
        rehearsal.server.always["cancel"] = answer
        assert (time_out(rehearsal).provider.cancel, rehearsal.alerts) == (cancel, [alert])


def test_provider_that_cannot_cancel_is_not_asked_to(embedded, rehearse):
    """It is watched until it ends by itself."""
    with rehearse(embedded, can_cancel=False) as rehearsal:
        assert (time_out(rehearsal).provider.cancel, rehearsal.alerts) == (
            "unsupported",
            ["cancel_unsupported"],
        )
        rehearsal.server.finish("failed")
        provider = rehearsal.reconcile().provider
        assert (provider.state, provider.cancel, provider.settled) == ("failed", "unsupported", True)
        assert (rehearsal.server.calls["cancel"], rehearsal.alerts) == ([], [])


def test_destructive_cancel_is_not_sent_after_a_success(embedded, rehearse):
    """Runway finished between our last poll and our deadline."""
    with rehearse(embedded, "runway") as rehearsal:
        rehearsal.steps += [lambda: rehearsal.server.finish() or rehearsal.pass_time()]
        provider = rehearsal.run().provider
        assert (provider.late_result, provider.result_may_be_destroyed, provider.cost) == (True, False, 60)
        assert rehearsal.server.calls["cancel"] == []


def test_destructive_cancel_waits_for_a_reading(embedded, rehearse):
    """While the state cannot be read, deleting could destroy a paid clip."""
    with rehearse(embedded, "runway") as rehearsal:
        rehearsal.server.always["status"] = Reply(status=503)
        assert time_out(rehearsal, obeys_cancel=True).provider.cancel == "pending"
        assert (rehearsal.server.calls["cancel"], rehearsal.alerts) == ([], ["cancel_unconfirmed"])
        rehearsal.server.always.clear()
        assert rehearsal.reconcile().provider.cancel == "sent"


@pytest.mark.parametrize(
    ("forgets", "state", "cancel"), [(True, "gone", "sent"), (False, "cancelled", "confirmed")]
)
def test_runway_task_that_is_gone_after_the_cancel_is_settled(installation, rehearse, forgets, state, cancel):
    """At once and with no alert, but a 404 is never called a confirmation."""
    with rehearse(installation, "runway") as rehearsal:
        rehearsal.server.forgets_deleted = forgets
        provider = time_out(rehearsal, obeys_cancel=True).provider
        assert (provider.state, provider.cancel, provider.settled) == (state, cancel, True)
        assert ("does not say whether the work stopped" in rehearsal.explanation) == forgets
        asked = len(rehearsal.server.requests)
        rehearsal.reconcile(after=100_000)
        assert (len(rehearsal.server.requests), rehearsal.alerts) == (asked, [])


@pytest.mark.parametrize(("provider", "state"), [("runway", "gone"), ("generic", "processing")])
def test_task_that_someone_else_deleted_is_settled_once_it_stays_missing(embedded, rehearse, provider, state):
    """Only where cancelling deletes; elsewhere a 404 has no known meaning."""
    with rehearse(embedded, provider) as rehearsal:
        rehearsal.steps += [rehearsal.server.jobs.clear]
        assert time_out(rehearsal).provider.state == "processing"
        for _ in range(3):
            job = rehearsal.reconcile()
        assert job.provider.state == state
        assert ("Someone else deleted it" in rehearsal.explanation) == (state == "gone")


def test_result_that_may_be_destroyed_is_recorded(embedded, rehearse):
    """The job finishes just after our reading, and the 404 that follows proves nothing."""
    with rehearse(embedded, "runway") as rehearsal:
        server = rehearsal.server
        server.faults["status"] += [lambda reply: reply, lambda reply: server.finish() or reply]
        time_out(rehearsal)
        provider = rehearsal.reconcile().provider
        assert server.only_job.destroyed
        assert (provider.cancel, provider.result_may_be_destroyed, len(server.calls["cancel"])) == (
            "sent",
            True,
            1,
        )
        assert "it is gone" in rehearsal.explanation


def test_reconciler_gives_up_with_an_alert(installation, rehearse):
    """Until then retention leaves the job alone; afterwards the provider is."""
    installation.settings["retention"] = {"audit_days": 0}
    with rehearse(installation, reconcile_seconds=200_000) as rehearsal:
        time_out(rehearsal)
        rehearsal.reconcile(after=100_000)
        assert prune(rehearsal.backend)["jobs"] == 0
        job = rehearsal.reconcile(after=100_000)
        asked = len(rehearsal.server.requests)
        rehearsal.reconcile()
        assert (job.state, job.provider.settled, rehearsal.alerts) == (
            "timed_out",
            False,
            ["reconcile_gave_up"],
        )
        assert len(rehearsal.server.requests) == asked
        assert prune(rehearsal.backend)["jobs"] == 0
        (alert,) = alerts.list_alerts(rehearsal.backend, rehearsal.caller).items
        alerts.clear_alert(rehearsal.backend, rehearsal.caller, alert.id)
        assert prune(rehearsal.backend)["jobs"] == 1


def test_work_that_no_process_can_reach_raises_an_alert(installation, rehearse, monkeypatch):
    """The key went missing before the cancel. Only a process that has it decides when to give up."""
    with rehearse(installation) as rehearsal:
        rehearsal.steps += [lambda: monkeypatch.delenv(KEY_VARIABLE) or rehearsal.pass_time()]
        rehearsal.run()
        assert (rehearsal.reconcile().provider.cancel, rehearsal.alerts) == (
            "pending",
            ["cancel_unconfirmed"],
        )
        rehearsal.reconcile(after=200_000)
        rehearsal.server.finish()
        monkeypatch.setenv(KEY_VARIABLE, KEY)
        assert (rehearsal.reconcile().provider.late_result, rehearsal.alerts) == (True, [])


def test_clock_set_back_does_not_stall_the_reconciler(embedded, rehearse):
    """Its next visit would otherwise be a day away."""
    with rehearse(embedded) as rehearsal:
        time_out(rehearsal)
        rehearsal.server.obeys_cancel = True
        assert rehearsal.reconcile(after=-86_400).provider.cancel == "confirmed"


def test_cleared_alert_stays_cleared_and_belongs_to_its_tenant(installation, rehearse):
    """Clearing is audited, and does not stop the reconciler."""
    with rehearse(installation) as rehearsal:
        time_out(rehearsal)
        (alert,) = alerts.list_alerts(rehearsal.backend, Caller.local(None)).items
        assert alerts.list_alerts(rehearsal.backend, Caller.local("other")).items == []
        with pytest.raises(NotFound):
            alerts.clear_alert(rehearsal.backend, Caller.local("other"), alert.id)
        alerts.clear_alert(rehearsal.backend, Caller(actor="key:ops", role=Role.OPERATOR), alert.id)
        rehearsal.reconcile()
        assert (rehearsal.alerts, len(rehearsal.server.calls["cancel"])) == ([], 2)
        assert rehearsal.event("alert.cleared").actor == "key:ops"


def test_late_result_is_kept_unpublished_until_it_expires(installation, rehearse):
    """An operator's download is audited; retention removes the clip and the diagnostic record."""
    with rehearse(installation) as rehearsal:
        job, backend = time_out(rehearsal), rehearsal.backend
        rehearsal.server.finish()
        assert rehearsal.reconcile().provider.late_result
        kept = late_result(backend, Caller(actor="key:ops", role=Role.OPERATOR), job.id)
        assert b"".join(backend.storage.read(kept.key)) == small_clip()
        assert rehearsal.event("late_result.downloaded").actor == "key:ops"
        assert (rehearsal.job.state, rehearsal.job.output, rehearsal.library_entries) == (
            "timed_out",
            None,
            0,
        )
        with pytest.raises(NotFound):
            published(backend, rehearsal.caller, job.id)
        rehearsal.jump_wall_clock(31 * 86_400)
        prune(backend)
        assert (rehearsal.job.provider.late_result, installation.stored_keys()) == (False, [])


@pytest.mark.parametrize("status", [404, 503])
def test_operator_fetches_a_late_result_that_the_reconciler_could_not(embedded, rehearse, status):
    """That clears its alert."""
    with rehearse(embedded) as rehearsal:
        job = time_out(rehearsal)
        rehearsal.server.finish()
        rehearsal.server.faults["download"] += [Reply(status=status)]
        assert (rehearsal.reconcile().provider.late_result, rehearsal.alerts) == (
            False,
            ["late_result_unavailable"],
        )
        assert late_result(rehearsal.backend, rehearsal.caller, job.id).bytes == len(small_clip())
        assert rehearsal.alerts == []


def test_deadline_during_the_download_keeps_the_clip(embedded, rehearse):
    """It was paid for, so it becomes a late result; there is nothing to cancel."""
    with rehearse(embedded, start_as="succeeded") as rehearsal:
        rehearsal.server.faults["download"] += [lambda _: rehearsal.pass_time() or Reply(stall=True)]
        job = rehearsal.run()
        assert (job.state, job.provider.cancel, job.provider.late_result) == ("timed_out", None, True)


@pytest.mark.parametrize("when", ["before", "during", "after"])
def test_erasure_leaves_no_late_result_or_diagnostic(embedded, rehearse, when):
    """Whether it comes before, during or after the late download; the cancel is still repeated."""
    with rehearse(embedded) as rehearsal:
        job = time_out(rehearsal)

        def erase(reply=None):
            erase_job(rehearsal.backend, rehearsal.caller, job.id)
            return reply

        if when == "before":
            erase()
        rehearsal.server.faults["download"] += [erase] * (when == "during")
        rehearsal.server.finish()
        rehearsal.reconcile()
        if when == "after":
            erase()
        assert (embedded.stored_keys(), rehearsal.alerts, rehearsal.job.provider.settled) == ([], [], True)
        assert len(rehearsal.server.calls["cancel"]) == 2
        for read in (late_result, diagnostic):
            with pytest.raises(NotFound):
                read(rehearsal.backend, rehearsal.caller, job.id)


def test_a_paid_clip_that_could_not_be_downloaded_is_kept_later(embedded, rehearse):
    """So that nobody has to buy it again."""
    with rehearse(embedded, start_as="succeeded") as rehearsal:
        rehearsal.server.faults["download"] += [Reply(status=403)]
        assert rehearsal.run().state == "failed"
        assert rehearsal.reconcile().provider.late_result


def test_a_cancel_that_hangs_leaves_time_to_read_the_status(embedded, rehearse):
    """Or the provider's ending would never be seen."""
    with rehearse(embedded) as rehearsal:
        rehearsal.server.always["cancel"] = Reply(status=500)
        time_out(rehearsal)
        rehearsal.server.always["cancel"] = Reply(stall=True)
        rehearsal.server.finish("failed")
        rehearsal.jump_wall_clock(400)
        reconciler.reconcile(rehearsal.backend, 8)
        assert rehearsal.job.provider.state == "failed"
