"""Keeps the queue in step with the job records, which are the truth."""

from __future__ import annotations

import logging

from cutline.core.backend import Backend
from cutline.core.jobs.record import Dispatch, Job
from cutline.core.jobs.states import State
from cutline.core.store import jobs
from cutline.core.store.trail import lock_job
from cutline.core.store.transitions import deliver

BATCH_SIZE = 200

log = logging.getLogger(__name__)


def redeliver(backend: Backend) -> None:
    """Enqueue pending jobs, and those whose delivery left the queue without a claim; prune the spent ones."""
    queue = backend.connect_queue()
    spent = queue.spent(BATCH_SIZE)
    taken = [*spent, *queue.taken(BATCH_SIZE, for_seconds=backend.settings.lease_seconds)]
    with backend.database.read() as tx:
        pending = jobs.pending_delivery(tx, BATCH_SIZE)
        found = jobs.get_jobs(tx, {delivery.job_id for delivery in taken})
    for job_id in pending:
        with backend.database.write() as tx:
            job = lock_job(tx, job_id)
            if job.state is State.QUEUED and job.dispatch is Dispatch.PENDING:
                deliver(tx, job)
    for delivery in taken:
        if delivery.job_id in found and _waits_for(found[delivery.job_id], delivery.number):
            with backend.database.write() as tx:
                if _waits_for(job := lock_job(tx, delivery.job_id), delivery.number):
                    deliver(tx, job)
                    log.info("job.redelivered", extra={"job_id": job.id})
    queue.forget(spent)


def _waits_for(job: Job, delivery: int) -> bool:
    return job.state is State.QUEUED and job.dispatch is Dispatch.QUEUE and job.delivery == delivery
