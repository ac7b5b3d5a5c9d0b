"""Waiting for a job through server-sent events."""

from contextlib import ExitStack

from cutline.core.jobs.budget import Usage
from cutline.core.jobs.endings import Outcome
from cutline.core.jobs.record import Progress
from cutline.server.routes import job_stream
from tests.support.api import cancel_job, ended, following, new_job, problem
from tests.support.factories import claim, create_job
from tests.support.waiting import wait_for


def test_a_stream_follows_a_job_to_its_end(api):
    """One opened afterwards gives the ending alone."""
    backend, client = api.installation.backend, api.admin
    job = create_job(backend)
    path, halfway = f"/v1/jobs/{job.id}", Progress(usage=Usage(), stage="render", share=0.5)

    with following(client, path) as seen:
        assert next(seen)["state"] == "queued"
        lease = claim(backend, job)
        assert next(seen)["state"] == "running"
        backend.leases.renew({lease: lambda: halfway})
        assert next(seen)["progress"] == 0.5
        cancel_job(client, path)
        assert next(seen)["state"] == "cancel_requested"
        backend.leases.end(lease, Outcome.STOPPED, halfway)
        assert list(seen) == [client.get(path).json()]

    with following(client, path) as seen:
        assert [job["state"] for job in seen] == ["cancelled"]


def test_a_stream_ends_with_its_time_or_its_key(api):
    """Neither touches the job."""
    path, viewer = new_job(api.admin), api.client("viewer")
    with following(viewer, path, seconds=0) as seen:
        assert [job["state"] for job in seen] == ["queued"]

    with following(viewer, path, seconds=3600) as seen:
        next(seen)
        api.admin.post(f"/v1/keys/{viewer.key.id}/revoke")
        assert list(seen) == []

    assert api.admin.get(path).json()["state"] == "queued"


def test_streams_are_bounded_and_hold_no_threads(embedded_api, monkeypatch):
    """With more of them open than the server has threads, it still answers. A closed one makes room."""
    monkeypatch.setattr(job_stream, "MAX_WATCHES_PER_TENANT", 50)
    client, other = embedded_api.admin, embedded_api.client(tenant="south")
    path, others_path = new_job(client), new_job(other)
    with ExitStack() as opened:
        streams = [opened.enter_context(following(client, path)) for _ in range(50)]
        problem(client.get(f"{path}/stream"), 429, "too_many_streams")
        cancel_job(other, others_path)
        assert ended(other, others_path)["state"] == "cancelled"
        assert {next(stream)["state"] for stream in streams} == {"queued"}

    wait_for(lambda: not embedded_api.app.state.watcher.watches, "the closed streams to be dropped")
    assert cancel_job(client, path).json()["state"] == "cancelled"
