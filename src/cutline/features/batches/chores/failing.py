"""Notices a batch in which everything fails alike, so that a dead host is not asked for every listing."""

from __future__ import annotations

from collections.abc import Sequence

from cutline.core.jobs.record import Job
from cutline.core.jobs.states import State
from cutline.features.batches.records import ItemState, has_failed
from cutline.features.batches.store import batches
from cutline.features.batches.store.ledger import Ledger

FAILING_ALIKE = "failing_alike"
FAILURES_IN_A_ROW = 10

_SOUND = (ItemState.SUCCEEDED, ItemState.UNCHANGED, ItemState.CHECKING)


def failing_alike(ledger: Ledger, live: Sequence[Job]) -> bool:
    """Whether the batch's latest jobs have all met the same error. Some may still be waiting to try again.

    Where other listings are sound, a run of permanent errors is those listings' own fault, and is cheap.
    """
    counts = ledger.batch.counts
    if counts.get(ItemState.FAILED, 0) + sum(job.error is not None for job in live) < FAILURES_IN_A_ROW:
        return False
    latest = batches.latest_verdicts(ledger.tx, ledger.batch.id, FAILURES_IN_A_ROW)
    causes = {None if ledger.limit_cut_short(job) else _cause(job) for job in latest}
    if len(latest) < FAILURES_IN_A_ROW or len(causes) != 1 or None in causes:
        return False
    return not (all(job.state is State.FAILED for job in latest) and any(map(counts.get, _SOUND)))


def _cause(job: Job) -> str | None:
    if job.state.is_terminal and not has_failed(job):
        return None
    return job.error.code if job.error else job.reason
