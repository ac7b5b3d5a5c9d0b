"""Waiting for a job, as server-sent events. One poll serves all clients, and none of them holds a thread."""

from __future__ import annotations

import asyncio
import logging
import threading
import time
from collections.abc import AsyncIterable, AsyncIterator, Collection, Iterator
from contextlib import asynccontextmanager, contextmanager
from dataclasses import dataclass, field
from typing import Annotated

import anyio
from fastapi import APIRouter, Depends, FastAPI, Query, Request
from fastapi.concurrency import run_in_threadpool
from fastapi.sse import EventSourceResponse

from cutline.base.errors import QuotaExceeded, Unavailable
from cutline.core.access.store import ended_among
from cutline.core.backend import Backend
from cutline.core.service.jobs import get_job
from cutline.core.service.views import JobView, view_jobs, without_request
from cutline.core.store.jobs import Version, get_jobs, job_versions
from cutline.server.connections import max_requests
from cutline.web.dependencies import AppBackend, CurrentCaller, CurrentKey, PathId
from cutline.web.problems import problems

POLL_SECONDS = 0.1
MAX_WATCHES = 800
MAX_WATCHES_PER_TENANT = 400

log = logging.getLogger(__name__)

DEFAULT_STREAM_SECONDS = 300
MAX_STREAM_SECONDS = 3600


@dataclass(kw_only=True, eq=False)
class Watch:
    job: JobView
    key_id: str
    ends: float
    version: Version | None = None
    is_over: bool = False
    changed: asyncio.Event = field(default_factory=asyncio.Event)

    async def changes(self) -> AsyncIterator[JobView]:
        """The job now, and as it changes until it ends. A slow reader skips to the latest."""
        shown = None
        while True:
            self.changed.clear()
            if self.job != shown:
                shown = self.job
                yield shown
            elif self.is_over or self.job.state.is_terminal:
                return
            else:
                await self.changed.wait()

    def end(self) -> None:
        self.is_over = True
        self.changed.set()


class Watcher:
    def __init__(self, backend: Backend, stopping: threading.Event) -> None:
        self._backend = backend
        self._stopping = stopping
        self.watches: set[Watch] = set()

    @contextmanager
    def watching(self, job: JobView, *, key_id: str, seconds: float) -> Iterator[Watch]:
        """The watch ends early when its key does, its job is pruned or the server stops."""
        of_tenant = sum(watch.job.tenant == job.tenant for watch in self.watches)
        most = min(MAX_WATCHES, max_requests() // 2)  # Where files are few, streams leave room for the rest.
        most_of_tenant = min(MAX_WATCHES_PER_TENANT, most // 2)
        if len(self.watches) >= most or of_tenant >= most_of_tenant:
            raise QuotaExceeded(
                f"A server keeps {most} streams open, {most_of_tenant} for one tenant."
                " Poll the job, or give it a webhook.",
                code="too_many_streams",
            )
        watch = Watch(job=job, key_id=key_id, ends=time.monotonic() + seconds)
        self.watches.add(watch)
        try:
            yield watch
        finally:
            self.watches.remove(watch)

    async def run(self) -> None:
        while True:
            await asyncio.sleep(POLL_SECONDS)
            for watch in self.watches:
                if self._stopping.is_set() or time.monotonic() > watch.ends:
                    watch.end()
            if watches := [watch for watch in self.watches if not watch.is_over]:
                await self._refresh(watches)

    async def _refresh(self, watches: Collection[Watch]) -> None:
        try:
            versions, changed, ended_keys = await run_in_threadpool(self._look, watches)
        except Unavailable:
            return  # Clients hear nothing new until the database is back.
        except Exception:
            log.exception("http.watching_failed")
            return
        for watch in watches:
            if watch.key_id in ended_keys or watch.job.id not in versions:
                watch.end()
            elif job := changed.get(watch.job.id):
                was_withheld = watch.job.request is None
                watch.job, watch.version = without_request(job) if was_withheld else job, versions[job.id]
                watch.changed.set()

    def _look(self, watches: Collection[Watch]) -> tuple[dict[str, Version], dict[str, JobView], set[str]]:
        with self._backend.database.read() as tx:
            versions = job_versions(tx, {watch.job.id for watch in watches})
            stale = {watch.job.id for watch in watches if watch.version != versions.get(watch.job.id)}
            changed = view_jobs(tx, list(get_jobs(tx, stale).values())) if stale else []
            ended_keys = ended_among(tx, {watch.key_id for watch in watches})
        return versions, {job.id: job for job in changed}, ended_keys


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
