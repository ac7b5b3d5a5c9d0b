"""Follows jobs for waiting clients. One poll serves them all, and none of them holds a thread."""

from __future__ import annotations

import asyncio
import logging
import threading
import time
from collections.abc import AsyncIterator, Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from fastapi.concurrency import run_in_threadpool

from cutline.base.errors import QuotaExceeded, Unavailable
from cutline.core.access.store import revoked_among
from cutline.core.backend import Backend
from cutline.core.service.views import JobView, view_jobs
from cutline.core.store.jobs import get_jobs
from cutline.core.store.watching import Version, job_versions
from cutline.server.connections import max_requests

POLL_SECONDS = 0.1
MAX_WATCHES = 800
MAX_WATCHES_PER_TENANT = 400

log = logging.getLogger(__name__)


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
        """The watch ends early when its key is revoked, its job is pruned or the server stops."""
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
            versions, changed, revoked = await run_in_threadpool(self._look, watches)
        except Unavailable:
            return  # Clients hear nothing new until the database is back.
        except Exception:
            log.exception("http.watching_failed")
            return
        for watch in watches:
            if watch.key_id in revoked or watch.job.id not in versions:
                watch.end()
            elif job := changed.get(watch.job.id):
                watch.job, watch.version = job, versions[job.id]
                watch.changed.set()

    def _look(self, watches: Collection[Watch]) -> tuple[dict[str, Version], dict[str, JobView], set[str]]:
        with self._backend.database.read() as tx:
            versions = job_versions(tx, {watch.job.id for watch in watches})
            stale = {watch.job.id for watch in watches if watch.version != versions.get(watch.job.id)}
            changed = view_jobs(tx, list(get_jobs(tx, stale).values())) if stale else []
            revoked = revoked_among(tx, {watch.key_id for watch in watches})
        return versions, {job.id: job for job in changed}, revoked
