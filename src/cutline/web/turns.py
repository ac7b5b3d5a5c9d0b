"""Slow work for routes, on threads of its own, so that cancels and key checks never wait for one."""

from __future__ import annotations

import asyncio
from collections.abc import Callable
from functools import partial
from typing import ParamSpec, TypeVar

from anyio import CapacityLimiter, to_thread
from anyio.lowlevel import RunVar

from cutline.base.turns import Turns

P = ParamSpec("P")
R = TypeVar("R")


async def in_turn(turns: Turns, tenant: str, call: Callable[P, R], /, *args: P.args, **kwargs: P.kwargs) -> R:
    """Waits without a thread. `Incoming` bounds how many of a tenant's uploads can wait."""
    return await asyncio.wrap_future(turns.submit(tenant, partial(call, *args, **kwargs)))


class SlowLane:
    """Runs at most *threads* calls at once for each server; further ones wait without a thread."""

    def __init__(self, name: str, threads: int = 4) -> None:
        self._threads = threads
        self._limiter: RunVar[CapacityLimiter] = RunVar(name)

    async def __call__(self, function: Callable[P, R], /, *args: P.args, **kwargs: P.kwargs) -> R:
        if (limiter := self._limiter.get(None)) is None:
            self._limiter.set(limiter := CapacityLimiter(self._threads))
        return await to_thread.run_sync(partial(function, *args, **kwargs), limiter=limiter)
