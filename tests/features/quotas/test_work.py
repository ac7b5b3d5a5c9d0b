"""Quotas and deletions, as jobs and batches meet them."""

import json

import pytest

from cutline.core.jobs.record import KeptObject, Purpose
from cutline.core.store import objects
from cutline.features.batches.chores.starting import start_for_workers
from cutline.features.erasure.service.jobs import erase_tenant
from cutline.features.promo.service import submitting as promos
from cutline.features.promo.service.brand_files import delete_brand_file
from tests.support.api import cancel_job, new_job, post_job, problem
from tests.support.quotas import amounts, limited, listed, post


def post_feed(client, rows=2, **options):
    feed = "id,title,image\n" + "".join(
        f"{row},Mug {row},http://127.0.0.1/{row}.jpg\n" for row in range(rows)
    )
    return client.post(
        "/v1/batches", files={"file": ("mugs.csv", feed)}, data={"options": json.dumps(options)}
    )


def keep_video(installation, job_id, size):
    job = installation.job(job_id)
    with installation.backend.database.write() as tx:
        objects.keep(
            tx, job, KeptObject(key=f"default/jobs/{job.id}/video", purpose=Purpose.VIDEO, bytes=size)
        )


def test_a_full_video_quota_stops_new_work_until_a_video_is_deleted(installation):
    """A running batch pauses. A repeated key still finds its job, and uploads still work."""
    with limited(installation, video_bytes=1000) as api:
        client = api.admin
        job, batch = post_job(client, key="first").json()["id"], post_feed(client).json()["id"]
        keep_video(installation, job, 1000)

        assert "1 kB of 1 kB for videos" in problem(post_job(client), 429, "storage_full")["detail"]
        problem(post_feed(client), 429, "storage_full")
        start_for_workers(installation.backend)
        paused = client.get(f"/v1/batches/{batch}").json()
        assert (paused["state"], paused["reason"]) == ("paused", "storage_full")
        assert post_job(client, key="first").json()["id"] == job
        assert len(client.get("/v1/jobs").json()["items"]) == 1
        assert post(client, "brand-files", b"a logo").is_success

        client.delete(f"/v1/storage/videos/{job}").raise_for_status()
        client.post(f"/v1/batches/{batch}/resume").raise_for_status()
        start_for_workers(installation.backend)
        assert len(client.get("/v1/jobs").json()["items"]) == 3
        new_job(client)


def test_feeds_count_and_go_only_when_nothing_needs_them(installation):
    """One that does not fit leaves no batch. A batch holds its brand files until it has ended."""
    with limited(installation, upload_bytes=10_000) as api:
        client = api.admin
        logo = post(client, "brand-files", b"a logo").json()["id"]
        batch = post_feed(client, brand={"logo": logo}).json()["id"]
        problem(post_feed(client, rows=100), 429, "storage_full")
        (feed,) = listed(client, "feeds")
        assert (feed["id"], feed["name"], amounts(client)["feeds"]) == (batch, "mugs.csv", (feed["bytes"], 1))
        assert len(client.get("/v1/batches").json()["items"]) == 1

        path = f"/v1/storage/feeds/{batch}"
        assert batch in problem(client.delete(f"/v1/brand-files/{logo}"), 409, "in_use")["detail"]
        assert "has not ended" in problem(client.delete(path), 409, "in_use")["detail"]
        start_for_workers(installation.backend)
        job = client.get("/v1/jobs").json()["items"][0]["id"]
        keep_video(installation, job, 1)
        cancel_job(client, f"/v1/batches/{batch}").raise_for_status()
        assert "has videos" in problem(client.delete(path), 409, "in_use")["detail"]
        for gone in (f"/v1/storage/videos/{job}", path, f"/v1/brand-files/{logo}"):
            assert client.delete(gone).status_code == 204
        assert amounts(client) == {}


@pytest.mark.parametrize("deleted", ["while it is submitted", "before a retry"])
def test_no_job_is_accepted_with_a_deleted_brand_file(installation, monkeypatch, deleted):
    """The caller is told at once, not by a job that fails later."""
    with limited(installation) as api:
        client = api.admin
        logo = post(client, "brand-files", b"a logo").json()["id"]

        def delete(*_):
            delete_brand_file(installation.backend, installation.caller, logo)

        if deleted == "before a retry":
            cancel_job(client, job := new_job(client, brand={"logo": logo}))
            delete()
            answer = client.post(f"{job}/retry")
        else:
            monkeypatch.setattr(promos, "require_brand_files", delete)
            answer = post_job(client, brand={"logo": logo})
        problem(answer, 422, "unknown_brand_file")


def test_an_erased_tenant_uses_nothing(installation):
    """Nor is the name of any file left."""
    with limited(installation) as api:
        post(api.admin, "brand-files", b"a logo", "secret.png").raise_for_status()
        post_feed(api.admin).raise_for_status()
        erase_tenant(installation.backend, installation.caller, "default")
        assert (amounts(api.admin), listed(api.admin, "brand-files")) == ({}, [])
