"""Monitoring's chores. Each loads its code at its first turn, because every command loads this list."""

from __future__ import annotations

from cutline.core.backend import Backend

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
