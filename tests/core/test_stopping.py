"""Cancels and budgets stop a job for real, and the trail says how."""

import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import psutil
import pytest

from cutline import State
from cutline.core.chores.schedule import quick_pass
from cutline.core.storage.storage import Storage
from tests.support.factories import claim, create_job, draw_photos
from tests.support.installation import TINY, is_gone
from tests.support.slow_tasks import inject_render
from tests.support.waiting import wait_for
from tests.support.web import Reply, WebServer


def wait_until_heard(cutline):
    """Hold an execution where it is, as a slow stage would, until the cancel request has reached it."""
    wait_for(lambda: all(run.signal.outcome for run in cutline.executor._keeper.runs))


def test_a_cancel_at_every_checkpoint(embedded, tmp_path):
    """Each ends as `cancelled`, names who asked and the checkpoint that saw it, and leaves nothing."""
    embedded.settings["cancel_grace_seconds"] = "off"
    passed, target = {}, None

    def observe(seen):
        place = (seen.stage, seen.checkpoint)
        passed[place] = None
        if place == target:
            cutline.cancel(seen.job_id, reason="wrong_price")
            wait_until_heard(cutline)

    with embedded.client(observer=observe) as cutline:
        cutline.wait(cutline.submit(draw_photos(tmp_path / "uncancelled", 1), **TINY))
        published, places = embedded.stored_keys(), list(passed)
        required = {"before_download", "after_encode", "before_render", "frame_batch", "before_publish"}
        assert required <= {checkpoint for _, checkpoint in places}

        for seed, target in enumerate(places, 1):
            job = cutline.wait(cutline.submit(draw_photos(tmp_path / "new", 1, seed=seed), **TINY))

            (last,) = (event for event in cutline.events(job) if event.to_state is State.CANCELLED)
            assert (job.state, job.output) == (State.CANCELLED, None), target
            assert (last.actor, last.reason) == (cutline.caller.actor, "wrong_price")
            assert (last.detail["stage"], last.detail["checkpoint"]) == target
            assert f"The checkpoint {target[1]} saw that" in cutline.explain(job)
            assert (embedded.stored_keys(), embedded.scratch_folders()) == (published, [])


def test_cancelling_twice_cleans_up_once(embedded, photos, monkeypatch):
    """Here the video is already uploaded, so there is something to remove."""
    cleaned = []
    delete_under = Storage.delete_under
    monkeypatch.setattr(Storage, "delete_under", lambda *a, **k: cleaned.append(a) or delete_under(*a, **k))

    def observe(seen):
        if seen.checkpoint == "before_commit":
            cutline.cancel(seen.job_id, reason="first")
            cutline.cancel(seen.job_id, reason="second")
            wait_until_heard(cutline)

    with embedded.client(observer=observe) as cutline:
        job = cutline.wait(cutline.submit(photos, **TINY))
        assert cutline.cancel(job, reason="third") == job
    embedded.run("jobs", "list")

    types = [event.type for event in embedded.events(job.id)]
    assert (job.reason, len(cleaned), embedded.stored_keys()) == ("first", 1, [])
    assert [types.count(t) for t in ("job.cancelled", "execution.cleaned", "cancel.noop")] == [1, 1, 2]


def test_a_cancel_after_the_last_checkpoint_loses(installation, photos, monkeypatch):
    """The video is published, and the trail shows both commits in their order."""
    with installation.client() as cutline:
        publish = cutline.backend.leases.publish

        def cancel_then_publish(lease, *rest):
            cutline.cancel(lease.job_id, reason="too_late")
            return publish(lease, *rest)

        monkeypatch.setattr(cutline.backend.leases, "publish", cancel_then_publish)
        job = cutline.wait(cutline.submit(photos, **TINY))

        assert [event.to_state for event in cutline.events(job)[-2:]] == ["cancel_requested", "succeeded"]
        assert "publishing won the race" in cutline.explain(job)
        assert job.output is not None


def test_a_cancel_just_before_the_last_checkpoint_wins(embedded, photos, monkeypatch):
    """Even if the thread that watches for requests has not noticed it yet."""
    monkeypatch.setattr("cutline.core.execution.keeper.CANCEL_POLL_SECONDS", 3600)

    def observe(seen):
        if seen.checkpoint == "before_publish":
            cutline.cancel(seen.job_id, reason="just_in_time")

    with embedded.client(observer=observe) as cutline:
        job = cutline.wait(cutline.submit(photos, **TINY))

    assert (job.reason, embedded.stored_keys()) == ("just_in_time", [])


def test_stalled_storage_holds_up_neither_a_cancel_nor_the_next_command(
    embedded, photos, s3_url, monkeypatch
):
    """The upload is abandoned, and the sweep waits for another day."""
    monkeypatch.setattr("cutline.core.storage.storage.S3_SILENCE_SECONDS", 3600)
    embedded.settings["storage_url"] = "s3://bucket"
    with socket.create_server(("127.0.0.1", 0)) as silent:
        monkeypatch.setenv("AWS_ENDPOINT_URL", f"http://127.0.0.1:{silent.getsockname()[1]}")
        with embedded.client() as cutline:
            job = cutline.submit(photos, **TINY)
            with silent.accept()[0]:
                cutline.cancel(job, reason="stalled")
                assert (cutline.wait(job).state, cutline.get(job).stage) == (State.CANCELLED, "compress")

                lost = create_job(cutline.backend)
                cutline.backend.leases.rescue(
                    lost.id, claim(cutline.backend, lost).execution_id, known_dead=True
                )
                quick_pass(cutline.backend)


def test_a_real_race_has_one_winner(installation, photos):
    """Whichever side wins, state, files and explanation agree."""
    with ThreadPoolExecutor(1) as canceller:
        requests = []

        def observe(seen):
            if seen.checkpoint == ("before_publish" if len(requests) % 2 else "before_commit"):
                requests.append(canceller.submit(cutline.cancel, seen.job_id, reason="race"))

        with installation.client(observer=observe) as cutline:
            for _ in range(4):
                job = cutline.wait(cutline.submit(photos, **TINY))
                requests[-1].result()

                files = installation.stored_keys(f"default/jobs/{job.id}")
                told = cutline.explain(job)
                if job.state is State.SUCCEEDED:
                    assert len(files) == 2
                    assert "won the race" in told or "changed nothing" in told
                else:
                    assert (job.state, files) == (State.CANCELLED, [])
                    assert "Nothing was published" in told


@pytest.mark.parametrize(("task", "grace", "how"), [("hang", 0.1, "killed"), ("dawdle", "off", "checkpoint")])
def test_a_child_that_reaches_no_checkpoint(embedded, photos, monkeypatch, spare_children, task, grace, how):
    """It is killed after the grace, or waited for where that is turned off."""
    inject_render(monkeypatch, task)
    embedded.settings["cancel_grace_seconds"] = grace
    stuck = threading.Event()
    spare_children.close()
    others = set(psutil.Process().children())

    with embedded.client(observer=lambda seen: seen.checkpoint == "about_to_hang" and stuck.set()) as cutline:
        job = cutline.submit(photos, **TINY)
        assert stuck.wait(120)
        (child,) = set(psutil.Process().children()) - others
        cutline.cancel(job, reason="stuck")

        assert cutline.wait(job).state is State.CANCELLED
        assert cutline.events(job)[-1].detail["stopped"] == how
        assert is_gone(child) == ("process was killed" in cutline.explain(job)) == (how == "killed")


def test_a_cancel_interrupts_a_stalled_download(embedded):
    """It does not wait for the fetch to time out."""
    embedded.settings["fetch_seconds"] = 3600
    with WebServer() as web, embedded.client() as cutline:
        job = cutline.submit(web.serve("/1.jpg", Reply(stall=True)), **TINY)
        web.wait_for("/1.jpg")
        cutline.cancel(job, reason="stalled")

        assert (cutline.wait(job).state, cutline.get(job).stage) == (State.CANCELLED, "fetch")


@pytest.mark.parametrize(
    ("budget", "task", "reason"),
    [
        ({"max_source_bytes": 1000}, None, "source_byte_budget"),
        ({"max_output_bytes": 1000}, None, "output_byte_budget"),
        ({"max_seconds": 0.5}, "crawl", "elapsed_time_budget"),
        ({"max_seconds": 2}, "hang", "elapsed_time_budget"),
        ({"max_attempts": 2}, "crash", "attempt_budget"),
    ],
)
def test_each_budget_trips(embedded, photos, monkeypatch, budget, task, reason):
    """Policy cancels the job, nothing is published, and the explanation names the budget."""
    if task:
        inject_render(monkeypatch, task)

    with embedded.client() as cutline:
        job = cutline.wait(cutline.submit(photos, budget=budget, **TINY))

        assert (job.state, job.reason, job.output) == (State.CANCELLED, reason, None)
        assert cutline.events(job)[-1].actor == "policy"
        assert reason in cutline.explain(job)
    assert (embedded.stored_keys(), embedded.scratch_folders()) == ([], [])


def test_bytes_are_capped_while_they_stream(embedded, tmp_path):
    """A huge source is not read to its end."""
    with (tmp_path / "huge.jpg").open("wb") as file:
        file.truncate(5_000_000_000)

    with embedded.client() as cutline:
        job = cutline.wait(cutline.submit(tmp_path / "huge.jpg", budget={"max_source_bytes": 10**6}, **TINY))

    assert job.reason == "source_byte_budget"
    assert 10**6 < job.usage.source_bytes < 1.1 * 10**6


def test_a_retry_reuses_finished_assets(embedded, photos, monkeypatch):
    """So it neither downloads again nor is charged for that."""
    inject_render(monkeypatch, "crash")
    content = (photos / "1.jpg").read_bytes()

    with WebServer() as web, embedded.client() as cutline:
        job = cutline.wait(cutline.submit(web.serve("/1.jpg", content), budget={"max_attempts": 2}, **TINY))

        assert (job.attempts, job.error.code) == (2, "media_process_died")
        assert (len(web.received("/1.jpg")), job.usage.source_bytes) == (1, len(content))


def test_a_running_job_times_out_when_it_expires(embedded, photos, monkeypatch):
    """It is not retried."""
    inject_render(monkeypatch, "crawl")

    with embedded.client() as cutline:
        job = cutline.wait(
            cutline.submit(photos, expires_at=datetime.now(UTC) + timedelta(seconds=2), **TINY)
        )

        assert (job.state, job.reason) == (State.TIMED_OUT, "expired")
        assert "its expiry time passed" in cutline.explain(job)


def test_an_exception_in_the_with_block_cancels_its_jobs(embedded, photos, monkeypatch):
    """So interrupting a script leaves nothing running; a wait that times out cancels nothing."""
    inject_render(monkeypatch, "crawl")
    cutline = embedded.client()
    job = cutline.submit(photos, **TINY)

    with pytest.raises(TimeoutError, match=job.id), cutline:
        cutline.wait(job, timeout=0.1)

    assert (embedded.job(job.id).state, embedded.job(job.id).reason) == (State.CANCELLED, "interrupted")


def test_an_interrupt_while_the_with_block_waits_cancels_its_jobs(embedded, photos, monkeypatch):
    """That wait is where a script spends its time."""
    inject_render(monkeypatch, "crawl")

    def interrupt(*_):
        raise KeyboardInterrupt

    cutline = embedded.client()
    job = cutline.submit(photos, **TINY)
    monkeypatch.setattr("cutline.core.execution.foreground.wait", interrupt)

    with pytest.raises(KeyboardInterrupt):
        cutline.close()

    assert (embedded.job(job.id).state, embedded.scratch_folders()) == (State.CANCELLED, [])
