"""Waiting for a job, as server-sent events."""

from __future__ import annotations

from collections.abc import AsyncIterable, AsyncIterator
from contextlib import asynccontextmanager
from typing import Annotated

import anyio
from fastapi import APIRouter, Depends, FastAPI, Query, Request
from fastapi.concurrency import run_in_threadpool
from fastapi.sse import EventSourceResponse

from cutline.core.service.jobs import get_job
from cutline.core.service.views import JobView
from cutline.server.watching import Watch, Watcher
from cutline.web.dependencies import AppBackend, CurrentCaller, CurrentKey, PathId
from cutline.web.problems import problems

DEFAULT_STREAM_SECONDS = 300
MAX_STREAM_SECONDS = 3600


@asynccontextmanager
async def _lifespan(app: FastAPI) -> AsyncIterator[None]:
    app.state.watcher = Watcher(app.state.backend, app.state.stopping)
    async with anyio.create_task_group() as tasks:
        tasks.start_soon(app.state.watcher.run)
        yield
        tasks.cancel_scope.cancel()


router = APIRouter(prefix="/v1", tags=["jobs"], lifespan=_lifespan)


async def _watch(
    request: Request,
    backend: AppBackend,
    caller: CurrentCaller,
    key: CurrentKey,
    job_id: PathId,
    seconds: Annotated[
        float, Query(ge=0, le=MAX_STREAM_SECONDS, description="How long the stream may stay open.")
    ] = DEFAULT_STREAM_SECONDS,
) -> AsyncIterator[Watch]:
    """A dependency, so that a refusal comes before the stream's 200."""
    job = await run_in_threadpool(get_job, backend, caller, job_id)
    with request.app.state.watcher.watching(job, key_id=key.id, seconds=seconds) as watch:
        yield watch


@router.get("/jobs/{job_id}/stream", response_class=EventSourceResponse, responses=problems(429))
async def stream_job(watch: Annotated[Watch, Depends(_watch)]) -> AsyncIterable[JobView]:
    """The job as it is now, then again whenever its state, stage or progress changes.

    The stream ends with the job. If it ends before that, open it again. Closing it cancels nothing.
    """
    async for job in watch.changes():
        yield job
