"""Its part in the core's work. Every command loads this, so each chore loads its code when it runs."""

from __future__ import annotations

from cutline.core.backend import Backend
from cutline.core.chores.retention import Expiry
from cutline.core.chores.schedule import Chore
from cutline.core.hooks import Hooks
from cutline.core.store.retention import Old
from cutline.features.monitoring.store import tallying, timings

BATCHES_PER_TURN = 50
ROWS_PER_DELETE = 1000


def tally_jobs(backend: Backend) -> None:
    """A backlog takes several turns, so that it cannot hold up a worker's shutdown."""
    from cutline.features.monitoring.chores.tallying import catch_up

    for _ in range(BATCHES_PER_TURN):
        if catch_up(backend):
            return


def watch_trends(backend: Backend) -> None:
    from cutline.features.monitoring.chores.watching import watch

    watch(backend)


def close_tallies(backend: Backend) -> int:
    """Count every job before retention may remove it, and return how many outdated tallies were dropped."""
    from cutline.features.monitoring.chores.tallying import tally_all
    from cutline.features.monitoring.store import tallies

    tally_all(backend)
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
    chores=[Chore(run=tally_jobs, every_seconds=2), Chore(run=watch_trends, every_seconds=15)],
    signs_of_work=tallying.signs_of_work,
    prune=lambda backend: {"tallies": close_tallies(backend)},
    expiries=[Expiry("timings", "timings_days", _expire_timings, timings.any_old)],
    keeps_job=tallying.keeps_job,
)
