"""Verifying and exporting the audit trail."""

from __future__ import annotations

from collections.abc import AsyncIterator
from itertools import islice

from fastapi import APIRouter
from fastapi.responses import StreamingResponse

from cutline.core.audit import service
from cutline.core.audit.service import ExportLines, Verification
from cutline.web.dependencies import AppBackend, CurrentCaller
from cutline.web.turns import SlowLane

JSON_LINES = "application/jsonl"
LINES_PER_CHUNK = 500

slowly = SlowLane("audit")
router = APIRouter(prefix="/v1/audit", tags=["audit"])


@router.get("/verify")
async def verify_audit(backend: AppBackend, caller: CurrentCaller) -> Verification:
    """Check the hash chain of every job that the key sees. Needs the operator role."""
    return await slowly(service.verify_audit, backend, caller)


@router.get(
    "/export",
    response_class=StreamingResponse,
    responses={200: {"description": "One event a line, with its tenant", "content": {JSON_LINES: {}}}},
)
async def export_audit(backend: AppBackend, caller: CurrentCaller) -> StreamingResponse:
    """Every event that the key sees, as `cutline audit export` writes them. Needs the operator role."""
    lines = iter(ExportLines(backend, caller))

    def read() -> bytes:
        return b"".join(islice(lines, LINES_PER_CHUNK))

    async def chunks() -> AsyncIterator[bytes]:
        while chunk := await slowly(read):
            yield chunk

    return StreamingResponse(chunks(), media_type=JSON_LINES)
