"""`POST /v1/previews`."""

import base64
import io
import json
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from PIL import Image

from cutline.features.promo.routes import previews
from cutline.features.promo.service import previews as service
from tests.support.api import problem
from tests.support.installation import TINY
from tests.support.waiting import wait_for
from tests.support.web import Reply, WebServer


def uploaded(client, photo):
    return {"id": client.post("/v1/images", files={"file": (photo.name, photo.read_bytes())}).json()["id"]}


def preview(client, images, query="", **fields):
    return client.post(f"/v1/previews{query}", json={"images": images, **TINY, **fields})


def test_a_sheet_or_one_frame_is_drawn_with_its_warnings_and_no_job(embedded_api, photos, badge):
    """From uploads and addresses, and with a template that is not stored."""
    client = embedded_api.admin
    with WebServer() as web:
        url = {"url": web.serve("/2.jpg", (photos / "2.jpg").read_bytes())}
        images = [uploaded(client, photos / "1.jpg"), url, url]
        sheet = preview(client, images, kind="promo", title="Мыло")
        early, late = (preview(client, images, f"?at={at}&format=png") for at in (0, 1))
        draft = preview(
            client, images, "?format=json", template_yaml=badge.read_text(), fields={"rate": 4.25}
        )
        problem(preview(client, images, "?at=2"), 422)

    assert Image.open(io.BytesIO(sheet.content)).format == "JPEG"
    assert "picture_repeated" in [one["code"] for one in json.loads(sheet.headers["Cutline-Warnings"])]
    frames = [Image.open(io.BytesIO(answer.content)) for answer in (early, late)]
    assert [(frame.format, frame.size) for frame in frames] == [("PNG", (180, 320))] * 2
    assert frames[0].tobytes() != frames[1].tobytes()
    assert [text["text"] for text in draft.json()["storyboard"]["scenes"][0]["texts"]] == ["New", "4.25%"]
    assert base64.b64decode(draft.json()["image"]).startswith(b"\xff\xd8")
    assert client.get("/v1/jobs").json()["items"] == []


def test_a_preview_keeps_to_roles_tenants_and_the_budget(embedded_api, photos):
    """And a picture that cannot be fetched is the request's fault."""
    client = embedded_api.admin
    images = [uploaded(client, photos / "1.jpg")]

    problem(preview(embedded_api.client("viewer"), images), 403)
    problem(preview(embedded_api.client(tenant="other"), images), 422, "unknown_image")
    problem(preview(client, images, budget={"max_source_bytes": 100}), 413)
    with WebServer() as web:
        assert "404" in problem(preview(client, [{"url": web.url("/gone.jpg")}]), 422)["detail"]


@pytest.fixture
def stalled():
    """The address of a picture that does not come, and its server."""
    gate = threading.Event()
    with WebServer() as web:
        yield web.serve("/slow.jpg", Reply(status=404, hold=gate)), web, gate
        gate.set()


def test_one_tenants_slow_previews_hold_up_no_other(embedded_api, photos, stalled, monkeypatch):
    """It is refused more, and may ask again once they have ended."""
    monkeypatch.setattr(previews, "MAX_PER_TENANT", 2)
    (url, web, gate), busy, other = stalled, embedded_api.admin, embedded_api.client(tenant="other")
    with ThreadPoolExecutor() as threads:
        waiting = [threads.submit(preview, busy, [{"url": url}]) for _ in range(2)]
        wait_for(lambda: len(web.requests) == 2, "both downloads to start")

        problem(preview(busy, [{"url": url}]), 429, "too_many_previews")
        assert preview(other, [uploaded(other, photos / "1.jpg")]).status_code == 200
        assert not any(future.done() for future in waiting)
        gate.set()
    assert preview(busy, [uploaded(busy, photos / "1.jpg")]).status_code == 200


def test_a_preview_ends_at_its_time_limit(embedded_api, stalled, monkeypatch):
    """Even inside a download."""
    monkeypatch.setattr(previews, "MAX_SECONDS", 0.3)

    problem(preview(embedded_api.admin, [{"url": stalled[0]}]), 503, "preview_timed_out")


def test_pictures_are_prepared_once_while_only_the_words_change(embedded_api, photos, monkeypatch):
    """Other bytes behind the same address are prepared anew, and no file outlasts its minute.

    They lie among the working folders, which are swept if the server is killed.
    """
    made = []
    prepared = lambda: set(embedded_api.installation.backend.scratch_root.glob("preview_*"))  # noqa: E731
    with WebServer() as web:
        contents = [(photos / name).read_bytes() for name in ("1.jpg", "1.jpg", "2.jpg")]
        images = [{"url": web.serve("/a.jpg", *contents)}]
        for title in ("One", "Two", "Two"):
            made.append((preview(embedded_api.admin, images, title=title).content, prepared()))
        monkeypatch.setattr(service, "RECENT_SECONDS", 0)
        preview(embedded_api.admin, images).raise_for_status()

    sheets, folders = zip(*made, strict=True)
    assert len(set(sheets)) == 3
    assert folders[0] == folders[1] != folders[2]
    wait_for(lambda: not prepared(), "the pictures to go")


def test_a_server_without_the_installations_proxy_fetches_nothing(embedded_api):
    """As it would leave a job's downloads to a worker that has it."""
    with WebServer() as web:
        embedded_api.installation.run("jobs", "list", proxy=web.origin)

        problem(preview(embedded_api.admin, [{"url": web.url("/a.jpg")}]), 503, "settings_missing")
        assert not web.requests
