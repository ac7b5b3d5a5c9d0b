"""Runs a bounded number of executions at once."""

from __future__ import annotations

import threading
from collections.abc import Callable


class Slots:
    def __init__(self, count: int) -> None:
        self._count = count
        self._busy = 0
        self._closed = False
        self._changed = threading.Condition()

    def start(self, work: Callable[[], None]) -> None:
        """Fill a slot, which the caller has waited for."""
        with self._changed:
            self._busy += 1
        threading.Thread(target=self._run, args=[work], daemon=True).start()

    def wait_for_room(self) -> bool:
        """True when a slot is free; False, at once, when no more work is wanted."""
        with self._changed:
            self._changed.wait_for(lambda: self._closed or self._busy < self._count)
            return not self._closed

    def close(self) -> None:
        with self._changed:
            self._closed = True
            self._changed.notify_all()

    def wait_until_idle(self, seconds: float) -> bool:
        with self._changed:
            return self._changed.wait_for(lambda: self._busy == 0, max(seconds, 0))

    def _run(self, work: Callable[[], None]) -> None:
        try:
            work()
        finally:
            with self._changed:
                self._busy -= 1
                self._changed.notify_all()
