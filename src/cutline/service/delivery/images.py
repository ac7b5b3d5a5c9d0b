"""Finding and deleting uploaded images."""

from __future__ import annotations

from cutline.backend import Backend
from cutline.maintenance.delivery.image_purge import purge_image
from cutline.pipelines.pictures.records import Source
from cutline.service.caller import Caller, Role
from cutline.store.delivery import images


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
