"""The record of a timeout that is too large for an event. It holds no prompt, URL or credential."""

from __future__ import annotations

from pydantic_core import to_json

from cutline.core.backend import Backend
from cutline.core.jobs.record import KeptObject, Purpose
from cutline.core.storage.prefixes import job_prefix
from cutline.core.store.jobs import get_job
from cutline.core.store.trail import read_events
from cutline.features.generate.store import reconciling
from cutline.features.generate.store.remote import get_remote

_LEFT_OUT = {"fingerprint", "diagnostic_due", "visits", "next_visit_at", "concern"}


def store_diagnostic(backend: Backend, job_id: str) -> None:
    with backend.database.read() as tx:
        job, remote, events = get_job(tx, job_id), get_remote(tx, job_id), read_events(tx, job_id)
    job_fields = (
        "id",
        "state",
        "reason",
        "attempts",
        "created_at",
        "deadline_at",
        "finished_at",
        "budget",
        "usage",
    )
    record = {
        "job": {name: getattr(job, name) for name in job_fields},
        "remote": {name: value for name, value in vars(remote).items() if name not in _LEFT_OUT},
        "events": events,
    }
    key, content = f"{job_prefix(job.tenant, job.id)}/diagnostic.json", to_json(record, indent=2)
    backend.storage.put(key, content)
    with backend.database.write() as tx:
        kept = reconciling.keep_diagnostic(
            tx, job_id, KeptObject(key=key, purpose=Purpose.DIAGNOSTIC, bytes=len(content))
        )
    if not kept:
        backend.storage.delete(key)
