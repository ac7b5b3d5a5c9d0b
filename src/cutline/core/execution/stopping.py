"""Why and when an execution must stop."""

from __future__ import annotations

import threading
import time

from cutline.core.jobs.endings import Outcome


class Stop(BaseException):
    """Unwinds an execution. Like `KeyboardInterrupt`, it passes through `except Exception`."""

    def __init__(self, outcome: Outcome, checkpoint: str | None = None) -> None:
        super().__init__(outcome)
        self.outcome = outcome
        self.checkpoint = checkpoint


class StopSignal:
    """Set from any thread, or by the monotonic clock when the lease or the job's time runs out.

    An execution that is nearly done sets *shutdown_grace*, and a shutdown then takes effect that much later.
    """

    def __init__(self, *, lease_ends: float, times_out: float) -> None:
        self.lease_ends = lease_ends
        self.times_out = times_out
        self.shutdown_grace = 0.0
        self._leaves = float("inf")
        self._outcome: Outcome | None = None
        self._requested = threading.Event()

    def request(self, outcome: Outcome) -> None:
        """The first cause is kept."""
        if outcome is Outcome.SHUTDOWN and self.shutdown_grace:
            self._leaves = min(self._leaves, time.monotonic() + self.shutdown_grace)
            if time.monotonic() < self._leaves:
                return
        self._outcome = self._outcome or outcome
        self._requested.set()

    @property
    def outcome(self) -> Outcome | None:
        now = time.monotonic()
        if now >= self.lease_ends:
            self.request(Outcome.LEASE_LOST)
        elif now >= self.times_out:
            self.request(Outcome.TIMED_OUT)
        elif now >= self._leaves:
            self.request(Outcome.SHUTDOWN)
        return self._outcome

    def wait(self, seconds: float) -> bool:
        """Sleep for *seconds*, or until there is a reason to stop; returns whether there is."""
        wake = time.monotonic() + seconds
        while self.outcome is None and (now := time.monotonic()) < wake:
            self._requested.wait(min(wake, self.lease_ends, self.times_out, self._leaves) - now)
        return self.outcome is not None
