"""What erasing a job, a batch and a tenant have in common."""

from __future__ import annotations

import time
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from cutline.base.errors import Conflict
from cutline.base.units import plural
from cutline.core.backend import Backend
from cutline.core.store.database import DatabaseUnavailable, Transaction
from cutline.core.store.preserving import require_unpreserved
from cutline.features.erasure.chores import complete_erasures, purge_jobs
from cutline.features.erasure.store import erasures
from cutline.features.erasure.store.residue import Obstructed
from cutline.features.images.chores.purge import purge_image
from cutline.features.images.store.images import SharedUpload, require_unneeded, uploads_of
from cutline.features.lineage.store import finishes_without_video, made_from, made_into

TRIES = 4
PAUSE_SECONDS = 0.1
UPLOADS_NAMED = 50

SharedUploads = Literal["keep", "erase"]


class ErasureRequest(BaseModel):
    model_config = ConfigDict(extra="forbid")

    shared_uploads: SharedUploads | None = Field(
        None, description="Whether uploads that other jobs use, or that pages show, go too. Needed if any do."
    )


class Erasure(BaseModel):
    complete: bool = Field(description="If not, workers and later commands go on with it.")
    waiting_for: str | None
    kept_uploads: list[SharedUpload] = Field(description="The shared uploads that were left in place.")
    other_tries: list[str] = Field(
        description="Earlier and later tries of what was erased, and a purchase's finish that made no video. "
        "Each still has its own copy of the request."
    )
    made_into: list[str] = Field([], description="The jobs whose videos still show what was erased.")
    made_from: list[str] = Field(
        [], description="The jobs that it was made from, such as its purchase. They stay."
    )


def require_choice(tx: Transaction, choice: SharedUploads | None, **which: str) -> list[SharedUpload]:
    """The shared uploads that will stay, of the jobs with these column values.

    Raises:
        Conflict: There are some and no *choice*, or a legal hold keeps any of what would go.
    """
    require_unpreserved(tx, **which)
    _, shared = uploads_of(tx, **which)
    if choice == "erase":
        require_unneeded(tx, [upload.id for upload in shared])
    if shared and choice is None:
        more = [f"and {len(shared) - UPLOADS_NAMED:,} more"] if len(shared) > UPLOADS_NAMED else []
        listed = "; ".join([*map(_describe, shared[:UPLOADS_NAMED]), *more])
        raise Conflict(
            f"Nothing was erased, because of {plural(len(shared), 'shared upload')}: {listed}. Choose with "
            '--shared-uploads keep or erase, or over HTTP with {"shared_uploads": "keep"} or "erase".',
            code="shared_uploads",
        )
    return [] if choice == "erase" else shared


def finish(backend: Backend, tenant: str, kept: list[SharedUpload], **which: str) -> Erasure:
    """Take requested erasures as far as they can go now, and report on the jobs with these column values."""
    while purge_jobs(backend):
        pass
    with backend.database.read() as tx:
        uploads = erasures.awaited_uploads(tx, tenant)
    for image_id in uploads:
        purge_image(backend, image_id)
    obstacle = _complete(backend)
    with backend.database.read() as tx:
        cause = erasures.unfinished(tx, tenant, **which)
        tries = (
            erasures.other_tries(tx, tenant, **which) + finishes_without_video(tx, **which) if which else []
        )
        kin = {"made_into": made_into(tx, **which), "made_from": made_from(tx, **which)} if which else {}
    waiting_for = obstacle if obstacle and cause == erasures.SCRUB else cause
    return Erasure(
        complete=cause is None, waiting_for=waiting_for, kept_uploads=kept, other_tries=tries, **kin
    )


def _complete(backend: Backend) -> str | None:
    for _ in range(TRIES):
        try:
            complete_erasures(backend)
            return None
        except Obstructed as error:
            obstacle = error.message
            time.sleep(PAUSE_SECONDS)  # Most readers are gone in a moment.
        except DatabaseUnavailable as error:
            return f"the database ({error.message})"
    return obstacle


def _describe(upload: SharedUpload) -> str:
    uses = ["has been served by a signed URL"] if upload.served else []
    if upload.other_jobs:
        some = ", ".join(upload.job_ids[:3]) + (", ..." if upload.other_jobs > 3 else "")
        uses.append(f"is used by {plural(upload.other_jobs, 'other job')} ({some})")
    return f"{upload.id} ({upload.name}) {' and '.join(uses)}"
