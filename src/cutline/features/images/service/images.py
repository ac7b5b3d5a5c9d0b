"""Finding and deleting uploaded images."""

from __future__ import annotations

from cutline.base.errors import NotFound
from cutline.core.access.caller import Caller, Role
from cutline.core.backend import Backend
from cutline.core.store import jobs
from cutline.core.store.visibility import require_request
from cutline.features.images.chores.purge import purge_image
from cutline.features.images.records import Manifest, Source
from cutline.features.images.store import assets, images


def upload_source(backend: Backend, caller: Caller, image_id: str) -> Source:
    """An upload as a job's source.

    Raises:
        NotFound: The tenant that the job will belong to has no such image.
    """
    caller.require(Role.SUBMITTER)
    with backend.database.read() as tx:
        image = images.get_image(tx, image_id, tenant=caller.tenant)
    return Source(kind="stored", location=image.source_key, label=image.name)


def delete_image(backend: Backend, caller: Caller, image_id: str) -> None:
    """Nothing of the image can be read once this returns. Jobs that were already accepted still finish."""
    caller.require(Role.SUBMITTER)
    with backend.database.write() as tx:
        images.withdraw_images(tx, [images.get_image(tx, image_id, tenant=caller.scope).id])
    purge_image(backend, image_id)


def job_manifest(backend: Backend, caller: Caller, job_id: str) -> Manifest:
    with backend.database.read() as tx:
        job = jobs.get_job(tx, job_id, tenant=caller.scope)
        require_request(tx, backend.settings, caller, job)
        manifest = None if job.erased_at else assets.read_manifest(tx, job.id)
    if manifest is None:
        raise NotFound(f"Job {job.id} has no manifest.", code="no_manifest")
    return Manifest.model_validate(manifest)
