"""Counts each finished job once, after its ending, so that no job waits for the statistics."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from datetime import datetime, timedelta

from cutline.core.backend import Backend
from cutline.features.monitoring.measuring.measures import (
    ALL_TIME,
    FIVE_MINUTES,
    INSTALLATION,
    PERIODS,
    Tally,
    TallyKey,
    add_to,
)
from cutline.features.monitoring.measuring.observing import FinishedJob, Mark, is_sampled, observe, spans
from cutline.features.monitoring.measuring.statistics import Spread
from cutline.features.monitoring.settings import MONITORING
from cutline.features.monitoring.store import tallies, tallying, timings

BATCH_SIZE = 100


def tally_all(backend: Backend) -> None:
    while not catch_up(backend):
        pass


def catch_up(backend: Backend) -> bool:
    """Count one batch, and return whether that was the last.

    Any number of processes may do this at once. The reading and adding up happen outside the write.
    """
    with backend.database.read() as tx:
        if not (found := tallying.untallied(tx, BATCH_SIZE)):
            return True
        now = tx.now
        sampled = {job.id for job in found if _keeps_timings(backend, job, now)}
        in_full = sampled | {job.id for job in found if job.cancel_requested_at}
        trails = tallying.read_marks(tx, in_full, with_stages=True)
        trails |= tallying.read_marks(tx, {job.id for job in found} - in_full, with_stages=False)
    # An event that came between the two reads is left for the next turn.
    trails = {job.id: [mark for mark in trails[job.id] if mark.seq <= job.event_count] for job in found}
    additions = _additions(found, trails, now)
    with backend.database.write() as tx:
        claimed = tallying.claim(tx, found)
        tallies.add(tx, additions if len(claimed) == len(found) else _additions(claimed, trails, now))
        timings.add(tx, ((job, spans(trails[job.id])) for job in claimed if job.id in sampled))
    return len(found) < BATCH_SIZE


def _keeps_timings(backend: Backend, job: FinishedJob, now: datetime) -> bool:
    days = backend.settings.retention.timings_days
    return (
        job.tallied_events is None
        and (days is None or job.finished_at > now - timedelta(days=days))
        and is_sampled(job.id, MONITORING.of(backend.settings).timings_share)
    )


def _additions(jobs: Sequence[FinishedJob], trails: Mapping[str, list[Mark]], now: datetime) -> list[Tally]:
    finest: dict[tuple[str, datetime, tuple[str, str, str]], Tally] = {}
    for job in jobs:
        group, last_at = job.group, None
        for at, labels, value in observe(job, trails[job.id]):
            if at != last_at:
                start, last_at = FIVE_MINUTES.floor(at), at
                key = TallyKey(FIVE_MINUTES.name, job.tenant, start, *group)
                tally = finest.setdefault((job.tenant, start, group), Tally(key=key, first_at=at, spreads={}))
                tally.first_at = min(tally.first_at, at)
            add_to(tally.spreads, labels, Spread.of(value))
    additions: dict[TallyKey, Tally] = {}
    for (tenant, start, group), tally in finest.items():
        periods = [period for period in PERIODS if period.still_holds(start, now)]
        places = [(period, whose) for period in periods for whose in (tenant, INSTALLATION)]
        for period, whose in (*places, (ALL_TIME, INSTALLATION)):
            key = TallyKey(period.name, whose, period.floor(start), *group)
            additions.setdefault(key, Tally(key=key, first_at=tally.first_at, spreads={})).add(tally)
    return list(additions.values())
