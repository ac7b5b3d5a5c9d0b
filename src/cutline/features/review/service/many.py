"""Deciding on many videos, a few at a time, so that other writers are not kept waiting."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from cutline.base.parts import in_parts
from cutline.core.backend import Backend
from cutline.core.jobs.record import Job
from cutline.core.store.database import Transaction
from cutline.core.store.trail import lock_job
from cutline.features.review.records import ReviewState
from cutline.features.review.store import reviews
from cutline.features.review.store.lists import Listed

JOBS_PER_TRANSACTION = 20

Decide = Callable[[Transaction, Job], Job]


def decide_each(backend: Backend, job_ids: Sequence[str], decide: Decide) -> int:
    """*decide* gets each job that is not erased, locked. Returns how many it changed."""
    changed = 0
    for some in in_parts(job_ids, JOBS_PER_TRANSACTION):
        with backend.database.write() as tx:
            for job_id in some:
                if not (job := lock_job(tx, job_id)).erased_at:
                    changed += decide(tx, job).event_count != job.event_count
    return changed


def decide_pending(backend: Backend, videos: Sequence[Listed], decide: Decide) -> int:
    """The same for those of the *videos* that are still pending when locked."""

    def if_pending(tx: Transaction, job: Job) -> Job:
        review = reviews.find_review(tx, job.id)
        return decide(tx, job) if review and review.state is ReviewState.PENDING else job

    pending = [video.job_id for video in videos if video.state == ReviewState.PENDING]
    return decide_each(backend, pending, if_pending)
