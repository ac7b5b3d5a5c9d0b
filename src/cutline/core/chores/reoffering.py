"""Keeps the queue in step with the job records, which are the truth."""

from __future__ import annotations

import logging

from cutline.core.backend import Backend
from cutline.core.jobs.record import Dispatch, Job
from cutline.core.jobs.states import State
from cutline.core.store import jobs
from cutline.core.store.trail import lock_job
from cutline.core.store.transitions import offer

BATCH_SIZE = 200

log = logging.getLogger(__name__)


def offer_again(backend: Backend) -> None:
    """Enqueue pending jobs, and those whose offer left the queue without a claim; delete the spent offers."""
    queue = backend.connect_queue()
    spent = queue.spent(BATCH_SIZE)
    taken = [*spent, *queue.taken(BATCH_SIZE, for_seconds=backend.settings.lease_seconds)]
    with backend.database.read() as tx:
        pending = jobs.pending_offer(tx, BATCH_SIZE)
        found = jobs.get_jobs(tx, {taken_offer.job_id for taken_offer in taken})
    for job_id in pending:
        with backend.database.write() as tx:
            job = lock_job(tx, job_id)
            if job.state is State.QUEUED and job.dispatch is Dispatch.PENDING:
                offer(tx, job)
    for taken_offer in taken:
        if taken_offer.job_id in found and _waits_for(found[taken_offer.job_id], taken_offer.number):
            with backend.database.write() as tx:
                if _waits_for(job := lock_job(tx, taken_offer.job_id), taken_offer.number):
                    offer(tx, job)
                    log.info("job.redelivered", extra={"job_id": job.id})
    queue.forget(spent)


def _waits_for(job: Job, number: int) -> bool:
    return job.state is State.QUEUED and job.dispatch is Dispatch.QUEUE and job.offers == number
