"""Verifying and exporting the audit trail."""

from __future__ import annotations

import hashlib
from collections.abc import Iterator
from pathlib import Path

from pydantic import BaseModel, ValidationError

from cutline.backend import Backend
from cutline.errors import InvalidInput
from cutline.jobs.events import Event, trail_faults
from cutline.service.caller import Caller, Role
from cutline.service.outputs import replace_file
from cutline.store import audit

JOBS_PER_READ = 500


class Fault(BaseModel):
    job_id: str
    problem: str


class Verification(BaseModel):
    ok: bool
    jobs: int
    events: int
    faults: list[Fault]


class Export(BaseModel):
    events: int
    sha256: str


class ExportedEvent(Event):
    tenant: str


def verify_audit(backend: Backend, caller: Caller, *, against: Path | None = None) -> Verification:
    """Check every chain. With *against*, an earlier export, also check that its events are still there."""
    caller.require(Role.OPERATOR)
    jobs = events = 0
    faults = []
    for trail in _trails(backend, caller):
        jobs, events = jobs + 1, events + len(trail.events)
        problems = trail_faults(trail.events, state=trail.state, count=trail.count, last_hash=trail.last_hash)
        faults += [Fault(job_id=trail.job_id, problem=problem) for problem in problems]
    with backend.database.read() as tx:
        orphaned = audit.jobs_with_orphaned_events(tx, caller.scope)
    faults += [Fault(job_id=job_id, problem="the job's record is missing") for job_id in orphaned]
    if against:
        faults += _departures(backend, caller, against)
    return Verification(ok=not faults, jobs=jobs, events=events, faults=faults)


class ExportLines:
    """Iterates over every event as a line of JSON; after that, `summary` has their count and digest."""

    def __init__(self, backend: Backend, caller: Caller) -> None:
        caller.require(Role.OPERATOR)
        self._trails = _trails(backend, caller)
        self._digest = hashlib.sha256()
        self._count = 0

    def __iter__(self) -> Iterator[bytes]:
        for trail in self._trails:
            for event in trail.events:
                line = ExportedEvent(tenant=trail.tenant, **vars(event)).model_dump_json().encode() + b"\n"
                self._digest.update(line)
                self._count += 1
                yield line

    @property
    def summary(self) -> Export:
        return Export(events=self._count, sha256=self._digest.hexdigest())


def export_audit(backend: Backend, caller: Caller, destination: Path) -> Export:
    """Write the events to *destination*, and their digest beside it, in the form that `sha256sum` checks."""
    lines = ExportLines(backend, caller)
    replace_file(destination, lines)
    digest = f"{lines.summary.sha256}  {destination.name}\n"
    replace_file(destination.with_name(f"{destination.name}.sha256"), [digest.encode()])
    return lines.summary


def _trails(backend: Backend, caller: Caller) -> Iterator[audit.Trail]:
    last = ""
    while True:
        with backend.database.read() as tx:
            trails = audit.read_trails(tx, caller.scope, after=last, limit=JOBS_PER_READ)
        if not trails:
            return
        yield from trails
        last = trails[-1].job_id


def _departures(backend: Backend, caller: Caller, export: Path) -> Iterator[Fault]:
    # A job's last exported hash vouches for all its earlier events.
    last = {
        event.job_id: (event.seq, event.hash)
        for event in _read(export)
        if caller.scope in (None, event.tenant)
    }
    with backend.database.read() as tx:
        for job_id, (seq, exported_hash) in last.items():
            stored = audit.stored_hash(tx, job_id, seq)
            if stored != exported_hash:
                change = "is gone" if stored is None else "has been rewritten"
                yield Fault(job_id=job_id, problem=f"event {seq}, which the export has, {change}")


def _read(export: Path) -> Iterator[ExportedEvent]:
    number = 0
    try:
        with export.open(encoding="utf-8-sig") as lines:
            for line in lines:
                number += 1
                if line.strip():
                    yield ExportedEvent.model_validate_json(line)
    except OSError as error:
        raise InvalidInput(f"Cannot read {export}: {error.strerror}.") from None
    except (ValidationError, UnicodeDecodeError):
        raise InvalidInput(f"{export}, line {max(number, 1)}: not an exported event.") from None
