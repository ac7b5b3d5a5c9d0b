"""A new kind of job is one new folder and one line in `app`."""

import shutil
from pathlib import Path

import pytest

from tests.support.api import cancel_job, ended, problem, served
from tests.support.waiting import wait_for


@pytest.fixture(autouse=True)
def toy(package):
    shutil.copytree(Path(__file__).with_name("toy"), package / "features" / "toy")
    app, opening = package / "app.py", "registry.install(\n"
    app.write_text(app.read_text().replace(opening, f'{opening}    "cutline.features.toy",\n'))


def new_toy(client, **fields):
    response = client.post("/v1/jobs", json={"kind": "toy", **fields})
    assert response.status_code == 202, response.text
    return response.headers["Location"]


def at_the_gate(client, gate):
    path = new_toy(client, gate=str(gate))
    wait_for(lambda: client.get(path).json()["state"] == "running", "the job to start")
    return path


def test_over_http_it_gets_leases_cancel_budgets_and_the_trail(installation, tmp_path):
    """A worker runs it; when that one is killed, another takes it over."""
    gate = tmp_path / "gate"
    with served(installation, workers=0) as api:
        client, worker = api.admin, installation.start("worker", "--slots", 1)

        done = ended(client, new_toy(client, sheep=5))
        assert (done["state"], done["request"]["sheep"]) == ("succeeded", 5)
        assert "(500 bytes of wool)" in client.get(f"/v1/jobs/{done['id']}/explain").json()["text"]
        trail = client.get(f"/v1/jobs/{done['id']}/events").json()["items"]
        assert [e["to_state"] for e in trail if e["to_state"]] == ["queued", "running", "succeeded"]
        assert [e["detail"]["sheep"] for e in trail if "sheep" in e["detail"]] == [5]

        tripped = ended(client, new_toy(client, sheep=5, budget={"max_output_bytes": 250}))
        assert (tripped["state"], tripped["reason"]) == ("cancelled", "output_byte_budget")

        cancel_job(client, path := at_the_gate(client, gate), "asleep")
        assert ended(client, path)["reason"] == "asleep"
        assert "The checkpoint at_the_gate saw that" in client.get(f"{path}/explain").json()["text"]

        path = at_the_gate(client, gate)
        worker.kill()
        worker.wait()
        gate.touch()
        installation.start("worker", "--slots", 1)
        rescued = ended(client, path)
        assert (rescued["state"], rescued["attempts"]) == ("succeeded", 2)

        problem(client.post("/v1/jobs", json={"kind": "toy", "sheep": 0}), 422)
        assert len(client.get("/v1/jobs", params={"kind": "toy"}).json()["items"]) == 4
        assert client.get("/v1/stats", params={"kind": "toy"}).status_code == 200
        assert "sheep" in client.get("/openapi.json").text
        assert client.post(f"{path}/erase").json()["request"] is None
    installation.run("audit", "verify")


def test_its_command_has_the_flags_of_its_model(installation):
    """With the budget, the key and the job commands that every kind has."""
    stopped = installation.json("count", "--sheep", 5, "--max-output-bytes", 250, "--key", "k", expect=3)
    repeat = installation.json("count", "--sheep", 5, "--max-output-bytes", 250, "--key", "k", expect=3)
    again = installation.run("jobs", "retry", stopped["id"], "--max-output-bytes", 500)

    assert (stopped["reason"], repeat["id"]) == ("output_byte_budget", stopped["id"])
    assert "succeeded in" in again.stdout
    assert installation.json("stats")
