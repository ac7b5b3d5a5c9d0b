"""How long-running code lets itself be stopped without knowing about jobs."""

from __future__ import annotations

from typing import Protocol


class Checkpoint(Protocol):
    """Called between units of work, from any thread. It raises when the work must stop.

    What it raises is a `BaseException`: let it pass, and clean up in `finally`.
    """

    def __call__(self, name: str, *, progress: float | None = None, written: int | None = None) -> None:
        """Pass the checkpoint *name*, with the share of the work done and the output bytes so far."""


def unchecked(name: str, *, progress: float | None = None, written: int | None = None) -> None:
    """The checkpoint of work that nobody stops."""
