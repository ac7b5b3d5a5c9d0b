"""Monitoring's chores. Each loads its code at its first turn, because every command loads this list."""

from __future__ import annotations

from cutline.backend import Backend

BATCHES_PER_TURN = 50
ROWS_PER_DELETE = 1000


def tally_jobs(backend: Backend) -> None:
    """A backlog takes several turns, so that it cannot hold up a worker's shutdown."""
    from cutline.maintenance.monitoring.tallying import catch_up

    for _ in range(BATCHES_PER_TURN):
        if catch_up(backend):
            return


def watch_trends(backend: Backend) -> None:
    from cutline.maintenance.monitoring.watching import watch

    watch(backend)


def close_tallies(backend: Backend) -> int:
    """Count every job before retention may remove it, and return how many outdated tallies were dropped."""
    from cutline.maintenance.monitoring.tallying import tally_all
    from cutline.store.monitoring import tallies

    tally_all(backend)
    removed = 0
    while True:
        with backend.database.write() as tx:
            if not (count := tallies.forget_old(tx, ROWS_PER_DELETE)):
                return removed
        removed += count
