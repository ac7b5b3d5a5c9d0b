"""What the hash chain detects."""

import hashlib
import json
from datetime import UTC, datetime

import pytest
import sqlalchemy as sa

from cutline.base.errors import CutlineError, InvalidInput
from cutline.core.access.caller import Caller
from cutline.core.audit.service import export_audit, verify_audit
from cutline.core.jobs.events import CHAIN_START
from cutline.core.store.tables.jobs import events, executions, jobs
from cutline.features.library.tables import library
from tests.support.factories import cancel, claim, create_job
from tests.support.installation import TINY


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


def edit(backend, *statements):
    with backend.database.write() as tx:
        for statement in statements:
            tx.execute(sa.text(statement))


def problems(installation, caller=None, **options):
    report = verify_audit(installation.backend, caller or installation.caller, **options)
    return [fault.problem for fault in report.faults]


def test_verify_holds_the_record_to_its_trail(installation, photos):
    """Each edit is found, and named, without an export."""
    with installation.client() as cutline:
        cutline.wait(cutline.submit(photos, **TINY))
    moment = datetime(2020, 1, 1, tzinfo=UTC)
    edits = {
        jobs: {
            "created_by": "key:innocent",
            "kind": "generate",
            "max_seconds": 1.0,
            "source_bytes": 1,
            "output_bytes": 1,
            "seconds": 0.001,
            "attempts": 0,
            "output": {"sha256": "0" * 64},
            "reason": "other",
            "error_code": "other",
            "cancel_actor": "policy",
            "retry_of": "job_other",
            **dict.fromkeys(("created_at", "started_at", "finished_at", "erased_at"), moment),
        },
        executions: {"actor": "worker:other", "outcome": "lease_lost"},
        library: {"sha256": "0" * 64},
    }
    for table, changes in edits.items():
        for name, value in changes.items():
            with installation.backend.database.write() as tx:
                before = tx.scalar(sa.select(table.c[name]))
                tx.execute(sa.update(table).values({name: value}))
            (found,) = problems(installation)
            assert f"'s {name}" in found
            with installation.backend.database.write() as tx:
                tx.execute(sa.update(table).values({name: before}))
    assert problems(installation) == []


def test_a_job_that_moved_to_another_tenant_is_found(backend, installation, job, tmp_path):
    """By its own first event, and by an export, whichever tenant asks."""
    export = tmp_path / "audit.jsonl"
    export_audit(backend, installation.caller, export)
    edit(backend, *(f"UPDATE {table} SET tenant = 'acme'" for table in ("jobs", "events", "executions")))

    assert problems(installation, Caller.local(None)) == [
        "the trail says that the job belongs to another tenant"
    ]
    assert "under tenant default" in problems(installation, Caller.local("acme"), against=export)[-1]
    assert problems(installation, against=export) == ["event 4, which the export has, is gone"]


@pytest.mark.parametrize(
    ("column", "in_sqlite", "in_postgresql"),
    [
        ("detail", "'{broken'", "'[1]'"),
        ("detail", "x'ff00'", f"'{'[' * 2000}{']' * 2000}'"),
        ("at", "'yesterday'", "'infinity'"),
        ("to_state", "'paused'", "'paused'"),
    ],
    ids=["json", "bytes or depth", "time", "state"],
)
def test_a_malformed_event_is_a_finding(
    backend, installation, job, tmp_path, column, in_sqlite, in_postgresql
):
    """An export leaves it out and says so, and reading that trail gives a clear error."""
    value = in_postgresql if installation.settings["database_url"] else in_sqlite
    edit(backend, f"UPDATE events SET {column} = {value} WHERE seq = 2")

    assert problems(installation) == [f"event 2 is malformed: its `{column}` cannot be read"]
    summary = export_audit(backend, installation.caller, tmp_path / "audit.jsonl")
    assert (summary.events, summary.malformed) == (3, 1)
    with pytest.raises(CutlineError, match="malformed event"):
        installation.events(job.id)


def test_a_damaged_export_is_a_finding(backend, installation, job, tmp_path):
    """The rest of it is still compared. A file that is no export at all is refused."""
    export = tmp_path / "audit.jsonl"
    export_audit(backend, installation.caller, export)
    lines = export.read_bytes().splitlines(keepends=True)
    export.write_bytes(b"".join([lines[0].replace(b"local:test", b"local:else"), b"\xff{\n", *lines[1:]]))

    assert problems(installation, against=export) == [
        "line 2 of the export is malformed",
        "in the export, event 1 was edited",
    ]
    export.write_text("id,title\n")
    with pytest.raises(InvalidInput, match="not an export"):
        problems(installation, against=export)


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
