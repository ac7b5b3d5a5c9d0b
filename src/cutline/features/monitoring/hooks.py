"""Counts finished jobs, watches the counts, and prunes old ones."""

from __future__ import annotations

from typing import TYPE_CHECKING

from cutline.core.backend import Backend
from cutline.core.chores.retention import Expiry
from cutline.core.chores.schedule import Chore
from cutline.core.hooks import Hooks
from cutline.core.registry import later
from cutline.core.store.retention import Old

if TYPE_CHECKING:
    from cutline.features.monitoring.chores import tallying as counting
    from cutline.features.monitoring.chores import watching
    from cutline.features.monitoring.store import tallies, tallying, timings
else:
    counting, watching, tallies, tallying, timings = later(
        __package__, "chores.tallying", "chores.watching", "store.tallies", "store.tallying", "store.timings"
    )

BATCHES_PER_TURN = 50
ROWS_PER_DELETE = 1000


def tally_jobs(backend: Backend) -> None:
    """A backlog takes several turns, so that it cannot hold up a worker's shutdown."""

    for _ in range(BATCHES_PER_TURN):
        if counting.catch_up(backend):
            return


def close_tallies(backend: Backend) -> int:
    """Count every job before retention may remove it, and return how many outdated tallies were dropped."""

    counting.tally_all(backend)
    removed = 0
    while True:
        with backend.database.write() as tx:
            if not (count := tallies.forget_old(tx, ROWS_PER_DELETE)):
                return removed
        removed += count


def _expire_timings(backend: Backend, old: Old) -> int:
    with backend.database.write() as tx:
        return timings.forget_timings(tx, old, ROWS_PER_DELETE)


HOOKS = Hooks(
    chores=[Chore(run=tally_jobs, every_seconds=2), Chore(run=watching.watch, every_seconds=15)],
    signs_of_work=tallying.signs_of_work,
    prune=lambda backend: {"tallies": close_tallies(backend)},
    expiries=[Expiry("timings", "timings_days", _expire_timings, timings.any_old)],
    keeps_job=tallying.keeps_job,
)
