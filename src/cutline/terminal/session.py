"""Opens the installation for one command."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from cutline.core.access.caller import Caller
    from cutline.core.backend import Backend


@contextmanager
def session(tenant: str | None, *, rescue: bool = True) -> Iterator[tuple[Backend, Caller]]:
    """The backend and the local caller, after a quick pass that rescues whatever a dead process left.

    With no *tenant*, the caller sees them all.
    """
    from cutline.core.access.caller import Caller
    from cutline.core.backend import Backend
    from cutline.core.chores.schedule import quick_pass
    from cutline.core.settings import load_settings

    caller = Caller.local(tenant)
    with Backend(load_settings()) as backend:
        if rescue:
            quick_pass(backend)
        yield backend, caller
