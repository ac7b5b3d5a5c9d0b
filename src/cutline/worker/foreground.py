"""Runs one job to its end in the process that asked for it."""

from __future__ import annotations

import time

from cutline.jobs.record import Dispatch, Job
from cutline.jobs.states import State
from cutline.maintenance.rescue import rescue
from cutline.store.jobs import get_job
from cutline.worker.executor import Executor

POLL_SECONDS = 0.05


def run_to_end(executor: Executor, job_id: str) -> Job:
    """Make every attempt that the job needs. If another process has it, wait, and take over if that dies."""
    backend = executor.backend
    while True:
        with backend.database.read() as tx:
            job = get_job(tx, job_id)
            is_due = (
                job.state is State.QUEUED and job.dispatch is Dispatch.FOREGROUND and job.ready_at <= tx.now
            )
        if job.state.is_terminal:
            return job
        if is_due and (claim := executor.claim(job_id, foreground=True)):
            executor.execute(claim)
        else:
            rescue(backend)
            time.sleep(POLL_SECONDS)
