"""How often one key may ask, on one server."""

from __future__ import annotations

import re
import time
from collections.abc import Callable

from starlette.types import Scope

from cutline.base.errors import QuotaExceeded

MINUTE = 60

# A key that a runaway program has used up must still be able to stop things, and to take them down.
_STOPPING = re.compile(r"DELETE .*|POST .*(?<!/tags)/(cancel|pause|revoke|rotate|withdraw|reject|erase)")


class RateLimit:
    """A key may use a minute's requests at once, and gets them back evenly. A refusal costs it nothing.

    Only the event loop calls it, so it needs no lock.
    """

    def __init__(self, per_minute: int, clock: Callable[[], float] = time.monotonic) -> None:
        self._per_minute = per_minute
        self._clock = clock
        self._left: dict[str, tuple[float, float]] = {}  # By key: its requests, and when it had them.

    def count(self, key_id: str, scope: Scope) -> None:
        """Raises `QuotaExceeded` if the key has no request left."""
        if not self._per_minute or _STOPPING.fullmatch(f"{scope['method']} {scope['path']}"):
            return
        now, per_second = self._clock(), self._per_minute / MINUTE
        left, then = self._left.get(key_id, (self._per_minute, now))
        left = min(left + (now - then) * per_second, self._per_minute)
        if left < 1:
            raise QuotaExceeded(
                f"This key is over its limit of {self._per_minute:,} requests a minute.",
                code="rate_limited",
                retry_after=(1 - left) / per_second,
            )
        self._left[key_id] = (left - 1, now)
