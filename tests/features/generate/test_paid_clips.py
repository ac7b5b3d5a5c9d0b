"""No stop, burst or shutdown of ours loses a clip that is paid for."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import pytest

from cutline.base.errors import Unavailable
from cutline.core.chores.rescue import rescue
from cutline.features.generate import GENERATE
from cutline.features.generate.service.remote_work import late_result
from cutline.features.generate.stages import collecting
from cutline.media.processes.process import Supervision
from tests.support.providers import NEVER_ANSWER, small_clip
from tests.support.remote import DEADLINE
from tests.support.waiting import wait_for
from tests.support.web import Reply


def slowly(rehearsal, action, interruption, seconds, threads):
    """Make an attempt whose *action* is interrupted, and answered *seconds* after that."""
    answer = threading.Event()
    rehearsal.server.faults[action] += [lambda reply: Reply(json=reply.json, body=reply.body, hold=answer)]
    attempt = threads.submit(rehearsal.attempt, rehearsal.create())
    rehearsal.server.wait_until_called(action)
    interruption()
    for passed in (0, seconds):
        rehearsal.pass_time(passed)
        time.sleep(0.15)  # Several ticks, at any of which the execution could walk away.
    answer.set()
    attempt.result()
    return rehearsal.job


def shut_down(rehearsal):
    return lambda: rehearsal.executor.hand_back(GENERATE)


def test_shutdown_waits_for_a_slow_submit(installation, rehearse):
    """The id is recorded, and the next worker collects that clip."""
    with rehearse(installation, start_as="succeeded") as rehearsal, ThreadPoolExecutor() as threads:
        job = slowly(rehearsal, "submit", shut_down(rehearsal), 12, threads)
        assert (job.state, job.attempts, job.provider.job_id) == ("queued", 0, rehearsal.server.only_job.id)
        assert (rehearsal.finish().state, len(rehearsal.server.calls["submit"])) == ("succeeded", 1)


def test_shutdown_waits_no_longer_than_its_setting(embedded, rehearse):
    """The submit then counts as one of unknown outcome."""
    embedded.settings["shutdown_seconds"] = 0.1
    with rehearse(embedded, request_seconds=DEADLINE) as rehearsal:
        rehearsal.server.faults["submit"] += [lambda reply: shut_down(rehearsal)() or NEVER_ANSWER(reply)]
        rehearsal.attempt(rehearsal.create())
        assert (rehearsal.job.state, rehearsal.job.provider.settled) == ("queued", False)


def test_cancel_waits_for_a_slow_submit(installation, rehearse):
    """Without the id, the work could not be stopped."""
    with rehearse(installation) as rehearsal, ThreadPoolExecutor() as threads:
        job = slowly(rehearsal, "submit", rehearsal.cancel, 25, threads)
        assert (job.state, job.provider.cancel, rehearsal.alerts) == ("cancelled", "confirmed", [])


def test_shutdown_lets_a_download_finish(installation, rehearse):
    """The clip is checked and published by the worker that is leaving."""
    installation.settings["shutdown_seconds"] = 300
    with rehearse(installation, start_as="succeeded") as rehearsal, ThreadPoolExecutor() as threads:
        assert slowly(rehearsal, "download", shut_down(rehearsal), 12, threads).state == "succeeded"


def test_download_that_outlasts_a_shutdown_waits_for_the_next_worker(installation, rehearse):
    """Having no worker is our own delay, so the deadline stands still."""
    with rehearse(installation, start_as="succeeded") as rehearsal, ThreadPoolExecutor() as threads:
        job = slowly(rehearsal, "download", shut_down(rehearsal), 21, threads)
        assert (job.state, job.attempts, job.provider.deadline_at) == ("queued", 0, None)
        rehearsal.pass_time(2 * DEADLINE)
        rescue(rehearsal.backend)
        assert rehearsal.finish().state == "succeeded"


def test_waiting_for_the_child_costs_neither_running_time_nor_deadline(installation, rehearse, clip_checker):
    """Another job keeps the one child for longer than both."""
    with rehearse(installation, start_as="succeeded") as rehearsal, ThreadPoolExecutor() as threads:
        verifying = threading.Event()
        rehearsal.at["before_verify"] = verifying.set
        with clip_checker._borrow(Supervision(tick=lambda: None, grace_seconds=None)):
            claim = rehearsal.executor.claim(rehearsal.create(), foreground=True)
            attempt = threads.submit(rehearsal.executor.execute, claim)
            assert verifying.wait(60)

            def meter_stands_still():
                before = claim.run.meter.usage().seconds
                time.sleep(0.05)
                return claim.run.meter.usage().seconds == before

            wait_for(meter_stands_still)
            rehearsal.pass_time(2 * DEADLINE)
        attempt.result()
        assert (rehearsal.job.state, rehearsal.job.provider.deadline_at is None) == ("succeeded", False)


def test_burst_keeps_few_clips_on_disk_and_publishes_all(installation, rehearse, monkeypatch):
    """The rest wait their turn for longer than the deadline, and then ask for a fresh URL."""
    monkeypatch.setattr(collecting, "CLIPS_AT_ONCE", 2)
    monkeypatch.setattr(collecting, "LOOK_EVERY_SECONDS", 0.02)
    with rehearse(installation, start_as="succeeded") as rehearsal, ThreadPoolExecutor(5) as threads:
        go, verify = threading.Event(), collecting.checks

        class SlowChecks:
            check_clip = property(lambda _: go.wait(60) and verify.check_clip)

        monkeypatch.setattr(collecting, "checks", SlowChecks())
        job_ids = [rehearsal.create() for _ in range(5)]
        attempts = [threads.submit(rehearsal.attempt, job_id) for job_id in job_ids]
        wait_for(
            lambda: (
                len(rehearsal.server.calls["status"]) == 5
                and not any(installation.job(job_id).deadline_at for job_id in job_ids)
            )
        )
        assert len(list(installation.home.glob("scratch/*/clip"))) == 2
        rehearsal.pass_time(2 * DEADLINE)
        go.set()
        for attempt in attempts:
            attempt.result()
        assert [installation.job(job_id).state for job_id in job_ids] == ["succeeded"] * 5
        assert len(rehearsal.server.calls["status"]) == 5 + 3


@pytest.mark.parametrize("cause", ["cancel", "expiry", "storage_outage", "crash"])
def test_every_other_ending_keeps_the_paid_clip(installation, rehearse, monkeypatch, cause):
    """From the copy that was downloaded, or else from the provider again."""

    def break_storage():
        def refuse(*_):
            raise Unavailable("The storage is down.")

        outage.setattr(type(rehearsal.backend.storage), "put", refuse)

    with rehearse(installation, start_as="succeeded") as rehearsal:
        with monkeypatch.context() as outage:
            rehearsal.at["before_publish"] = {
                "cancel": rehearsal.cancel,
                "storage_outage": break_storage,
                "crash": rehearsal.crash,
                "expiry": lambda: rehearsal.pass_time(7200),
            }[cause]
            job = rehearsal.run(budget={"max_attempts": 1}, expires_at=datetime.now(UTC) + timedelta(hours=1))
        assert (job.state, rehearsal.library_entries) == (
            "timed_out" if cause == "expiry" else "cancelled",
            0,
        )
        assert rehearsal.reconcile().provider.late_result
        assert late_result(rehearsal.backend, rehearsal.caller, job.id).bytes == len(small_clip())
        clips = [key for key in installation.stored_keys() if key.endswith(".mp4")]
        assert (len(clips), rehearsal.alerts) == (1, [])
