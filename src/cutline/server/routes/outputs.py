"""What jobs published."""

from __future__ import annotations

import hashlib
import mimetypes

from fastapi import APIRouter, Request, Response

from cutline.core.backend import Backend
from cutline.core.jobs.record import KeptObject, Purpose
from cutline.core.service.outputs import published
from cutline.web.dependencies import AppBackend, CurrentCaller, PathId
from cutline.web.files import file_route, stored_file

router = APIRouter(prefix="/v1/jobs", tags=["jobs"])


@router.get("/{job_id}/video", **file_route("video/*"))
def get_job_video(request: Request, backend: AppBackend, caller: CurrentCaller, job_id: PathId) -> Response:
    """404 unless the job succeeded. A promo is MP4; a provider's clip keeps its own container."""
    return _send(request, backend, published(backend, caller, job_id, Purpose.VIDEO))


@router.get("/{job_id}/poster", **file_route("image/jpeg"))
def get_job_poster(request: Request, backend: AppBackend, caller: CurrentCaller, job_id: PathId) -> Response:
    """A still of the video; 404 unless the job succeeded."""
    return _send(request, backend, published(backend, caller, job_id, Purpose.POSTER))


def _send(request: Request, backend: Backend, kept: KeptObject) -> Response:
    return stored_file(
        request,
        backend.storage,
        kept.key,
        size=kept.bytes,
        media_type=mimetypes.guess_type(kept.key)[0] or "application/octet-stream",
        version=hashlib.sha256(kept.key.encode()).hexdigest()[:32],  # A published key is never rewritten.
    )
