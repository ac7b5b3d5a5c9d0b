"""The sweep, retention and erasure."""

import threading

import pytest

from cutline import NotFound, State
from cutline.core.audit.service import verify_audit
from cutline.core.chores.retention import prune
from cutline.core.chores.schedule import quick_pass
from cutline.core.storage.prefixes import execution_prefix
from cutline.features.erasure.service.jobs import erase_job, erase_tenant
from tests.support.factories import StubClock, claim, create_job, draw_photos
from tests.support.installation import TINY, Installation
from tests.support.s3 import S3Server
from tests.support.slow_tasks import inject_render

SECRET = "Zebrafish"


def prune_after(installation, days, **periods):
    installation.settings["retention"] = periods
    clock = StubClock()
    clock.advance(days=days)
    removed = prune(installation.open_backend(clock=clock))
    return {name: count for name, count in removed.items() if count and name not in ("timings", "tallies")}


def test_the_sweep_waits_until_an_execution_has_ended(backend, clock):
    """What a woken worker writes after that goes at the next prune."""
    job = create_job(backend)
    key = f"{execution_prefix(job.tenant, job.id, claim(backend, job).execution_id)}/video.mp4"
    backend.storage.put(key, b"half a video")
    quick_pass(backend)
    assert backend.storage.keys("default") == [key]

    clock.advance(seconds=61)
    quick_pass(backend)
    assert backend.storage.keys("default") == []

    backend.storage.put(key, b"a late video")
    assert prune(backend)["temporary_objects"] == 1


def test_retention(installation, photos, tmp_path):
    """By default only the cache expires. A trail outlasts its video, and then goes whole."""
    with installation.client() as cutline:
        job = cutline.wait(cutline.submit(photos, **TINY))
        waiting = cutline.submit(photos, queue=True, **TINY)

        assert prune_after(installation, 29) == {}
        assert prune_after(installation, 3650) == {"cached_assets": 2}
        assert installation.stored_keys("default/cache") == []
        assert prune_after(installation, 10, audit_days=5) == {}
        cutline.download(job, tmp_path / "still-there.mp4")

        assert prune_after(installation, 10, outputs_days=5) == {"videos": 1, "posters": 1}
        with pytest.raises(NotFound, match="retention"):
            cutline.download(job, tmp_path / "gone.mp4")
        assert verify_audit(installation.backend, installation.caller).ok

        assert prune_after(installation, 10, audit_days=5) == {"jobs": 1}
        assert (installation.events(job.id), installation.stored_keys("default")) == ([], [])
        assert cutline.jobs() == [waiting]


def test_erasing_a_job_leaves_only_its_trail(installation, tmp_path):
    """Not a byte of its text stays in the home folder."""
    photos = draw_photos(tmp_path / SECRET)
    with installation.client() as cutline:
        job = cutline.wait(cutline.submit(photos, title=SECRET, reference=SECRET, key=SECRET, **TINY))
        cutline.cancel(job, reason="late", note=SECRET)
        before = cutline.events(job)

        for _ in range(2):
            erase_job(installation.backend, installation.caller, job.id)

        trail = cutline.events(job)
        assert trail[: len(before)] == before
        assert [event.type for event in trail[len(before) :]] == ["erasure.requested", "erasure.completed"]
        assert SECRET not in str(installation.job(job.id))
        assert "erased" in cutline.explain(job)
        with pytest.raises(NotFound):
            cutline.manifest(job)
    assert installation.stored_keys("default") == []
    assert verify_audit(installation.backend, installation.caller).ok
    for path in filter(lambda path: path.is_file(), installation.home.rglob("*")):
        assert SECRET.lower().encode() not in path.read_bytes().lower(), path


def test_an_erasure_after_the_last_checkpoint_still_stops_publishing(installation, photos, monkeypatch):
    """Unlike a cancel."""
    with installation.client() as cutline:
        publish = cutline.backend.leases.publish

        def erase_then_publish(lease, *rest):
            erase_job(cutline.backend, cutline.caller, lease.job_id)
            return publish(lease, *rest)

        monkeypatch.setattr(cutline.backend.leases, "publish", erase_then_publish)
        job = cutline.wait(cutline.submit(photos, **TINY))
        quick_pass(cutline.backend)

    assert (job.state, job.reason, installation.stored_keys("default")) == (State.CANCELLED, "erased", [])


def test_erasing_a_tenant_cancels_its_live_jobs_and_spares_the_others(installation, photos, monkeypatch):
    """Even one whose name starts the same."""
    with installation.client(tenant="acme-2") as neighbour:
        spared = neighbour.wait(neighbour.submit(photos, **TINY))
    files = installation.stored_keys("acme-2")
    inject_render(monkeypatch, "crawl")
    rendering = threading.Event()

    with installation.client(
        tenant="acme", observer=lambda seen: seen.stage == "render" and rendering.set()
    ) as acme:
        jobs = [acme.submit(photos, queue=queue, title=SECRET, **TINY) for queue in (False, True)]
        assert rendering.wait(120)
        result = erase_tenant(acme.backend, acme.caller, "acme")

        assert (result.jobs, result.still_stopping) == (2, 1)
        assert [acme.wait(job).reason for job in jobs] == ["erased", "erased"]
        quick_pass(acme.backend)
    assert (installation.stored_keys("acme"), installation.stored_keys("acme-2")) == ([], files)
    assert installation.job(spared.id).erased_at is None


def test_a_storage_outage_while_publishing_publishes_nothing(tmp_path, photos, monkeypatch):
    """The error says what is down, and the job is not lost."""
    with S3Server() as server:
        for name, value in server.environment.items():
            monkeypatch.setenv(name, value)
        with (
            Installation(tmp_path, storage_url=server.create_bucket()) as installation,
            installation.client(observer=lambda seen: seen.stage == "publish" and server.stop()) as cutline,
        ):
            job = cutline.wait(cutline.submit(photos, budget={"max_attempts": 2}, **TINY))

            assert (job.reason, job.attempts, job.output) == ("attempt_budget", 2, None)
            assert job.error.code == "storage_unavailable"
            assert "Attempt 1 hit a retryable error (storage_unavailable)" in cutline.explain(job)
