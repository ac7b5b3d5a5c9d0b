"""Restoring a backup as the manual says, on both databases."""

import pytest

from cutline import Conflict, State
from cutline.core.jobs.record import Dispatch
from tests.support.backups import back_up, restore
from tests.support.batches import Shop, mugs
from tests.support.factories import cancel, claim, create_job
from tests.support.installation import TINY
from tests.support.providers import KEY, KEY_VARIABLE, FakeGeneric


@pytest.fixture
def provider(installation, monkeypatch):
    monkeypatch.setenv(KEY_VARIABLE, KEY)
    with FakeGeneric() as provider:
        provider.deduplicates = True
        installation.settings["providers"] = {"studio": provider.table(poll_seconds=0.05)}
        yield provider


def test_nothing_is_bought_twice_or_published_without_a_person(installation, provider, photos):
    """After the backup, one job buys its clip, one is cancelled, and a key is revoked."""
    key = installation.json("keys", "create", "shop", "--role", "submitter", "--tenant", "acme")
    with installation.client(tenant="acme") as acme, installation.client(tenant="globex") as globex:
        bought = acme.generate("A red kite", provider="studio", queue=True)
        unwanted = globex.submit(photos, queue=True, key="mug", **TINY)
        backup = back_up(installation)
        globex.cancel(unwanted, reason="wrong_price")
        worker = installation.start("worker", "--slots", 1)
        assert acme.wait(bought).state is State.SUCCEEDED
    installation.run("keys", "revoke", key["id"])
    worker.terminate()
    worker.wait()
    restore(installation, backup)

    assert "would be held" in installation.run("restored", "--dry-run").stdout
    assert installation.stored_keys("acme/jobs")
    report = installation.json("restored")

    assert [(job["id"], job["held"]) for job in report["jobs"]] == [(bought.id, True), (unwanted.id, True)]
    assert [live["id"] for live in report["keys"]] == [key["id"]]
    assert (report["storage"]["files"], installation.stored_keys("acme/jobs")) == (2, [])
    installation.start("worker", "--slots", 1)
    with installation.client(tenant="globex") as globex:
        assert globex.wait(globex.submit(photos, queue=True, **TINY)).state is State.SUCCEEDED
        assert [installation.job(job.id).attempts for job in (bought, unwanted)] == [0, 0]
        assert "held after a restore" in globex.explain(unwanted)
        with pytest.raises(Conflict, match="held after a restore"):
            globex.submit(photos, key="mug", **TINY)
        assert globex.cancel(unwanted, reason="restored").state is State.CANCELLED
    assert installation.json("jobs", "resume", bought.id, "--tenant", "acme")["state"] == "succeeded"
    assert (len(provider.calls["submit"]), len(provider.jobs)) == (2, 1)
    installation.run("audit", "verify")


def test_a_keyed_request_that_the_backup_lacks_buys_once(installation, provider):
    """Its job is lost with the restore, and the caller asks again."""
    command = ("generate", "A red kite", "--provider", "studio", "--key", "kite")
    installation.run("jobs", "list")
    backup = back_up(installation)
    first = installation.json(*command)
    restore(installation, backup)
    installation.run("restored", "--trust-database")  # The backup is older than every file.

    second = installation.json(*command)

    assert (second["id"] != first["id"], second["state"], len(provider.jobs)) == (True, "succeeded", 1)


def test_work_that_was_under_way_is_held_too(installation):
    """A running job loses no attempt, one that was stopping is cancelled, and a batch is paused."""
    backend = installation.backend
    running, stopping = (create_job(backend, dispatch=Dispatch.QUEUE) for _ in range(2))
    claim(backend, running, foreground=False), claim(backend, stopping, foreground=False)
    cancel(backend, stopping)
    shop = Shop(backend, "acme")
    batch_id = shop.create(mugs(3), dispatch=Dispatch.QUEUE)
    batch_job, _ = shop.advance(batch_id)

    printed = installation.run("restored").stdout

    assert running.id in printed
    assert batch_id in printed
    held = installation.job(running.id)
    assert (held.held, held.attempts, installation.job(stopping.id).state) == (True, 0, State.CANCELLED)
    assert (shop.view(batch_id).state, shop.view(batch_id).reason) == ("paused", "restored")
    assert (
        "Resume batch"
        in installation.run("jobs", "resume", batch_job.id, "--tenant", "acme", expect=2).stderr
    )

    resumed = installation.json("restored", "resume", "promo")["items"]

    assert [(job["id"], job["held"]) for job in resumed] == [(running.id, False)]
    assert claim(backend, running, foreground=False)
    assert not claim(backend, batch_job, foreground=False)
