"""`cutline generate` as real processes, with real kills, and through the API with a real worker."""

import json
import signal
import subprocess
import sys
import threading

import pytest

from cutline.core.execution.worker import Worker
from cutline.core.store.trail import lock_job
from cutline.core.store.transitions import offer
from tests.support.api import in_process, problem
from tests.support.installation import TINY
from tests.support.providers import (
    KEY,
    KEY_VARIABLE,
    LOSE_ANSWER,
    NEVER_ANSWER,
    FakeGeneric,
    FakeReplicate,
    model_takes,
    small_clip,
)
from tests.support.waiting import wait_for
from tests.support.web import Reply

GENERATE = ("generate", "a red kite", "--provider", "studio")


@pytest.fixture
def studio(monkeypatch):
    monkeypatch.setenv(KEY_VARIABLE, KEY)
    with FakeGeneric() as server:
        server.start_as = "processing"
        yield server


def connect(installation, server, **table):
    installation.settings["providers"] = {"studio": server.table(poll_seconds=0.05, **table)}


def kill(process):
    process.kill()
    process.wait()


def test_rehearsal_with_the_sandbox(embedded):
    """What the sandbox prints is a working settings file; a clip is saved, and a stall exits with 4."""
    sandbox = embedded.start("sandbox", "--port", 0, "--delay", 0)
    table = wait_for(lambda: "idempotent" in (text := sandbox.stdout_path.read_text()) and text)
    embedded.settings["config"] = str(embedded.folder / "sandbox.toml")
    (embedded.folder / "sandbox.toml").write_text(table)
    generate = ("generate", "a red kite", "--provider", "sandbox")
    job = embedded.json(*generate, "--seconds", 1, "--aspect", "1:1", "-o", "kite.mp4")
    assert (embedded.folder / "kite.mp4").stat().st_size == job["output"]["bytes"]
    stalled = embedded.json(*generate, "--deadline", 2, "--option", "sandbox=stall", expect=4)
    assert stalled["state"] == "timed_out"
    wait_for(lambda: embedded.json("jobs", "show", stalled["id"])["provider"]["cancel"] == "confirmed")
    assert embedded.json("jobs", "diagnostic", stalled["id"])["remote"]["deadline_seconds"] == 2
    assert "baseline" in embedded.run("deadlines").stdout
    sandbox.terminate()
    assert sandbox.wait() == 0


def test_dry_run_prints_the_request_and_buys_nothing(embedded, monkeypatch, photos):
    """In the model's own names; what the job would refuse, it refuses."""
    monkeypatch.setenv(KEY_VARIABLE, KEY)
    with FakeReplicate() as server:
        server.takes = model_takes("start_image")
        connect(embedded, server)
        planned = embedded.json(*GENERATE, "--dry-run", "--image", photos / "1.jpg", "--seconds", 5)
        assert (planned["url"], planned["body"]) == (
            server.url("/v1/models/acme/mover/predictions"),
            {"input": {"prompt": "a red kite", "start_image": "<1.jpg, as a data URL>", "duration": 5}},
        )
        assert "16:9, 9:16, 1:1" in embedded.run(*GENERATE, "--dry-run", "--aspect", "4:5", expect=2).stderr
        assert (server.calls["submit"], embedded.json("jobs", "list")["items"]) == ([], [])


def test_sigterm_during_a_slow_submit_records_the_id(installation, studio):
    """The worker hands the job back only once the provider has answered."""
    connect(installation, studio)
    answer = threading.Event()
    studio.faults["submit"] += [lambda reply: Reply(json=reply.json, hold=answer)]
    with installation.client() as cutline:
        job = cutline.generate("a red kite", provider="studio", queue=True)
        worker = installation.start("worker", "--slots", 1, shutdown_seconds=120)
        studio.wait_until_called("submit")
        worker.terminate()
        wait_for(lambda: "worker.stopping" in worker.stderr_path.read_text())
        with pytest.raises(subprocess.TimeoutExpired):
            worker.wait(1)
        answer.set()
        assert worker.wait() == 0
        job = cutline.get(job)
    assert (job.state, job.attempts, job.provider.job_id) == ("queued", 0, studio.only_job.id)


@pytest.mark.parametrize("lacks", ["settings", "key"])
def test_worker_without_the_provider_leaves_the_job_for_one_with_it(
    installation, studio, monkeypatch, caplog, lacks
):
    """It says why, and uses up no attempt."""
    stranger = installation.open_backend()
    connect(installation, studio)
    studio.start_as = "succeeded"
    with installation.client() as cutline:
        job = cutline.generate("a red kite", provider="studio", queue=True, budget={"max_attempts": 1})
        with monkeypatch.context() as elsewhere:
            elsewhere.delenv(KEY_VARIABLE)
            with Worker(stranger if lacks == "settings" else installation.backend, slots=1):
                cause = "[providers.studio]" if lacks == "settings" else KEY_VARIABLE
                wait_for(lambda: any(cause in getattr(record, "cause", "") for record in caplog.records))
        assert [event.type for event in installation.events(job.id)] == ["job.queued"]
        with Worker(installation.backend, slots=1):
            assert cutline.wait(job, timeout=120).state == "succeeded"


def test_kill_after_poll_three_resumes_the_same_purchase(embedded, studio):
    """The same key reattaches."""
    connect(embedded, studio)
    process = embedded.start(*GENERATE, "--key", "kite")
    studio.wait_until_called("status", 3)
    kill(process)
    studio.finish()
    job = embedded.json(*GENERATE, "--key", "kite")
    assert (job["state"], job["attempts"], len(studio.calls["submit"])) == ("succeeded", 2, 1)


def test_kill_at_submit_leaves_an_alert_that_an_operator_settles(embedded, studio):
    """No second submit is sent; attaching the id recovers the clip; the key appears in no file."""
    connect(embedded, studio)
    studio.faults["submit"] += [NEVER_ANSWER]
    process = embedded.start(*GENERATE, "--key", "kite")
    studio.wait_until_called("submit")
    kill(process)
    job = embedded.json(*GENERATE, "--key", "kite", expect=1)
    (alert,) = embedded.json("alerts")["items"]
    assert (alert["kind"], alert["job_id"], len(studio.jobs)) == (job["reason"], job["id"], 1)
    studio.finish()
    assert embedded.json("jobs", "attach", job["id"], studio.only_job.id)["state"] == "failed"
    embedded.run("jobs", "late-result", job["id"], "-o", "late.mp4")
    assert (embedded.folder / "late.mp4").read_bytes() == small_clip()
    assert not any(KEY.encode() in file.read_bytes() for file in embedded.folder.rglob("*") if file.is_file())


def test_kill_after_sending_the_cancel_is_settled_by_the_next_commands(embedded, studio):
    """Ctrl-C asks for the cancel, and nobody runs a worker."""
    connect(embedded, studio)
    studio.faults["cancel"] += [NEVER_ANSWER]
    process = embedded.start(*GENERATE)
    studio.wait_until_called("status")
    process.send_signal(signal.SIGINT)
    studio.wait_until_called("cancel")
    kill(process)
    job = wait_for(
        lambda: next(
            (job for job in embedded.json("jobs", "list")["items"] if job["provider"]["settled"]), None
        )
    )
    assert (job["state"], job["reason"], job["provider"]["cancel"]) == (
        "cancelled",
        "interrupted",
        "confirmed",
    )
    assert [event.type for event in embedded.events(job["id"])].count("provider.cancel_requested") == 1


def test_idle_commands_load_no_http_client(embedded, studio):
    """The reconciler's quick pass costs nothing while there is nothing to settle."""
    connect(embedded, studio)
    command = [sys.executable, "-X", "importtime", "-m", "cutline", "jobs", "list"]
    loaded = subprocess.run(
        command, env=embedded.environment(), capture_output=True, text=True, check=True
    ).stderr
    assert "cutline.features.generate.store.unsettled" in loaded
    assert "httpx" not in loaded


def test_worker_tends_remote_jobs_without_a_render_slot(installation, studio, photos):
    """A render passes waiting jobs; a duplicate offer and a restart of the worker buy nothing more."""
    connect(installation, studio)
    backend = installation.backend
    with installation.client() as cutline:
        jobs = [cutline.generate(f"kite {number}", provider="studio", queue=True) for number in range(3)]
        backend.connect_queue()
        with backend.database.write() as tx:
            offer(tx, lock_job(tx, jobs[0].id))
        with Worker(backend, slots=1):
            studio.wait_until_called("submit", 3)
            assert cutline.wait(cutline.submit(photos, queue=True, **TINY), timeout=120).state == "succeeded"
        assert studio.calls["cancel"] == []
        studio.finish()
        with Worker(backend, slots=1):
            ended = [cutline.wait(job, timeout=120) for job in jobs]
    assert [(job.state, job.attempts) for job in ended] == [("succeeded", 1)] * 3
    assert len(studio.calls["submit"]) == 3


def test_operator_routes(embedded, studio):
    """An unknown submit over HTTP: alert, attach and late result, each for its role and tenant only."""
    connect(embedded, studio, max_jobs_per_day=1)
    studio.faults["submit"] += [LOSE_ANSWER]
    studio.faults["status"] += [Reply(status=503)]
    request = {"kind": "generate", "provider": "studio", "prompt": "a red kite", "deadline_seconds": 300}
    with in_process(embedded) as api, Worker(embedded.backend, slots=1):
        shop, operator, outsider = (
            api.client("submitter"),
            api.client("operator"),
            api.client("admin", "other"),
        )
        job_id = shop.post("/v1/jobs", json=request).json()["id"]
        path = f"/v1/jobs/{job_id}"
        embedded.wait_until_ended(job_id)
        problem(shop.post("/v1/jobs", json=request), 429, "purchase_cap_reached")
        assert [alert["kind"] for alert in shop.get("/v1/alerts").json()["items"]] == [
            "submit_outcome_unknown"
        ]
        studio.finish()
        attachment = {"remote_id": studio.only_job.id}
        problem(shop.post(f"{path}/attach", json=attachment), 403)
        problem(outsider.post(f"{path}/attach", json=attachment), 404)
        problem(operator.post(f"{path}/attach", json=attachment), 503, "provider_unavailable")
        assert operator.post(f"{path}/attach", json=attachment).json()["state"] == "failed"
        wait_for(lambda: shop.get(path).json()["provider"]["late_result"])
        assert operator.get(f"{path}/late-result").content == small_clip()
        problem(shop.get(f"{path}/late-result"), 403)
        problem(shop.get(f"{path}/video"), 404)
        assert shop.get("/v1/alerts").json()["items"] == []
        assert KEY not in json.dumps(shop.get(f"{path}/events").json())
