"""Its part in the core's work."""

from __future__ import annotations

from typing import TYPE_CHECKING

from cutline.core.chores.retention import Expiry
from cutline.core.hooks import Hooks
from cutline.core.jobs.record import Job
from cutline.core.registry import later
from cutline.core.store.database import Transaction

if TYPE_CHECKING:
    from cutline.features.promo.service import brand_files as admission
    from cutline.features.promo.store import brand_files, brand_kits, storyboards, templates
else:
    admission, brand_files, brand_kits, storyboards, templates = later(
        __package__,
        "service.brand_files",
        "store.brand_files",
        "store.brand_kits",
        "store.storyboards",
        "store.templates",
    )


def _forget_job(tx: Transaction, job: Job) -> None:
    storyboards.forget(tx, job)
    brand_files.withdraw_recording(tx, job.tenant, job.spec, job.id)


def _forget_tenant(tx: Transaction, tenant: str) -> None:
    brand_files.forget_brand_files(tx, tenant)
    brand_kits.remove_kits(tx, tenant)
    templates.forget_tenant(tx, tenant)


HOOKS = Hooks(
    admit=admission.admit_brand,
    job_erased=_forget_job,
    job_pruned=lambda tx, job: brand_files.withdraw_recording(tx, job.tenant, job.spec, job.id),
    purge_job=lambda backend, job: admission.purge_recordings(backend, job.tenant),
    expiries=[Expiry("recordings", "audit_days", lambda backend, old: admission.purge_recordings(backend))],
    tenant_erased=_forget_tenant,
    storage_areas=["brand"],
    irreplaceable_files=brand_files.named_files,
    restored=brand_files.forget_scans,
)
