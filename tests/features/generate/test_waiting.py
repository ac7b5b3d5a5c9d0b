"""Polling, the deadline, the download and the clip's checks."""

import json

import pytest

from cutline.core.chores.rescue import rescue
from cutline.core.execution.run import Run
from cutline.features.generate.service.deadline_report import deadline_report
from cutline.features.generate.service.remote_work import diagnostic, late_result
from tests.support.providers import KEY, small_clip
from tests.support.remote import DEADLINE, PROMPT
from tests.support.web import Reply, WebServer


@pytest.mark.parametrize("provider", ["generic", "replicate", "fal", "runway"])
def test_clip_is_published(embedded, rehearse, provider):
    """With each provider; the attempt's figures are in the event that ends it."""
    with rehearse(embedded, provider, start_as="queued") as rehearsal:
        server = rehearsal.server
        rehearsal.steps += [lambda: rehearsal.pass_time(5) or server.finish("processing"), server.finish]
        server.clip = clip = small_clip(2)
        job = rehearsal.run(aspect="9:16", seconds=2)
        assert (job.state, job.output.bytes, job.usage.output_bytes) == (
            "succeeded",
            *[len(clip)] * 2,
        )
        assert (job.provider.state, job.provider.cancel, job.provider.polls) == ("succeeded", None, 3)
        figures = rehearsal.event("job.succeeded").detail["provider"]
        assert (figures["state"], figures["bytes"]) == ("succeeded", len(clip))
        assert figures["cost"] == {"generic": 0.25, "runway": 60}.get(provider)
        assert figures["queue_seconds"] == 2 if provider == "replicate" else figures["queue_seconds"] >= 5


def test_timeout_is_audited_and_diagnosed(installation, rehearse):
    """The event keeps the state that was last seen before the cancel; the record holds nothing private."""
    with rehearse(installation) as rehearsal:
        rehearsal.server.faults["status"] += [Reply(status=503)]
        rehearsal.steps += [int, int, rehearsal.pass_time]
        job = rehearsal.run()
        detail = rehearsal.event("video_job_timeout").detail
        assert (job.state, job.reason, job.output) == ("timed_out", "deadline_exceeded", None)
        assert (detail["deadline_seconds"], detail["last_state"], detail["polls"]) == (
            DEADLINE,
            "processing",
            3,
        )
        assert detail["duration_seconds"] >= DEADLINE
        assert (
            rehearsal.event("provider.cancel_requested").at
            == job.finished_at
            == job.provider.cancel_requested_at
        )
        record = diagnostic(rehearsal.backend, rehearsal.caller, job.id)
        assert [(each["saw"], each["times"]) for each in record["remote"]["readings"]] == [
            ("HTTP 503", 1),
            ("processing", 2),
        ]
        assert not any(secret in json.dumps(record) for secret in (KEY, PROMPT, "http://"))


def test_restart_keeps_deadline_and_poll_count(embedded, rehearse):
    """A job that nobody resumes times out in the queue, and its work is cancelled all the same."""
    with rehearse(embedded) as rehearsal:
        rehearsal.steps += [int, int, rehearsal.crash, lambda: rehearsal.pass_time(20), rehearsal.crash]
        rehearsal.attempt(rehearsal.create())
        first = rehearsal.job.provider
        rehearsal.pass_time(100)
        rehearsal.attempt()
        assert (first.polls, rehearsal.job.provider.polls) == (3, 5)
        assert rehearsal.job.provider.deadline_at == first.deadline_at
        rehearsal.pass_time(DEADLINE - 100)
        rescue(rehearsal.backend)
        assert rehearsal.event("job.timed_out").from_state == "queued"
        assert rehearsal.reconcile(after=0).provider.cancel == "confirmed"


def test_retry_after_sets_the_next_poll_and_waiting_is_not_running(embedded, rehearse, monkeypatch):
    """Whether it comes with an error or a state."""
    pauses, sleep = [], Run.sleep
    monkeypatch.setattr(
        Run, "sleep", lambda run, seconds, **name: pauses.append(seconds) or sleep(run, 0, **name)
    )
    with rehearse(embedded, poll_seconds=20) as rehearsal:
        patient = Reply(json={"state": "queued"}, headers={"Retry-After": "55"})
        rehearsal.server.faults["status"] += [Reply(status=429, headers={"Retry-After": "40"}), patient]
        rehearsal.steps += [int, int, rehearsal.cancel, rehearsal.server.finish]
        rehearsal.run()
        assert pauses[:3] == [40, 55, 20]


def test_cancel_wakes_a_long_sleep(embedded, rehearse):
    """The job would otherwise sleep until its deadline."""
    with rehearse(embedded, poll_seconds=3000) as rehearsal:
        rehearsal.server.faults["status"] += [lambda reply: rehearsal.cancel() and reply]
        job = rehearsal.run(deadline_seconds=3000)
        assert (job.state, job.reason, job.provider.cancel) == ("cancelled", "not_needed", "confirmed")


@pytest.mark.parametrize(
    ("answer", "reason", "said"),
    [
        ({"state": "failed", "error": f"no GPU for {KEY}"}, "provider_failed", "no GPU for [redacted]"),
        ({"state": "cancelled"}, "provider_cancelled", "not by Cutline"),
        ({"state": "succeeded"}, "provider_gave_no_clip", "no URL"),
        ({"state": "succeeded", "video_url": "/files/gone.mp4"}, "fetch_failed", "HTTP 404"),
        ({"state": "succeeded", "video_url": "ftp://127.0.0.1/clip"}, "invalid_url", "only http"),
    ],
)
def test_providers_verdict_is_permanent(embedded, rehearse, answer, reason, said):
    """There is no second attempt, and nothing to cancel."""
    with rehearse(embedded) as rehearsal:
        rehearsal.server.always["status"] = Reply(json=answer)
        job = rehearsal.run()
        assert (job.state, job.reason, job.attempts, job.provider.cancel) == ("failed", reason, 1, None)
        assert said in job.error.message


@pytest.mark.parametrize(
    ("clip", "asked", "said"),
    [
        (b"<html>expired</html>", {}, "clip"),
        (None, {"seconds": 5}, "length (asked for 5 s"),
        (None, {"aspect": "16:9"}, "aspect (asked for 16:9"),
        (None, {"audio": True}, "no sound track"),
    ],
)
def test_bad_clip_is_kept_but_not_published(installation, rehearse, clip, asked, said):
    """It is neither bought nor downloaded again, and the explanation says how to get it."""
    with rehearse(installation, start_as="succeeded") as rehearsal:
        rehearsal.server.clip = clip
        job = rehearsal.run(**asked)
        assert (job.state, job.reason, rehearsal.library_entries, len(rehearsal.server.jobs)) == (
            "failed",
            "bad_clip",
            0,
            1,
        )
        assert said in job.error.message
        assert (job.provider.late_result, job.provider.settled, rehearsal.alerts) == (True, True, [])
        assert f"cutline jobs late-result {job.id}" in rehearsal.explanation
        kept = late_result(rehearsal.backend, rehearsal.caller, job.id)
        assert b"".join(rehearsal.backend.storage.read(kept.key)) == (clip or small_clip())
        assert (installation.stored_keys(), len(rehearsal.server.calls["download"])) == ([kept.key], 1)


def test_broken_download_is_retried_without_buying_again(embedded, rehearse):
    """The next attempt asks for a fresh URL."""
    with rehearse(embedded, start_as="succeeded") as rehearsal:
        rehearsal.server.faults["download"] += [Reply(body=small_clip(), cut_after=100)]
        job = rehearsal.run()
        assert (job.state, job.attempts, len(rehearsal.server.calls["submit"])) == ("succeeded", 2, 1)


def test_download_stops_at_the_byte_budget(embedded, rehearse):
    """The clip is paid for, so an alert says so, but only an operator fetches it."""
    with rehearse(embedded, start_as="succeeded") as rehearsal:
        rehearsal.server.clip = bytes(5_000_000)
        job = rehearsal.run(budget={"max_output_bytes": 100_000})
        assert (job.state, job.reason) == ("cancelled", "output_byte_budget")
        assert job.usage.output_bytes < 200_000
        assert not rehearsal.reconcile().provider.late_result
        assert (len(rehearsal.server.calls["download"]), rehearsal.alerts) == (1, ["late_result_unavailable"])
        assert late_result(rehearsal.backend, rehearsal.caller, job.id).bytes == 5_000_000


def test_clip_on_another_private_host_is_refused(embedded, rehearse):
    """A provider cannot point Cutline at the rest of the network."""
    with rehearse(embedded, start_as="succeeded") as rehearsal, WebServer(host="127.0.0.2") as private:
        rehearsal.server.clip_origin = private.origin
        assert (rehearsal.run().reason, private.requests) == ("address_refused", [])


def test_adaptive_deadline_learns_from_this_class_alone(installation, rehearse):
    """Timeouts push it up, and the report shows the arms side by side."""
    rules = {"min_samples": 2, "initial_seconds": 100, "floor_seconds": 1}
    with rehearse(installation, deadline=rules, canary={"share": 1, "percentile": 90}) as rehearsal:

        def deadline_of_a_timeout(**fields):
            rehearsal.steps += [lambda: rehearsal.pass_time(rehearsal.job.provider.deadline_seconds)]
            return rehearsal.run(**{"deadline_policy": "adaptive"} | fields).provider.deadline_seconds

        assert [deadline_of_a_timeout(), deadline_of_a_timeout(deadline_policy=None)] == [100, 100]
        assert deadline_of_a_timeout() >= 200
        assert deadline_of_a_timeout(seconds=8) == 100
        rehearsal.server.start_as = "succeeded"
        assert rehearsal.run(deadline_policy=None).provider.arm == "canary"
        report = deadline_report(rehearsal.backend, rehearsal.caller)
        assert sorted((each.runs, each.unfinished, each.learned) for each in report.classes) == [
            (1, 1, False),
            (4, 3, True),
        ]
        (arm,) = report.arms
        assert (arm.arm, arm.jobs, arm.succeeded, arm.timed_out) == ("canary", 2, 1, 1)
        assert (arm.clips_checked, arm.clips_passed, arm.mean_bytes) == (1, 1, len(small_clip()))
