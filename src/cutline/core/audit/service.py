"""Verifying and exporting the audit trail."""

from __future__ import annotations

import hashlib
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from pydantic import BaseModel, Field, ValidationError

from cutline.base.errors import InvalidInput
from cutline.core.access.caller import Caller, Role
from cutline.core.audit import store
from cutline.core.audit.vouching import trail_faults
from cutline.core.backend import Backend
from cutline.core.jobs.events import Event, chain_faults
from cutline.core.service.outputs import replace_file

JOBS_PER_READ = 500


class Fault(BaseModel):
    job_id: str | None = Field(description="Null for a line of an export that cannot be read.")
    problem: str


class Verification(BaseModel):
    ok: bool
    jobs: int
    events: int
    faults: list[Fault]


class Export(BaseModel):
    events: int
    sha256: str
    malformed: int = Field(description="Events that were left out, because they cannot be read.")


class ExportedEvent(Event):
    tenant: str


class _Head(NamedTuple):
    """A job's last exported event, whose hash vouches for all the earlier ones."""

    tenant: str
    seq: int
    hash: str


def verify_audit(backend: Backend, caller: Caller, *, against: Path | None = None) -> Verification:
    """Check every trail, and its job's record. With *against*, also an earlier export."""
    caller.require(Role.OPERATOR)
    exported, faults = _read_export(against) if against else ({}, [])
    jobs = events = 0
    for trail in _trails(backend, caller):
        jobs, events = jobs + 1, events + len(trail.events) + len(trail.malformed)
        problems = trail_faults(trail)
        if earlier := exported.pop(trail.record["id"], None):
            problems += _departures(trail, earlier)
        faults += [Fault(job_id=trail.record["id"], problem=problem) for problem in problems]
    with backend.database.read() as tx:
        orphaned = store.jobs_with_orphaned_events(tx, caller.scope)
    faults += [Fault(job_id=job_id, problem="the job's record is missing") for job_id in orphaned]
    faults += [
        Fault(job_id=job_id, problem=f"event {earlier.seq}, which the export has, is gone")
        for job_id, earlier in exported.items()
        if caller.scope in (None, earlier.tenant)
    ]
    return Verification(ok=not faults, jobs=jobs, events=events, faults=faults)


class ExportLines:
    """Iterates over every event as a line of JSON; after that, `summary` has their count and digest."""

    def __init__(self, backend: Backend, caller: Caller) -> None:
        caller.require(Role.OPERATOR)
        self._trails = _trails(backend, caller)
        self._digest = hashlib.sha256()
        self._count = self._malformed = 0

    def __iter__(self) -> Iterator[bytes]:
        for trail in self._trails:
            self._malformed += len(trail.malformed)
            for event in trail.events:
                line = (
                    ExportedEvent(tenant=trail.record["tenant"], **vars(event)).model_dump_json().encode()
                    + b"\n"
                )
                self._digest.update(line)
                self._count += 1
                yield line

    @property
    def summary(self) -> Export:
        return Export(events=self._count, sha256=self._digest.hexdigest(), malformed=self._malformed)


def export_audit(backend: Backend, caller: Caller, destination: Path) -> Export:
    """Write the events to *destination*, and their digest beside it, in the form that `sha256sum` checks."""
    lines = ExportLines(backend, caller)
    replace_file(destination, lines)
    digest = f"{lines.summary.sha256}  {destination.name}\n"
    replace_file(destination.with_name(f"{destination.name}.sha256"), [digest.encode()])
    return lines.summary


def _trails(backend: Backend, caller: Caller) -> Iterator[store.Trail]:
    last = ""
    while True:
        with backend.database.read() as tx:
            trails = store.read_trails(tx, caller.scope, after=last, limit=JOBS_PER_READ)
        if not trails:
            return
        yield from trails
        last = trails[-1].record["id"]


def _departures(trail: store.Trail, exported: _Head) -> Iterator[str]:
    if trail.record["tenant"] != exported.tenant:
        yield f"the export has the job under tenant {exported.tenant}, but it has moved to another"
    stored = next((event.hash for event in trail.events if event.seq == exported.seq), None)
    if stored != exported.hash:
        yield f"event {exported.seq}, which the export has, {'has been rewritten' if stored else 'is gone'}"


def _read_export(export: Path) -> tuple[dict[str, _Head], list[Fault]]:
    """Each job's last event, and what is wrong with the file itself."""
    heads: dict[str, _Head] = {}
    faults: list[Fault] = []
    for job_id, group in groupby(_exported_events(export, faults), key=lambda event: event.job_id):
        events = list(group)
        problems = list(chain_faults([Event(**vars(event)) for event in events]))
        if len({event.tenant for event in events}) > 1:
            problems.append("its events have different tenants")
        faults += [Fault(job_id=job_id, problem=f"in the export, {problem}") for problem in problems]
        heads[job_id] = _Head(events[-1].tenant, events[-1].seq, events[-1].hash)
    if faults and not heads:
        raise InvalidInput(f"{export} is not an export: none of its lines is an event.")
    return heads, faults


def _exported_events(export: Path, faults: list[Fault]) -> Iterator[ExportedEvent]:
    try:
        with export.open(encoding="utf-8-sig", errors="replace") as lines:
            for number, line in enumerate(lines, 1):
                try:
                    if line.strip():
                        yield ExportedEvent.model_validate_json(line)
                except ValidationError:
                    faults.append(Fault(job_id=None, problem=f"line {number} of the export is malformed"))
    except OSError as error:
        raise InvalidInput(f"Cannot read {export}: {error.strerror}.") from None
