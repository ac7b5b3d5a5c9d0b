"""The list of chores, and how often a worker does each."""

from __future__ import annotations

import logging
from collections.abc import Callable
from dataclasses import dataclass, replace

from cutline.base.errors import Unavailable
from cutline.core.backend import Backend
from cutline.core.chores.reoffering import offer_again
from cutline.core.chores.rescue import rescue
from cutline.core.chores.retention import prune
from cutline.core.chores.sweep import sweep
from cutline.core.hooks import all_hooks

log = logging.getLogger(__name__)


@dataclass(frozen=True, kw_only=True)
class Chore:
    """*before_commands* is the part of it that job commands do, so it must cost next to nothing when idle."""

    run: Callable[[Backend], object]
    every_seconds: float
    before_commands: Callable[[Backend], object] | None = None

    def attempt(self, backend: Backend) -> None:
        """A chore that fails is logged, and tried again at its next turn."""
        try:
            self.run(backend)
        except Unavailable as error:
            log.warning("chore.postponed", extra={"chore": self.run.__name__, "cause": error.message})
        except Exception:
            log.exception("chore.failed", extra={"chore": self.run.__name__})


def all_chores() -> list[Chore]:
    return [
        Chore(run=rescue, every_seconds=0.5, before_commands=rescue),
        Chore(run=offer_again, every_seconds=1),
        Chore(run=sweep, every_seconds=2, before_commands=sweep),
        Chore(run=prune, every_seconds=3600),
        *(chore for hooks in all_hooks() for chore in hooks.chores),
    ]


def quick_pass(backend: Backend) -> None:
    """The chores that commands do first, so that no job stays stuck where no worker runs."""
    backend = backend.impatient()
    for chore in all_chores():
        if chore.before_commands:
            replace(chore, run=chore.before_commands).attempt(backend)
