"""The library over HTTP."""

from tests.support.api import problem
from tests.support.clips import make_clip
from tests.support.library import add_entry


def test_upload_correct_and_search(embedded_api, tmp_path):
    """A clip is added once, served by its job, and found by a person's tag within its tenant only."""
    operator, stranger = embedded_api.client("operator", "shop"), embedded_api.client("admin", "other")
    content = make_clip(tmp_path / "a.webm").read_bytes()

    first, second = (
        operator.post("/v1/library", files={"file": ("Spring.webm", content)}).json() for _ in "12"
    )
    url = f"/v1/library/{first['id']}"
    operator.post(f"{url}/tags", json={"text": "AT&T logo", "start": 0.5}).raise_for_status()

    assert first["id"] == second["id"]
    assert operator.get(f"/v1/jobs/{first['job_id']}/video").content == content
    [hit] = operator.get("/v1/search", params={"q": 'at&t "'}).json()["items"]
    assert (hit["name"], hit["matches"][0]["start"]) == ("Spring.webm", 0.5)
    assert stranger.get("/v1/search", params={"q": "logo"}).json()["items"] == []
    problem(stranger.get(url), 404, "not_found")
    assert operator.post(f"{url}/tags/reject", json={"text": "at&t logo"}).json()["tags"] == []
    assert operator.post(f"{url}/tags/restore", json={"text": "at&t logo"}).json()["rejected"] == []
    assert operator.post(f"{url}/retag").status_code == 202
    problem(operator.post("/v1/library", files={"file": ("a.mp4", b"hello")}), 422, "broken_clip")
    problem(
        embedded_api.client("viewer", "shop").post("/v1/library", files={"file": content}), 403, "forbidden"
    )
    assert embedded_api.installation.scratch_folders() == []
    problem(stranger.delete(url), 404)
    assert operator.delete(url).status_code == 204
    problem(operator.get(url), 404)
    problem(operator.get(f"/v1/jobs/{first['job_id']}/video"), 404, "output_removed")


def test_filters_and_pages(embedded_api):
    """Filters repeat as parameters, and a misspelt one is refused rather than ignored."""
    for name in ("one", "two"):
        add_entry(embedded_api.installation.backend, name, label=["sofa", "lamp"], text=[], speech=[])
    viewer = embedded_api.client("viewer", "default")
    asked = {"tag": ["sofa", "lamp"], "missing": "terms apply", "since": "2020-01-01", "limit": 1}

    first = viewer.get("/v1/search", params=asked).json()
    second = viewer.get("/v1/search", params=asked | {"cursor": first["next_cursor"]}).json()

    assert [page["items"][0]["name"] for page in (first, second)] == ["two", "one"]
    assert second["next_cursor"] is None
    assert viewer.get("/v1/search", params={"mising": "terms apply"}).status_code == 422
