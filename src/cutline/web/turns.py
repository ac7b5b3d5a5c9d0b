"""Slow work for a route, in its tenant's turn."""

from __future__ import annotations

import asyncio
from collections.abc import Callable
from functools import partial
from typing import ParamSpec, TypeVar

from cutline.base.turns import Turns

P = ParamSpec("P")
R = TypeVar("R")


async def in_turn(turns: Turns, tenant: str, call: Callable[P, R], /, *args: P.args, **kwargs: P.kwargs) -> R:
    """Waits without a thread. `Incoming` bounds how many of a tenant's uploads can wait."""
    return await asyncio.wrap_future(turns.submit(tenant, partial(call, *args, **kwargs)))
