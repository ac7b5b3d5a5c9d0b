"""What a job's video shows, and the template that it was made with."""

from __future__ import annotations

from cutline.base.errors import NotFound
from cutline.core.access.caller import Caller
from cutline.core.backend import Backend
from cutline.core.store.jobs import get_job
from cutline.core.store.visibility import require_request, require_visible
from cutline.features.promo import PROMO
from cutline.features.promo.records import Storyboard, UsedTemplate
from cutline.features.promo.store import storyboards


def job_storyboard(backend: Backend, caller: Caller, job_id: str) -> Storyboard:
    with backend.database.read() as tx:
        job = get_job(tx, job_id, tenant=caller.scope)
        if storyboard := storyboards.find(tx, job):
            require_visible(tx, caller, job.id)
            return storyboard
    cause = "its video was made before storyboards were kept" if job.output else "it has published no video"
    cause = "it was erased" if job.erased_at else cause if job.kind == PROMO else f"it is a {job.kind} job"
    raise NotFound(f"Job {job.id} has no storyboard: {cause}.", code="no_storyboard")


def job_template(backend: Backend, caller: Caller, job_id: str) -> UsedTemplate:
    with backend.database.read() as tx:
        job = get_job(tx, job_id, tenant=caller.scope)
        require_request(tx, backend.settings, caller, job)
    if not (job.kind == PROMO and job.spec and job.spec.get("template")):
        raise NotFound(f"Job {job.id} has no template stored with it.", code="no_template")
    return UsedTemplate(**job.spec["template"])
