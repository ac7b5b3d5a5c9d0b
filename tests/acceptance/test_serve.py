"""`cutline serve` as a marketplace's backend and its support staff use it, on real photos."""

import hashlib
import io
import json
import re
import socket
import threading
from types import SimpleNamespace
from urllib.parse import urlsplit

import av
import httpx
import pytest
from standardwebhooks import Webhook

from tests.support.api import PROMO, announcement, cancel_job, ended, following, new_job, problem, served
from tests.support.installation import Installation, children_of, is_gone
from tests.support.waiting import wait_for
from tests.support.web import Reply, WebServer

ENDLESS = {"preset": "vertical", "seconds": 600}


@pytest.fixture(scope="module", params=["sqlite", "postgresql"])
def shop(request, corpus, tmp_path_factory):
    """One server for all the walk-throughs, and a web server with a listing's photos."""
    url = request.getfixturevalue("postgres").create_database() if request.param == "postgresql" else None
    photos = sorted((corpus / "listings" / "dog-backpack").iterdir())[:3]
    settings = {"database_url": url, "fetch_seconds": 3600}
    with (
        Installation(tmp_path_factory.mktemp("shop"), **settings) as installation,
        served(installation) as api,
        WebServer() as web,
    ):
        yield SimpleNamespace(
            api=api,
            web=web,
            photos=photos,
            images=[{"url": web.serve(f"/{photo.name}", photo.read_bytes())} for photo in photos],
            backend=api.client("submitter", name="backend"),
            support=api.client("operator", name="support"),
        )


def moves(client, path):
    events = client.get(f"{path}/events").json()["items"]
    return [(event["to_state"], event["actor"].partition(":")[0]) for event in events if event["to_state"]]


def assert_left_nothing(shop, job):
    problem(shop.backend.get(f"/v1/jobs/{job['id']}/video"), 404, "not_published")
    installation = shop.api.installation
    wait_for(lambda: not installation.stored_keys(f"default/jobs/{job['id']}"), "its files to go")
    wait_for(lambda: not list(installation.home.glob("scratch/exe_*")), "its scratch folder to go")


def test_success(shop):
    """Uploaded and fetched photos become a video that plays, and the shop is told. No secret is logged."""
    client, web = shop.backend, shop.web
    uploaded = client.post("/v1/images", files={"file": ("front.jpg", shop.photos[0].read_bytes())}).json()
    logo = client.post("/v1/brand-files", files={"file": shop.photos[2].read_bytes()}).json()
    path = new_job(
        client,
        images=[{"id": uploaded["id"]}, {"url": shop.images[1]["url"] + "?signature=sesame"}],
        title="Dog backpack",
        price="49.90",
        currency="EUR",
        seconds=4,
        brand={"logo": logo["id"]},
        webhook_url=web.serve("/ended", b"") + "?token=sesame",
    )

    job = ended(client, path)

    assert moves(client, path) == [("queued", "key"), ("running", "worker"), ("succeeded", "worker")]
    video = client.get(f"{path}/video").content
    assert hashlib.sha256(video).hexdigest() == job["output"]["sha256"]
    with av.open(io.BytesIO(video)) as clip:
        assert [(frame.width, frame.height) for frame in clip.decode(video=0)] == [(180, 320)] * 40
    assert client.get(f"{path}/poster").content.startswith(b"\xff\xd8")
    names = [asset["name"] for asset in client.get(f"{path}/manifest").json()["assets"]]
    assert names == ["front.jpg", shop.images[1]["url"]]
    secret = shop.api.admin.get("/v1/webhooks/secret").json()["secret"]
    (told,) = web.wait_for("/ended")
    assert Webhook(secret).verify(told.body, dict(told.headers))["data"]["output"] == job["output"]
    client.get("/v1/jobs", params={"reference": "sesame"})
    logged = shop.api.process.stderr_path.read_text()
    assert '"route": "/v1/jobs/{job_id}/video"' in logged
    assert not re.search("sesame|cutline_[0-9a-f]{48}|whsec_|Dog backpack", logged)


def test_explicit_cancel(shop):
    """Support knows only the listing's id. The render stops, and the trail names who asked."""
    path = new_job(shop.backend, images=shop.images[:1], reference="listing-7", **ENDLESS)
    with following(shop.backend, path) as seen:
        next(job for job in seen if job["stage"] == "render")
        (found,) = shop.support.get("/v1/jobs", params={"reference": "listing-7"}).json()["items"]

        answer = cancel_job(shop.support, f"/v1/jobs/{found['id']}", note="It is 59.90").json()

        *_, job = seen
    assert (answer["state"], job["state"], job["reason"]) == ("cancel_requested", "cancelled", "wrong_price")
    assert moves(shop.backend, path)[2:] == [("cancel_requested", "key"), ("cancelled", "key")]
    assert shop.support.key.actor in shop.support.get(f"{path}/explain").json()["text"]
    assert_left_nothing(shop, job)


def test_budget_cancel(shop):
    """The job stops in the download that passes its limit. Tried again with more room, it succeeds."""
    limit = shop.photos[0].stat().st_size + 1000
    path = new_job(shop.backend, images=shop.images, budget={"max_source_bytes": limit})

    job = ended(shop.backend, path)

    assert (job["state"], job["reason"], job["stage"]) == ("cancelled", "source_byte_budget", "fetch")
    assert limit < job["usage"]["source_bytes"] < sum(photo.stat().st_size for photo in shop.photos)
    assert moves(shop.backend, path)[2:] == [("cancel_requested", "policy"), ("cancelled", "policy")]
    assert_left_nothing(shop, job)
    again = shop.backend.post(f"{path}/retry", json={"budget": {"max_source_bytes": 50_000_000}})
    assert ended(shop.backend, again.headers["Location"])["state"] == "succeeded"


def test_a_client_that_disconnects(shop):
    """It drops the connection that made the job and the one that followed it. Its key finds the job again."""
    hold = threading.Event()
    images = [{"url": shop.web.serve("/held.jpg", Reply(body=shop.photos[0].read_bytes(), hold=hold))}]
    body = json.dumps(PROMO | {"images": images})
    request = (
        f"POST /v1/jobs HTTP/1.1\r\nHost: shop\r\nAuthorization: Bearer {shop.backend.key.key}\r\n"
        "Idempotency-Key: dropped\r\nContent-Type: application/json\r\n"
        f"Content-Length: {len(body)}\r\n\r\n{body}"
    )
    with socket.create_connection(("127.0.0.1", urlsplit(shop.api.url).port)) as connection:
        connection.sendall(request.encode())
        shop.web.wait_for("/held.jpg", timeout=120)
    path = new_job(shop.backend, images=images, key="dropped")
    with following(shop.backend, path) as seen:
        assert next(seen)["state"] == "running"

    hold.set()

    assert ended(shop.backend, path)["state"] == "succeeded"
    assert [state for state, _ in moves(shop.backend, path)] == ["queued", "running", "succeeded"]
    assert len(shop.web.received("/held.jpg")) == 1


def test_servers_that_start_together_print_one_admin_key(installation):
    """It works on each of them, and is not in the log."""
    servers = [installation.start("serve", "--port", 0, "--workers", 0, "--json") for _ in range(2)]
    announced = [announcement(server) for server in servers]

    (key,) = [told["key"] for told in announced if told["key"]]

    for told in announced:
        me = httpx.get(f"{told['url']}/v1/me", headers={"Authorization": f"Bearer {key}"}, timeout=120).json()
        assert (me["role"], me["tenant"]) == ("admin", None)
    assert not any(key in server.stderr_path.read_text() for server in servers)


def test_sigterm_ends_streams_and_hands_back_a_render(embedded, photos):
    """The server exits with 0, and leaves no child."""
    with served(embedded, shutdown_seconds=0) as api, WebServer() as web:
        path = new_job(api.admin, images=[{"url": web.serve_folder("/p", photos) + "/1.jpg"}], **ENDLESS)
        with following(api.admin, path, seconds=3600) as seen:
            job = next(job for job in seen if job["stage"] == "render")
            children = children_of(api.process)

            api.process.terminate()

            assert {job["state"] for job in seen} <= {"running", "queued"}
        assert api.process.wait() == 0
    handed_back = embedded.job(job["id"])
    assert (handed_back.state, handed_back.reason, handed_back.attempts) == ("queued", "worker_shutdown", 0)
    assert children
    assert all(map(is_gone, children))
    assert '"level": "error"' not in api.process.stderr_path.read_text()


def test_a_port_in_use_is_a_clear_error(embedded):
    """And the first key is kept for a start that works."""
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]

        failed = embedded.run("serve", "--port", port, expect=1)

    assert failed.stderr.startswith(f"Error: Cannot listen on 127.0.0.1:{port}: the port is in use.")
    server = embedded.start("serve", "--port", 0, "--workers", 0)
    wait_for(lambda: re.search("cutline_[0-9a-f]{48}\n", server.stdout_path.read_text()), "the first key")
