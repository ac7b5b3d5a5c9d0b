"""The list of chores, and how often a worker does each."""

from __future__ import annotations

import logging
from collections.abc import Callable
from dataclasses import dataclass

from cutline.base.errors import Unavailable
from cutline.core.backend import Backend
from cutline.core.chores.reoffering import redeliver
from cutline.core.chores.rescue import rescue
from cutline.core.chores.retention import prune
from cutline.core.chores.sweep import sweep
from cutline.features.batches.chores.pictures import check_for_workers
from cutline.features.batches.chores.settling import settle_batches
from cutline.features.batches.chores.starting import start_for_workers
from cutline.features.erasure.chores import purge
from cutline.features.generate.chores.reconciler import keep_late_results, reconcile, reconcile_briefly
from cutline.features.images.chores.purge import purge_images
from cutline.features.monitoring.chores.turns import tally_jobs, watch_trends

log = logging.getLogger(__name__)


@dataclass(frozen=True, kw_only=True)
class Chore:
    """A *quick* chore also runs before job commands, so it must cost next to nothing when idle."""

    run: Callable[[Backend], object]
    every_seconds: float
    quick: bool = False

    def attempt(self, backend: Backend) -> None:
        """A chore that fails is logged, and tried again at its next turn."""
        try:
            self.run(backend)
        except Unavailable as error:
            log.warning("chore.postponed", extra={"chore": self.run.__name__, "cause": error.message})
        except Exception:
            log.exception("chore.failed", extra={"chore": self.run.__name__})


CHORES = (
    Chore(run=rescue, every_seconds=0.5, quick=True),
    Chore(run=redeliver, every_seconds=1),
    Chore(run=start_for_workers, every_seconds=0.5),
    Chore(run=check_for_workers, every_seconds=0.5),
    Chore(run=settle_batches, every_seconds=1, quick=True),
    Chore(run=sweep, every_seconds=2, quick=True),
    Chore(run=purge, every_seconds=2, quick=True),
    Chore(run=purge_images, every_seconds=2, quick=True),
    Chore(run=reconcile, every_seconds=0.5),
    Chore(run=keep_late_results, every_seconds=0.5),
    Chore(run=tally_jobs, every_seconds=2),
    Chore(run=watch_trends, every_seconds=15),
    Chore(run=prune, every_seconds=3600),
)


def quick_pass(backend: Backend) -> None:
    """What keeps jobs from sticking for someone who runs no worker."""
    backend = backend.impatient()
    for chore in CHORES:
        if chore.quick:
            chore.attempt(backend)
    Chore(run=reconcile_briefly, every_seconds=0).attempt(backend)
