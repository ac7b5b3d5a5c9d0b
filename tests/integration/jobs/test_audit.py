"""What the hash chain detects."""

import hashlib
import json

import pytest
import sqlalchemy as sa

from cutline.jobs.events import CHAIN_START
from cutline.service.audit import export_audit, verify_audit
from cutline.store.tables.jobs import events, jobs
from tests.support.factories import cancel, claim, create_job


@pytest.fixture
def job(backend):
    """A job with four events, in a database whose owner has dropped the triggers that guard them."""
    job = create_job(backend)
    claim(backend, job)
    for _ in range(2):
        cancel(backend, job)
    with backend.database.write() as tx:
        for trigger in ("events_no_update", "events_no_delete"):
            tx.execute(sa.text(f"DROP TRIGGER {trigger}" + (" ON events" if tx.is_postgresql else "")))
    return job


@pytest.mark.parametrize(
    ("change", "problem"),
    [
        (sa.update(events).where(events.c.seq == 3).values(actor="key:innocent"), "event 3 was edited"),
        (sa.update(events).where(events.c.seq == 2).values(detail={"attempt": 9}), "event 2 was edited"),
        (sa.delete(events).where(events.c.seq == 2), "event 2 is missing"),
        (sa.delete(events).where(events.c.seq >= 3), "events 3 to 4 are missing"),
        (
            sa.update(jobs).values(state="running"),
            "the trail ends in cancel_requested, but the job is running",
        ),
    ],
    ids=["actor", "detail", "middle", "end", "state"],
)
def test_verify_names_the_event(backend, installation, job, change, problem):
    """An edit, a gap, a cut end, and a state that the trail does not lead to."""
    assert verify_audit(backend, installation.caller).ok
    with backend.database.write() as tx:
        tx.execute(change)

    faults = verify_audit(backend, installation.caller).faults

    assert (faults[0].job_id, faults[0].problem) == (job.id, problem)


def test_only_an_export_kept_elsewhere_shows_that_a_whole_job_is_gone(backend, installation, job, tmp_path):
    """The chain alone cannot."""
    export_audit(backend, installation.caller, tmp_path / "audit.jsonl")
    assert verify_audit(backend, installation.caller, against=tmp_path / "audit.jsonl").ok
    with backend.database.write() as tx:
        tx.execute(sa.delete(jobs))

    assert verify_audit(backend, installation.caller).ok
    report = installation.json("audit", "verify", "--against", "audit.jsonl", expect=1)
    assert report["faults"] == [{"job_id": job.id, "problem": "event 4, which the export has, is gone"}]


def test_an_export_can_be_checked_without_cutline(embedded):
    """By the recipe in the docs. It covers every tenant."""
    for tenant in ("acme", "globex"):
        cancel(embedded.backend, create_job(embedded.backend, tenant=tenant))

    summary = embedded.json("audit", "export", "-o", "audit.jsonl")

    content = (embedded.folder / "audit.jsonl").read_bytes()
    assert (summary["events"], summary["sha256"]) == (4, hashlib.sha256(content).hexdigest())
    assert (embedded.folder / "audit.jsonl.sha256").read_text() == f"{summary['sha256']}  audit.jsonl\n"
    heads = {}
    for event in map(json.loads, content.splitlines()):
        stored, _ = event.pop("hash"), event.pop("tenant")
        text = heads.get(event["job_id"], CHAIN_START) + json.dumps(
            event, sort_keys=True, separators=(",", ":")
        )
        heads[event["job_id"]] = hashlib.sha256(text.encode()).hexdigest()
        assert heads[event["job_id"]] == stored
