"""Quotas on what a tenant stores, and the ways to see and delete it."""

import hashlib
import json
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest
import sqlalchemy as sa

from cutline.base.errors import InvalidInput
from cutline.core.settings import load_settings
from cutline.core.store.tables.jobs import jobs
from cutline.features.promo.tables import brand_files
from cutline.features.quotas.service.admission import fold_totals
from cutline.features.quotas.settings import QuotaSettings
from cutline.features.quotas.store import totals
from cutline.features.quotas.tables import storage_use
from tests.support.api import cancel_job, new_job, post_job, problem
from tests.support.clips import make_clip
from tests.support.delivery import content, decoded, delivering, photo, record, upload
from tests.support.installation import TINY
from tests.support.quotas import amounts, limited, listed, post, use
from tests.support.waiting import wait_for


def stored_bytes(installation, prefix):
    return sum(installation.backend.storage.sizes(prefix).values())


def test_use_is_what_the_storage_holds_and_all_of_it_can_be_deleted(installation, photos, tmp_path):
    """Each kind's list adds up to its total, and no other tenant sees or deletes any of it."""
    with limited(installation) as api:
        client, rival = api.admin, api.client(tenant="rival")
        decoded(content(client, upload(client), 48))
        post(client, "brand-files", b"a logo", "logo.png").raise_for_status()
        clip = post(client, "library", make_clip(tmp_path / "a.webm").read_bytes(), "a.webm").json()
        with installation.client() as cutline:
            video = cutline.wait(cutline.submit(photos, title="Mug", **TINY))

        assert amounts(client) == {
            "images": (stored_bytes(installation, "default/images"), 1),
            "brand-files": (6, 1),
            "clips": (stored_bytes(installation, f"default/jobs/{clip['job_id']}"), 1),
            "videos": (stored_bytes(installation, f"default/jobs/{video.id}"), 1),
            "cache": (stored_bytes(installation, "default/cache"), 2),
        }
        assert amounts(rival) == {}
        names = [listed(client, kind)[0]["name"] for kind in ("images", "brand-files", "clips", "videos")]
        assert names == ["shoe.jpg", "logo.png", "a.webm", "Mug"]
        problem(api.client("submitter").delete(f"/v1/storage/videos/{video.id}"), 403)
        problem(client.delete(f"/v1/storage/clips/{video.id}"), 404)
        for kind, (size, _) in amounts(client).items():
            things = listed(client, kind)
            assert (sum(thing["bytes"] for thing in things), listed(rival, kind)) == (size, [])
            path = f"/v1/storage/{kind}/{clip['id'] if kind == 'clips' else things[0]['id']}"
            problem(rival.delete(path), 404)
            problem(api.client("viewer").delete(path), 403)
            assert client.delete(path).status_code == 204
        assert client.post("/v1/storage/cache/clear").status_code == 204

        assert (amounts(client), installation.stored_keys("default")) == ({}, [])
        assert client.get("/v1/search").json()["items"] == []
        last = installation.events(video.id)[-1]
        assert (last.type, last.reason, last.actor) == ("object.expired", "deleted", client.key.actor)
        assert client.get("/v1/audit/verify").is_success


def test_a_working_copy_counts_in_place_of_its_original(installation):
    """So `originals = "discard"` frees what it saves."""
    with delivering(installation, originals="discard") as api:
        image = upload(api.admin, photo().ljust(500_000, b"\0"))
        wait_for(lambda: not record(api.admin, image)["original_kept"], "the working copy")
        assert amounts(api.admin) == {"images": (stored_bytes(installation, "default/images"), 1)}


def test_a_forgotten_job_takes_its_clip_out_of_the_right_total(installation, tmp_path):
    """The kind of an object is its job's, which a cascade would have deleted first."""
    with limited(installation) as api:
        post(api.admin, "library", make_clip(tmp_path / "a.webm").read_bytes()).raise_for_status()
        with installation.backend.database.write() as tx:
            tx.execute(sa.delete(jobs))
        assert amounts(api.admin) == {}


@pytest.mark.parametrize("route", ["images", "brand-files", "library"])
def test_a_quota_holds_against_two_servers_at_once(installation, tmp_path, route):
    """Exactly as many get in as fit. The others learn what is used and how to free it, and leave nothing."""
    base = make_clip(tmp_path / "a.webm").read_bytes() if route == "library" else photo()
    files = [base.ljust(200_000 + number, b"\0") for number in range(6)]
    with (
        limited(installation, upload_bytes="500 kB") as one,
        limited(installation, upload_bytes=500_000) as two,
    ):
        clients = [one.admin, two.admin] * 3
        with ThreadPoolExecutor(6) as crowd:
            answers = list(crowd.map(lambda client, data: post(client, route, data), clients, files))
        refused = [answer for answer in answers if not answer.is_success]
        kind = {"library": "clips"}.get(route, route)

        assert len(refused) == 4, [answer.text for answer in refused]
        for answer in refused:
            detail = problem(answer, 429, "storage_full")["detail"]
            assert " of 500 kB " in detail
            assert f"DELETE /v1/storage/{kind}/ID" in detail
            assert "Retry-After" not in answer.headers
        assert use(one.admin)["uploads"]["bytes"] == stored_bytes(installation, "default")
        assert post(one.client(tenant="other"), route, files[0]).is_success
        one.admin.delete(f"/v1/storage/{kind}/{listed(one.admin, kind)[0]['id']}").raise_for_status()
        assert post(one.admin, route, files[answers.index(refused[0])]).is_success


def test_limits_are_for_each_tenant_and_count_small_files_too(embedded):
    """A tenant inherits what its own table leaves out, and the same brand file again takes no room."""
    with limited(embedded, upload_count=1, video_bytes="1 GB", tenants={"big": {"upload_count": 2}}) as api:
        big = api.client(tenant="big")
        for client, expected in ((api.admin, [201, 429, 429, 201]), (big, [201, 201, 429, 201])):
            assert [
                post(client, "brand-files", data).status_code for data in (b"a", b"b", b"c", b"a")
            ] == expected
        assert use(big)["videos"]["max_bytes"] == 1_000_000_000
        everyone = api.client(tenant=None).get("/v1/storage").json()["items"]
        assert [found["tenant"] for found in everyone] == ["big", "default"]


@pytest.mark.parametrize(
    "quotas", [{"upload_bytes": "lots"}, {"upload_bytes": -1}, {"tenants": {"a": {"uplod_bytes": 1}}}]
)
def test_a_wrong_quota_is_refused_by_name(quotas):
    """It is never taken for no limit."""
    with pytest.raises(InvalidInput, match="quotas"):
        load_settings(quotas=quotas)


def test_pages_keep_their_pictures_when_the_quota_is_full(installation):
    """Variants have some headroom. Past that, the nearest width stands in, and nothing more is stored."""
    data = photo().ljust(100_000, b"\0")
    with limited(installation, upload_bytes=200_000) as api:
        shown, unseen = upload(api.admin, data), upload(api.admin, data)
        assert decoded(content(api.admin, shown, 48)).width == 48
    with limited(installation, upload_bytes=100_000) as api:
        before = use(api.admin)
        stand_in = api.anonymous().get(httpx.URL(shown["url"]).raw_path.decode())
        assert (decoded(stand_in).width, stand_in.headers["Cache-Control"]) == (48, "public, max-age=300")
        assert "kB" not in problem(content(api.admin, unseen, 48), 429, "storage_full")["detail"]
        assert use(api.admin) == before


def test_a_brand_file_stays_while_a_job_needs_it(installation):
    """The refusal names the job. Afterwards, no new job can name the file."""
    with limited(installation) as api:
        client = api.admin
        logo = post(client, "brand-files", b"a logo").json()["id"]
        job = new_job(client, brand={"logo": logo})
        path = f"/v1/brand-files/{logo}"
        assert [file["id"] for file in client.get("/v1/brand-files").json()["items"]] == [logo]
        assert job.rpartition("/")[2] in problem(client.delete(path), 409, "in_use")["detail"]
        cancel_job(client, job).raise_for_status()
        assert client.delete(path).status_code == 204
        problem(post_job(client, brand={"logo": logo}), 422, "unknown_brand_file")


def test_brand_files_without_rows_are_counted(installation):
    """Schema 0008 kept them only in the storage."""
    file_id = hashlib.sha256(b"x" * 900).hexdigest()
    installation.backend.storage.put(f"default/brand/{file_id}", b"x" * 900)
    with limited(installation, upload_bytes=1000) as api:
        problem(post(api.admin, "brand-files", b"y" * 101), 429, "storage_full")
        assert [(file["id"], file["bytes"]) for file in listed(api.admin, "brand-files")] == [(file_id, 900)]


def test_a_check_reads_few_rows_however_much_is_stored(backend):
    """Folding them changes no total."""
    with backend.database.write() as tx:
        row = {"tenant": "shop", "bytes": 10, "created_at": tx.now, "deleting": False}
        tx.execute(sa.insert(brand_files), [row | {"id": str(number)} for number in range(500)])
    fold_totals(backend)
    with backend.database.read() as tx:
        uploads = totals.read_use(tx, "shop", QuotaSettings()).uploads
        assert (uploads.bytes, uploads.count, len(tx.execute(sa.select(storage_use)).all())) == (5000, 500, 1)


def test_the_command_line_shows_lists_and_deletes(embedded, tmp_path):
    """The system user is counted, but not refused. One wrong id does not hold up the others."""
    embedded.settings["quotas"] = {"upload_bytes": 1}
    with embedded.client(tenant="shop") as cutline:
        (clip,) = cutline.add_clips([make_clip(tmp_path / "Spring.webm")])

    assert " of 1 byte" in embedded.run("storage").stdout
    assert "Spring.webm" in embedded.run("storage", "list", "clips", "--tenant", "shop").stdout
    done = embedded.run(
        "storage", "delete", "clips", "job_0", clip.id, "--tenant", "shop", "--json", expect=1
    )
    assert json.loads(done.stdout)["deleted"] == [clip.id]
    assert embedded.stored_keys("shop") == []
