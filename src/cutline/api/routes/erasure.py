"""Erasing a job's or a tenant's media and text."""

from __future__ import annotations

from fastapi import APIRouter

from cutline.api.dependencies import AppBackend, CurrentCaller, PathId
from cutline.jobs.names import Tenant
from cutline.service import erasure
from cutline.service.erasure import TenantErasure
from cutline.service.views import JobView

router = APIRouter(prefix="/v1", tags=["erasure"])


@router.post("/jobs/{job_id}/erase")
def erase_job(backend: AppBackend, caller: CurrentCaller, job_id: PathId) -> JobView:
    """Cancel the job if it is live, and remove its media and text. Its trail stays. Needs the admin role."""
    return erasure.erase_job(backend, caller, job_id)


@router.post("/tenants/{tenant}/erase")
def erase_tenant(backend: AppBackend, caller: CurrentCaller, tenant: Tenant) -> TenantErasure:
    """Erase all of a tenant's jobs, uploads, cache and library. Safe to repeat. Needs the admin role."""
    return erasure.erase_tenant(backend, caller, tenant)
