"""How a worker stays out of the way of jobs that only other workers can run."""

from __future__ import annotations

import logging
import threading
import time
from collections import defaultdict

from cutline.core.jobs.record import Job, Priority
from cutline.core.store.database import Database
from cutline.core.store.jobs import ready_for_a_worker

# After this long it looks at one such job again, since remembered settings change.
STAND_ASIDE_SECONDS = 5.0
LOOK_SECONDS = 0.2

log = logging.getLogger(__name__)


class PassedOver:
    """The waiting jobs that this worker cannot run. Each queue's are used by one thread at a time.

    A worker gets no offer from a queue while it holds one. So it offers such a job again at once, and holds
    on to the old offer: the new one can then only go to another worker.
    """

    def __init__(self, database: Database) -> None:
        self._database = database
        self._ids: defaultdict[tuple[str, Priority], set[str]] = defaultdict(set)
        self._closed = threading.Event()

    def add(self, job: Job, cause: str) -> None:
        if job.id not in (ids := self._ids[job.kind, job.priority]):
            ids.add(job.id)
            log.warning("job.left_to_others", extra={"job_id": job.id, "cause": cause})

    def discard(self, job: Job) -> None:
        self._ids[job.kind, job.priority].discard(job.id)

    def stand_aside(self, job: Job) -> None:
        """Return once *job* is taken, or its queue has a job that this worker may be able to run."""
        ids, until = self._ids[job.kind, job.priority], time.monotonic() + STAND_ASIDE_SECONDS
        while True:
            with self._database.read() as tx:
                waiting = ready_for_a_worker(tx, job.kind, job.priority)
            ids &= waiting
            is_over = job.id not in waiting or waiting != ids or time.monotonic() >= until
            if is_over or self._closed.wait(LOOK_SECONDS):
                return

    def close(self) -> None:
        self._closed.set()
