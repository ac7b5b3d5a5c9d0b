import json
import threading

from cutline.core.execution.worker import Worker
from tests.support.api import problem
from tests.support.batches import feed_text, mugs
from tests.support.installation import TINY
from tests.support.waiting import wait_for
from tests.support.web import Reply, WebServer


def post(client, text, path="/v1/batches", **options):
    return client.post(path, files={"file": ("shop.csv", text)}, data={"options": json.dumps(TINY | options)})


def ended(client, batch):
    wait_for(lambda: client.get(f"/v1/batches/{batch['id']}").json()["state"] == "finished", "the batch")
    return client.get(f"/v1/batches/{batch['id']}/items").json()["items"]


def test_workers_run_an_uploaded_feed_and_a_single_job_does_not_wait_for_it(api, photos):
    """The single job comes, and ends, while the batch's jobs wait for their picture."""
    backend, release = api.installation.backend, threading.Event()
    with WebServer() as web, Worker(backend, slots=1), api.installation.client() as cutline:
        url = web.serve("/a.jpg", Reply(body=(photos / "1.jpg").read_bytes(), hold=release))
        text = feed_text(dict.fromkeys("abc", 5), url)
        accepted = post(api.admin, text)
        assert accepted.status_code == 202
        web.wait_for("/a.jpg")
        assert cutline.wait(cutline.submit(photos, queue=True, **TINY), timeout=120).state == "succeeded"
        release.set()
        items = ended(api.admin, accepted.json())
        assert [item["state"] for item in ended(api.admin, post(api.admin, text).json())] == ["unchanged"] * 3
    assert [item["state"] for item in items] == ["succeeded"] * 3
    results = api.admin.get(f"/v1/batches/{accepted.json()['id']}/results")
    assert results.headers["Content-Type"].startswith("text/csv")
    assert items[0]["job_id"] in results.text.splitlines()[1]


def test_an_uploaded_feed_reads_no_file_of_the_server(embedded_api, photos):
    """A path is a bad row."""
    plan = post(embedded_api.admin, feed_text({"a": 5}, photos / "1.jpg"), "/v1/batches/dry-run").json()
    assert [(item["state"], item["reason"]) for item in plan["items"]] == [("invalid", "invalid_url")]


def test_who_may_control_a_batch(embedded_api):
    """Its submitter and operators may; to another tenant it does not exist."""
    client = embedded_api.client
    owner = client("submitter", name="owner")
    problem(post(client("viewer"), mugs(1)), 403)
    path = f"/v1/batches/{post(owner, mugs(3)).json()['id']}"
    problem(client("submitter").post(f"{path}/pause"), 403)
    problem(client("operator").post(f"{path}/erase"), 403)
    for part in ("", "/items", "/results"):
        problem(client("admin", "other").get(path + part), 404)
    assert owner.post(f"{path}/pause").json()["state"] == "paused"
    assert (
        owner.post(f"{path}/resume", json={"ceiling": {"max_bytes": 9}}).json()["ceiling"]["max_bytes"] == 9
    )
    assert (
        client("operator").post(f"{path}/cancel", json={"reason": "logo"}).json()["counts"]["cancelled"] == 3
    )
    problem(owner.post(f"{path}/retry"), 409)
    page = owner.get(f"{path}/items", params={"limit": 2}).json()
    rest = owner.get(f"{path}/items", params={"cursor": page["next_cursor"]}).json()
    assert [item["reference"] for item in page["items"] + rest["items"]] == ["m0", "m1", "m2"]


def test_a_bad_upload_makes_no_batch(embedded_api):
    """The answer names the file or the option."""
    client = embedded_api.admin
    assert "shop.csv" in post(client, "a,b\n1,2\n").json()["detail"]
    assert "feed.currency" in post(client, mugs(1), feed={"currency": "Euros"}).json()["detail"]
    problem(post(client, mugs(1), budget={"max_seconds": 86_400}), 422, "budget_over_ceiling")
    assert client.get("/v1/batches").json()["items"] == []
