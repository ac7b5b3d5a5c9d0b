"""A worker: takes jobs from the queue, and does the chores."""

from __future__ import annotations

import logging
import os
import socket
import threading
import time
from contextlib import ExitStack, suppress
from typing import Self

from cutline.base.errors import NotFound, Unavailable
from cutline.core.backend import Backend
from cutline.core.chores.schedule import Chore, all_chores
from cutline.core.execution.executor import Executor
from cutline.core.execution.pace import LOOK_SECONDS, Pace
from cutline.core.execution.passing_over import PassedOver
from cutline.core.execution.run import Observer
from cutline.core.execution.slots import Slot
from cutline.core.hooks import all_hooks
from cutline.core.jobs.record import Job, Priority
from cutline.core.kinds import kinds
from cutline.core.queue.consumer import Consumer
from cutline.core.store.jobs import get_job
from cutline.core.store.trail import lock_job
from cutline.core.store.transitions import offer

HAND_BACK_SECONDS = 10
# A delayed offer rings no bell when it becomes due.
WAKE_SECONDS = 0.25
# Bounds how fast a worker goes through offers that it has to put off.
PUT_OFF_PAUSE_SECONDS = 0.05

log = logging.getLogger(__name__)


class Worker:
    """Works from entering its `with` block until leaving it. A process has at most one at a time.

    Leaving gives renders `shutdown_seconds` to finish, and then hands back whatever still runs.
    """

    def __init__(
        self,
        backend: Backend,
        *,
        slots: int,
        observer: Observer | None = None,
    ) -> None:
        self._backend = backend = backend.for_queued_work()
        self._queue = backend.connect_queue()
        actor = f"worker:{socket.gethostname()}:{os.getpid()}"
        self._executor = Executor(backend, actor=actor, slots=slots, observer=observer)
        self._slots = self._executor.slots
        self._pace = Pace()
        self._passed_over = PassedOver(backend.database)
        self._services = ExitStack()
        chores = (*all_chores(), Chore(run=self._look_for_offers, every_seconds=WAKE_SECONDS))
        self._chores = [threading.Thread(target=self._repeat, args=[chore], daemon=True) for chore in chores]
        look = Chore(run=self._pace.look_for_work, every_seconds=LOOK_SECONDS)
        self._chores.append(threading.Thread(target=self._repeat, args=[look, False], daemon=True))

    def __enter__(self) -> Self:
        self._executor.require_scratch()
        for name, kind in kinds().items():
            if kind.preload:
                self._executor.media[name].warm(self._slots[name].count, replace=True)
        self._consumer = Consumer(self._queue, self._slots, self._receive)
        for thread in self._chores:
            thread.start()
        for hooks in all_hooks():
            self._services.enter_context(hooks.beside_worker(self._backend, lambda: self._pace.is_busy))
        log.info(
            "worker.started", extra={"slots": {name: slots.count for name, slots in self._slots.items()}}
        )
        return self

    def __exit__(self, *_: object) -> None:
        finish_by = time.monotonic() + self._backend.settings.shutdown_seconds
        for slots in self._slots.values():
            slots.close()
        log.info("worker.stopping")
        for name, kind in kinds().items():
            if kind.is_resumable:
                self._executor.hand_back(name)
        self._passed_over.close()
        self._consumer.close()
        for slots in self._slots.values():
            slots.wait_until_idle(finish_by - time.monotonic())
        self._executor.hand_back()
        for slots in self._slots.values():
            slots.wait_until_idle(HAND_BACK_SECONDS)
        self._pace.close()
        self._services.close()
        for thread in self._chores:
            thread.join(HAND_BACK_SECONDS)
        self._executor.close()
        log.info("worker.stopped")

    def _receive(self, kind: str, job_id: str, priority: Priority) -> None:
        """Start the job when there is room for it. One that is not started is offered again."""
        self._pace.quicken()
        try:
            with suppress(NotFound):  # Retention may have removed a job that was cancelled long ago.
                with self._backend.database.read() as tx:
                    job = get_job(tx, job_id)
                if job.waits_for_a_worker:
                    self._start_in_turn(job)
        except Unavailable as error:
            log.warning("job.not_claimed", extra={"job_id": job_id, "cause": error.message})

    def _start_in_turn(self, job: Job) -> None:
        try:
            self._executor.precheck(job)
        except Unavailable as error:
            self._leave_to_others(job, error.message)
            return
        self._passed_over.discard(job)
        if seconds := self._executor.put_off(job):
            self._offer_again(job, after=seconds)
            time.sleep(PUT_OFF_PAUSE_SECONDS)
            return
        slots, slot = self._slots[job.kind], Slot(priority=job.priority, order=job.id)
        if not slots.take(slot, within=0):
            self._offer_again(job, after=0)  # Another worker may have room sooner.
            if not slots.take(slot):
                return
        if claim := self._executor.claim(job.id, foreground=False, slot=slot):
            threading.Thread(target=self._executor.execute, args=[claim], daemon=True).start()

    def _leave_to_others(self, job: Job, cause: str) -> None:
        self._passed_over.add(job, cause)
        self._offer_again(job, after=0)
        time.sleep(PUT_OFF_PAUSE_SECONDS)
        self._passed_over.stand_aside(job)

    def _offer_again(self, job: Job, *, after: float) -> None:
        with self._backend.database.write() as tx:
            if (job := lock_job(tx, job.id)).waits_for_a_worker:
                offer(tx, job, after=after)

    def _look_for_offers(self, backend: Backend) -> None:
        self._consumer.wake()

    def _repeat(self, chore: Chore, longer_if_idle: bool = True) -> None:
        chore.attempt(self._backend)
        while self._pace.rest(chore.every_seconds, longer_if_idle=longer_if_idle):
            chore.attempt(self._backend)
