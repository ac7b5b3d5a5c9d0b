"""Renews the leases of one process's executions, and passes on cancel requests."""

from __future__ import annotations

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from cutline.base.errors import Unavailable
from cutline.core.backend import Backend
from cutline.core.execution.run import DATABASE_RETRY_SECONDS, Run
from cutline.core.jobs.endings import Outcome
from cutline.core.store.jobs import executions_asked_to_cancel

CANCEL_POLL_SECONDS = 0.025
# Also how fresh a running job's usage and progress are.
LONGEST_RENEWAL_SECONDS = 1.0

log = logging.getLogger(__name__)


class LeaseKeeper:
    """One query serves all executions. A lease that cannot be renewed runs out, and that stops its work."""

    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        self._runs: set[Run] = set()
        self._closed = threading.Event()
        renewal_seconds = min(backend.settings.lease_seconds / 5, LONGEST_RENEWAL_SECONDS)
        # Two threads, because a renewal may wait for a lock and a cancel must not.
        self._threads = [
            threading.Thread(target=self._repeat, args=duty, name=duty[0].__name__, daemon=True)
            for duty in ((self._pass_on_cancels, CANCEL_POLL_SECONDS), (self._renew, renewal_seconds))
        ]
        for thread in self._threads:
            thread.start()

    @property
    def runs(self) -> set[Run]:
        return self._runs.copy()

    @contextmanager
    def keeping(self, run: Run) -> Iterator[None]:
        self._runs.add(run)
        try:
            yield
        finally:
            self._runs.discard(run)

    def close(self) -> None:
        self._closed.set()
        for thread in self._threads:
            thread.join()

    def _repeat(self, duty: Callable[[set[Run]], None], seconds: float) -> None:
        while not self._closed.wait(seconds):
            try:
                if runs := self.runs:
                    duty(runs)
            except Unavailable as error:
                log.warning("lease.unreachable", extra={"cause": error.message})
                self._closed.wait(DATABASE_RETRY_SECONDS)
            except Exception:
                log.exception("lease.keeping_failed")

    def _pass_on_cancels(self, runs: set[Run]) -> None:
        with self._backend.database.read() as tx:
            asked = executions_asked_to_cancel(tx)
        for run in runs:
            if run.lease.execution_id in asked:
                run.signal.request(Outcome.STOPPED)

    def _renew(self, runs: set[Run]) -> None:
        asked_at = time.monotonic()  # Before the database reads its clock, so ours runs out first.
        lost = self._backend.leases.renew({run.lease: run.progress for run in runs})
        for run in runs:
            if run.lease in lost:
                run.signal.request(Outcome.LEASE_LOST)
            else:
                run.signal.lease_ends = asked_at + self._backend.settings.lease_seconds
