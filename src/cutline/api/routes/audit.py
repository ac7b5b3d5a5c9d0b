"""Verifying and exporting the audit trail."""

from __future__ import annotations

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from itertools import islice

import anyio
from fastapi import APIRouter, FastAPI, Request
from fastapi.responses import StreamingResponse

from cutline.api.dependencies import AppBackend, CurrentCaller
from cutline.service import audit
from cutline.service.audit import ExportLines, Verification

JSON_LINES = "application/jsonl"
LINES_PER_CHUNK = 500
# Both routes read every event. On threads of their own, they cannot keep a cancel waiting for one.
THREADS = 2


@asynccontextmanager
async def _lifespan(app: FastAPI) -> AsyncIterator[None]:
    app.state.audit_threads = anyio.CapacityLimiter(THREADS)
    yield


router = APIRouter(prefix="/v1/audit", tags=["audit"], lifespan=_lifespan)


@router.get("/verify")
async def verify_audit(request: Request, backend: AppBackend, caller: CurrentCaller) -> Verification:
    """Check the hash chain of every job that the key sees. Needs the operator role."""
    threads = request.app.state.audit_threads
    return await anyio.to_thread.run_sync(audit.verify_audit, backend, caller, limiter=threads)


@router.get(
    "/export",
    response_class=StreamingResponse,
    responses={200: {"description": "One event a line, with its tenant", "content": {JSON_LINES: {}}}},
)
async def export_audit(request: Request, backend: AppBackend, caller: CurrentCaller) -> StreamingResponse:
    """Every event that the key sees, as `cutline audit export` writes them. Needs the operator role."""
    lines = iter(ExportLines(backend, caller))

    def read() -> bytes:
        return b"".join(islice(lines, LINES_PER_CHUNK))

    async def chunks() -> AsyncIterator[bytes]:
        while chunk := await anyio.to_thread.run_sync(read, limiter=request.app.state.audit_threads):
            yield chunk

    return StreamingResponse(chunks(), media_type=JSON_LINES)
