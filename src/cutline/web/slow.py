"""Threads for routes that can take seconds, so that they never use up those of cancels and key checks."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import ParamSpec, TypeVar

from anyio import CapacityLimiter, to_thread
from anyio.lowlevel import RunVar

P = ParamSpec("P")
R = TypeVar("R")


class SlowLane:
    """Runs at most *threads* calls at once for each server; further ones wait without a thread."""

    def __init__(self, name: str, threads: int = 4) -> None:
        self._threads = threads
        self._limiter: RunVar[CapacityLimiter] = RunVar(name)

    async def __call__(self, function: Callable[P, R], /, *args: P.args, **kwargs: P.kwargs) -> R:
        if (limiter := self._limiter.get(None)) is None:
            self._limiter.set(limiter := CapacityLimiter(self._threads))
        return await to_thread.run_sync(partial(function, *args, **kwargs), limiter=limiter)
