"""What must happen after a backup has been restored, before any worker starts."""

from __future__ import annotations

import re

from pydantic import BaseModel, Field, TypeAdapter

from cutline.base.validation import validating
from cutline.core.access.caller import Caller, Role
from cutline.core.access.service import KeyView, list_keys
from cutline.core.backend import Backend
from cutline.core.hooks import all_hooks
from cutline.core.jobs.record import Dispatch
from cutline.core.kinds import KindName
from cutline.core.service.jobs import resume_job
from cutline.core.service.views import JobView, view_jobs
from cutline.core.store import inventory
from cutline.core.store.inventory import NamedFile
from cutline.core.store.jobs import get_job
from cutline.core.store.trail import lock_job
from cutline.features.batches.records import BatchState
from cutline.features.batches.store.batches import get_batch
from cutline.features.batches.store.ledger import Ledger
from cutline.features.restore import store

# The storage may hold other people's files, so only the exact forms of Cutline's keys count. Brand files
# are left out: one needs no row.
_OUR_KEY = re.compile(
    r"[a-z0-9][a-z0-9_.-]*/(jobs/job_[0-9a-f]{23}|images/img_[0-9a-f]{23}|cache/[0-9a-f]{64})/(?P<first>[^/]+).*"
)


class Strays(BaseModel):
    files: int = Field(description="How many stored files no record names.")
    missing: list[NamedFile] = Field(description="Results and uploads that have a record, but no file.")


def sweep_strays(backend: Backend, *, delete: bool) -> Strays:
    """Count, or *delete*, the files of all tenants that no row names. Call it while no server or worker runs.

    The files of an execution that the database records as running are left to that execution's own sweep.
    """
    stored = set(backend.storage.keys(""))
    with backend.database.read() as tx:
        running = inventory.running_executions(tx)
        unnamed = stored.difference(*(hooks.replaceable_files(tx) for hooks in all_hooks()))
        missing = []
        for file in inventory.irreplaceable_files(tx):
            unnamed.discard(file.key)
            if file.key not in stored:
                missing.append(file)
    strays = [key for key in unnamed if (ours := _OUR_KEY.fullmatch(key)) and ours["first"] not in running]
    for key in strays if delete else ():
        backend.storage.delete(key)
    return Strays(files=len(strays), missing=missing)


class PausedBatch(BaseModel):
    id: str
    tenant: str


class Restored(BaseModel):
    jobs: list[JobView] = Field(description="Held until a person resumes or cancels them.")
    batches: list[PausedBatch]
    storage: Strays
    keys: list[KeyView] = Field(description="They work now, even if they were revoked after the backup.")


def hold_after_restore(backend: Backend, caller: Caller, *, dry_run: bool = False) -> Restored:
    """Hold all tenants' unfinished work, and delete the files that no row names. Safe to repeat."""
    caller.require(Role.ADMIN)
    with backend.database.read() as tx:
        batch_ids, job_ids = store.unfinished_batches(tx), store.unfinished_jobs(tx)
    if not dry_run:
        _hold(backend, batch_ids, job_ids, actor=caller.actor)
    with backend.database.read() as tx:
        jobs = view_jobs(
            tx, [job for job_id in job_ids if not (job := get_job(tx, job_id)).state.is_terminal]
        )
        batches = [PausedBatch(id=batch_id, tenant=get_batch(tx, batch_id).tenant) for batch_id in batch_ids]
    pages = [list_keys(backend, caller)]
    while cursor := pages[-1].next_cursor:
        pages.append(list_keys(backend, caller, cursor=cursor))
    keys = [key for page in pages for key in page.items if not key.revoked_at]
    return Restored(jobs=jobs, batches=batches, keys=keys, storage=sweep_strays(backend, delete=not dry_run))


def resume_held(backend: Backend, caller: Caller, kind: str) -> list[JobView]:
    """Hand every held job of *kind*, outside batches, to the workers."""
    with validating("kind"):
        TypeAdapter(KindName).validate_python(kind)
    with backend.database.read() as tx:
        job_ids = store.held_jobs(tx, caller.scope, kind)
    return [resume_job(backend, caller, job_id, Dispatch.QUEUE) for job_id in job_ids]


def _hold(backend: Backend, batch_ids: list[str], job_ids: list[str], *, actor: str) -> None:
    for batch_id in batch_ids:
        with backend.database.write() as tx:
            if (ledger := Ledger(tx, batch_id)).batch.state is BatchState.RUNNING:
                ledger.pause(actor=actor, reason=store.RESTORED)
    for job_id in job_ids:
        with backend.database.write() as tx:
            store.hold(tx, lock_job(tx, job_id), actor=actor)
    with backend.database.write() as tx:
        for hooks in all_hooks():
            hooks.restored(tx)
