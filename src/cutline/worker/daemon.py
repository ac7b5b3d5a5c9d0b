"""A worker: takes jobs from the queue, and does the chores."""

from __future__ import annotations

import logging
import os
import socket
import threading
import time
from collections.abc import Collection
from contextlib import suppress
from typing import Self

from cutline.backend import Backend
from cutline.errors import NotFound, Unavailable
from cutline.jobs.kinds import Kind
from cutline.jobs.record import Priority
from cutline.maintenance.chores import CHORES, Chore
from cutline.maintenance.webhooks import WebhookSender
from cutline.pipelines.run import Observer
from cutline.queue.consumer import Consumer
from cutline.store.jobs import waiting_single
from cutline.worker.executor import Executor
from cutline.worker.slots import Slots

HAND_BACK_SECONDS = 10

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
        kinds: Collection[Kind] | None = None,
        observer: Observer | None = None,
    ) -> None:
        self._backend = backend
        self._queue = backend.connect_queue()
        actor = f"worker:{socket.gethostname()}:{os.getpid()}"
        self._executor = Executor(backend, actor=actor, slots=slots, observer=observer)
        self._slots = {
            kind: Slots(count)
            for kind, count in self._executor.slots.items()
            if kinds is None or kind in kinds
        }
        self._webhooks = WebhookSender(backend)
        self._stopped = threading.Event()
        self._chores = [threading.Thread(target=self._repeat, args=[chore], daemon=True) for chore in CHORES]

    def __enter__(self) -> Self:
        if Kind.PROMO in self._slots:
            self._executor.media[Kind.PROMO].warm(self._executor.slots[Kind.PROMO], replace=True)
        self._consumer = Consumer(self._queue, self._slots, self._receive)
        for thread in self._chores:
            thread.start()
        self._webhooks.start()
        log.info("worker.started", extra={"slots": self._executor.slots})
        return self

    def __exit__(self, *_: object) -> None:
        finish_by = time.monotonic() + self._backend.settings.shutdown_seconds
        for slots in self._slots.values():
            slots.close()
        log.info("worker.stopping")
        self._executor.hand_back(Kind.GENERATE)  # Another worker reattaches, and nothing is lost.
        self._executor.hand_back(Kind.TAG)  # Its finished analyses are kept.
        self._consumer.close()
        for slots in self._slots.values():
            slots.wait_until_idle(finish_by - time.monotonic())
        self._executor.hand_back()
        for slots in self._slots.values():
            slots.wait_until_idle(HAND_BACK_SECONDS)
        self._stopped.set()
        self._webhooks.close()
        for thread in self._chores:
            thread.join(HAND_BACK_SECONDS)
        self._executor.close()
        log.info("worker.stopped")

    def _receive(self, kind: Kind, job_id: str, priority: Priority) -> None:
        """Start the job, and return when there is room for another. One not started is redelivered."""
        slots = self._slots[kind]
        try:
            # The queue puts single jobs first only within a tenant.
            while priority is Priority.BULK and slots.wait_for_room() and self._start_single(kind):
                pass
            if slots.wait_for_room():
                self._start(kind, job_id)
        except Unavailable as error:
            log.warning("job.not_claimed", extra={"job_id": job_id, "cause": error.message})
        slots.wait_for_room()

    def _start_single(self, kind: Kind) -> bool:
        with self._backend.database.read() as tx:
            job_id = waiting_single(tx, kind)
        if job_id:
            self._start(kind, job_id)
        return job_id is not None

    def _start(self, kind: Kind, job_id: str) -> None:
        with suppress(NotFound):  # Retention may have removed a job that was cancelled long ago.
            if claim := self._executor.claim(job_id, foreground=False):
                self._slots[kind].start(lambda: self._executor.execute(claim))

    def _repeat(self, chore: Chore) -> None:
        while not self._stopped.is_set():
            chore.attempt(self._backend)
            self._stopped.wait(chore.every_seconds)
