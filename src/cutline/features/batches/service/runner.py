"""Runs a batch in the process that asked for it, with no queue and nobody else's jobs."""

from __future__ import annotations

import logging
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import islice

from cutline.base.errors import Unavailable
from cutline.core.chores.rescue import rescue
from cutline.core.execution.executor import Executor
from cutline.core.jobs.record import Dispatch
from cutline.features.batches.chores.pictures import check_pictures
from cutline.features.batches.chores.starting import advance
from cutline.features.batches.records import Batch, BatchState, ItemState
from cutline.features.batches.store.ledger import Ledger
from cutline.features.images.stages.hosts import JOBS_IN_ALL
from cutline.features.promo import PROMO

POLL_SECONDS = 0.1
RESCUE_SECONDS = 1.0
PATIENCE_SECONDS = 120

log = logging.getLogger(__name__)


class BatchRunner:
    """Keeps each of the executor's render slots busy with one batch."""

    def __init__(self, executor: Executor, batch_id: str) -> None:
        self._executor = executor
        self._backend = executor.backend
        self._batch_id = batch_id
        self._slots = executor.slots[PROMO]
        self._renders: dict[Future[None], str] = {}
        self._checking: Future[None] | None = None
        self._wake = threading.Event()
        self._leaving = False
        self._rescue_at = 0.0

    def run(self, each_turn: Callable[[Batch, list[str]], None]) -> Batch:
        """Return when the batch has ended, paused or gone to the workers, and its jobs here have ended.

        *each_turn* is called several times a second, with the jobs whose attempts here have just ended.
        If it raises, running jobs are handed back.
        """
        answered_at = time.monotonic()
        ended: list[str] = []
        with ThreadPoolExecutor(self._slots.count + JOBS_IN_ALL + 1) as threads:
            try:
                while True:
                    self._wake.clear()
                    ended += [self._renders.pop(render) for render in list(self._renders) if render.done()]
                    try:
                        batch = self._turn(threads)
                    except Unavailable as error:
                        if time.monotonic() - answered_at > PATIENCE_SECONDS:
                            raise
                        log.warning("batch.postponed", extra={"cause": error.message})
                        time.sleep(RESCUE_SECONDS)
                        continue
                    answered_at = time.monotonic()
                    each_turn(batch, ended)
                    ended = []
                    if not self._is_ours(batch) and not self._renders:
                        return batch
                    self._wake.wait(POLL_SECONDS)
            finally:
                self._leaving = True
                if self._renders:
                    self._executor.hand_back()

    def _turn(self, threads: ThreadPoolExecutor) -> Batch:
        if time.monotonic() >= self._rescue_at:
            rescue(self._backend)
            self._rescue_at = time.monotonic() + RESCUE_SECONDS
        settings, free = self._backend.settings, self._slots.room
        with self._backend.database.write() as tx:
            ledger = Ledger(tx, self._batch_id)
            before = ledger.batch.counts
            due = advance(ledger, settings, ready=free if self._is_ours(ledger.batch) else 0)
            batch = ledger.batch
            if not self._is_ours(batch):
                return batch
            ledger.attend(settings.lease_seconds)
        for job in islice((job for job in due if not self._executor.put_off(job)), free):
            if claim := self._executor.claim(job.id, foreground=True):
                render = threads.submit(self._executor.execute, claim)
                self._renders[render] = job.id
                render.add_done_callback(lambda _: self._wake.set())
        if batch.counts != before:
            self._wake.set()
        self._keep_checking(batch, threads)
        return batch

    def _keep_checking(self, batch: Batch, threads: ThreadPoolExecutor) -> None:
        if self._checking and self._checking.done():
            finished, self._checking = self._checking, None
            finished.result()
        if self._checking is None and batch.counts.get(ItemState.CHECKING):
            self._checking = threads.submit(self._check)

    def _check(self) -> None:
        while not self._leaving and check_pictures(self._backend, self._batch_id, lambda: self._leaving):
            self._wake.set()

    @staticmethod
    def _is_ours(batch: Batch) -> bool:
        return batch.state is BatchState.RUNNING and batch.dispatch is Dispatch.FOREGROUND
