"""Erasing a job's or a tenant's media and text."""

from __future__ import annotations

from pydantic import BaseModel, Field

from cutline.backend import Backend
from cutline.blobs.keys import tenant_prefixes
from cutline.errors import NotFound
from cutline.maintenance.purge import purge, purge_job
from cutline.service.batches.erasure import erase_text_of_batches
from cutline.service.caller import Caller, Role
from cutline.service.views import JobView, view_job
from cutline.store import erasure
from cutline.store.clips.search_index import scrub
from cutline.store.jobs import get_job
from cutline.store.trail import lock_job

JOBS_PER_TRANSACTION = 50


class TenantErasure(BaseModel):
    tenant: str
    jobs: int = Field(description="How many jobs were erased by this request.")
    still_stopping: int = Field(description="How many of them were running; their media go when they stop.")


def erase_job(backend: Backend, caller: Caller, job_id: str) -> JobView:
    """Nothing of the job can be read once this returns. A running job's files go when it has stopped."""
    caller.require(Role.ADMIN)
    with backend.database.write() as tx:
        job = lock_job(tx, get_job(tx, job_id, tenant=caller.scope).id)
        erased = view_job(tx, erasure.request_erasure(tx, job, actor=caller.actor))
    if erased.state.is_terminal:
        purge_job(backend, erased.id)
        scrub(backend.database)
        backend.database.truncate_log()
    return erased


def erase_tenant(backend: Backend, caller: Caller, tenant: str) -> TenantErasure:
    """Erase every job of *tenant*, and its uploads, cache and library. Its keys stay. Safe to repeat."""
    caller.require(Role.ADMIN)
    if caller.scope not in (None, tenant):
        raise NotFound(f"There is no tenant {tenant}.")
    erase_text_of_batches(backend, caller, tenant)
    erased = still_stopping = 0
    last = ""
    while True:
        with backend.database.write() as tx:
            job_ids = erasure.not_yet_erased(tx, tenant, after=last, limit=JOBS_PER_TRANSACTION)
            jobs = [erasure.request_erasure(tx, lock_job(tx, job), actor=caller.actor) for job in job_ids]
        if not jobs:
            break
        last = job_ids[-1]
        erased += len(jobs)
        still_stopping += sum(not job.state.is_terminal for job in jobs)
    while purge(backend):
        pass
    for prefix in tenant_prefixes(tenant):
        backend.storage.delete_under(prefix)
    with backend.database.write() as tx:
        erasure.erase_tenant_records(tx, tenant)
    scrub(backend.database)
    backend.database.truncate_log()
    return TenantErasure(tenant=tenant, jobs=erased, still_stopping=still_stopping)
