"""What executions do to jobs: claim, renew, report and end. A stale execution is fenced out of all of it."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from datetime import timedelta
from typing import Any

import sqlalchemy as sa

from cutline.base.errors import Conflict
from cutline.base.text import storable
from cutline.core.jobs.endings import Outcome, decide
from cutline.core.jobs.names import POLICY_ACTOR, SYSTEM_ACTOR
from cutline.core.jobs.record import Dispatch, Job, JobError, Lease, Output, Progress
from cutline.core.jobs.states import State
from cutline.core.store import intents
from cutline.core.store.database import Database, Transaction
from cutline.core.store.jobs import progress_columns
from cutline.core.store.tables.jobs import executions, jobs
from cutline.core.store.trail import append_event, count_events, lock_job, update_job
from cutline.core.store.transitions import move

MAX_ERROR_CHARACTERS = 2000

_RENEW = sa.update(jobs).where(
    jobs.c.id == sa.bindparam("job"), jobs.c.execution_id == sa.bindparam("held_by")
)


class LeaseLost(Conflict):
    """This execution no longer owns the job."""

    code = "lease_lost"


class Leases:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._term = timedelta(seconds=database.lease_seconds)

    def claim(self, lease: Lease, *, foreground: bool) -> tuple[Job, float] | None:
        """Start an attempt. Returns the job and the seconds until it times out; None if it must not run."""
        allowed = (Dispatch.FOREGROUND,) if foreground else (Dispatch.QUEUE, Dispatch.PENDING)
        with self._database.write() as tx:
            job = time_out_if_overdue(tx, lock_job(tx, lease.job_id))
            if job.state is not State.QUEUED or job.dispatch not in allowed or job.ready_at > tx.now:
                return None
            queue_seconds = round((tx.now - job.ready_at).total_seconds(), 3)
            tx.execute(
                sa.insert(executions),
                {
                    "id": lease.execution_id,
                    "job_id": job.id,
                    "tenant": job.tenant,
                    "actor": lease.actor,
                    "queue_seconds": queue_seconds,
                    "started_at": tx.now,
                },
            )
            job = move(
                tx,
                job,
                State.RUNNING,
                actor=lease.actor,
                detail={"attempt": job.attempts + 1, "queue_seconds": queue_seconds},
                execution_id=lease.execution_id,
                attempts=job.attempts + 1,
                started_at=job.started_at or tx.now,
                lease_expires_at=tx.now + self._term,
                stage=None,
                progress=0.0,
            )
            return job, (job.timeout[0] - tx.now).total_seconds() if job.timeout else float("inf")

    @contextmanager
    def holding(self, lease: Lease) -> Iterator[tuple[Transaction, Job]]:
        """A write transaction, with the job locked, that is entered only while *lease* owns the job.

        Raises:
            LeaseLost: It does not; the refused write is audited as `execution.fenced`.
        """
        with self._database.write() as tx:
            job = lock_job(tx, lease.job_id)
            if job.execution_id == lease.execution_id:
                yield tx, job
                return
            _audit_fence(tx, job, lease)
        raise LeaseLost(f"Execution {lease.execution_id} no longer owns job {lease.job_id}.")

    def renew(self, held: Mapping[Lease, Callable[[], Progress]]) -> set[Lease]:
        """Extend leases and save their usage, read as late as can be. Returns those that were lost."""
        lost = set()
        with self._database.write() as tx:
            for lease in sorted(held, key=lambda lease: lease.job_id):  # One lock order, so no deadlock.
                where = {"job": lease.job_id, "held_by": lease.execution_id}
                values = {**progress_columns(held[lease]()), "lease_expires_at": tx.now + self._term}
                if not tx.execute(_RENEW, values | where).rowcount:
                    lost.add(lease)
        return lost

    def finish_stage(self, lease: Lease, progress: Progress, detail: Mapping[str, Any]) -> Job:
        """Save usage and audit the end of a stage."""
        with self.holding(lease) as (tx, job):
            return append_event(
                tx,
                job,
                "stage.finished",
                actor=lease.actor,
                detail={**_totals(progress), **detail},
                columns=progress_columns(progress),
            )

    def report_breach(self, lease: Lease, progress: Progress) -> Job:
        """Ask to cancel a job whose usage is past its budget, unless someone already has."""
        with self.holding(lease) as (tx, job):
            return _enforce_budget(tx, update_job(tx, job, **progress_columns(progress)))

    def end(
        self,
        lease: Lease,
        outcome: Outcome,
        progress: Progress,
        *,
        error: JobError | None = None,
        detail: Mapping[str, Any] | None = None,
    ) -> Job:
        """End an execution that published nothing. A breached budget cancels the job, unless it failed."""
        with self.holding(lease) as (tx, job):
            job = update_job(tx, job, **progress_columns(progress), **_error_columns(error))
            if outcome is not Outcome.PERMANENT_ERROR:
                job = _enforce_budget(tx, job)
            detail = {**_totals(progress), **({"error": error.code} if error else {}), **(detail or {})}
            return _end_execution(tx, job, outcome, lease.actor, detail)

    def publish(
        self,
        lease: Lease,
        progress: Progress,
        output: Output | None,
        results: Callable[[Transaction, Job], None],
    ) -> Job:
        """Commit *output*, whatever *results* writes, and `succeeded`, even if a person's cancel is pending.

        A breached budget, a policy's cancel, an erasure or a passed deadline still wins: the job then
        ends that way, and nothing is published.
        """
        with self.holding(lease) as (tx, job):
            job = _enforce_budget(tx, update_job(tx, job, **progress_columns(progress)))
            vetoed = job.cancel_actor == POLICY_ACTOR or job.erased_at or job.budget.breach(job.usage)
            if vetoed or job.overdue(tx.now):
                detail = {**_totals(progress), "stopped": "checkpoint", "checkpoint": "commit"}
                return _end_execution(tx, job, Outcome.STOPPED, lease.actor, detail)
            results(tx, job)
            return _end_execution(
                tx,
                lock_job(tx, job.id),
                Outcome.PUBLISHED,
                lease.actor,
                {**_totals(progress), **({"sha256": output.sha256} if output else {})},
                output=output and output.model_dump(),
                progress=1.0,
                error_code=None,
                error_message=None,
            )

    def rescue(self, job_id: str, execution_id: str, *, known_dead: bool = False) -> Job | None:
        """End an execution whose lease has run out, or whose process is *known_dead*."""
        with self._database.write() as tx:
            job = lock_job(tx, job_id)
            if job.execution_id != execution_id or job.lease_expires_at is None:
                return None
            if job.lease_expires_at > tx.now and not known_dead:
                return None
            if job.error is None:
                lost = JobError(
                    code=LeaseLost.code, message="The process that ran the job stopped responding."
                )
                job = update_job(tx, job, **_error_columns(lost))
            return _end_absent_execution(tx, job, Outcome.LEASE_LOST, SYSTEM_ACTOR)


def end_after_restore(tx: Transaction, job: Job, *, actor: str) -> Job:
    """End the execution that held a locked *job* when the backup was made. The attempt is refunded."""
    return _end_absent_execution(tx, job, Outcome.RESTORED, actor)


def time_out_if_overdue(tx: Transaction, job: Job) -> Job:
    """End a locked, queued *job* whose deadline or campaign window has passed."""
    if job.state is State.QUEUED and (reason := job.overdue(tx.now)):
        return move(tx, job, State.TIMED_OUT, actor=POLICY_ACTOR, reason=reason)
    return job


def _enforce_budget(tx: Transaction, job: Job) -> Job:
    if job.state is State.RUNNING and (breach := job.budget.breach(job.usage)):
        return intents.cancel(tx, job, actor=POLICY_ACTOR, reason=breach, detail={"stage": job.stage})
    return job


def _end_absent_execution(tx: Transaction, job: Job, outcome: Outcome, actor: str) -> Job:
    saved = Progress(
        usage=job.usage, stage=job.stage, content_class=job.content_class, policy_version=job.policy_version
    )
    return _end_execution(tx, _enforce_budget(tx, job), outcome, actor, _totals(saved))


def _end_execution(
    tx: Transaction, job: Job, outcome: Outcome, actor: str, detail: Mapping[str, Any], **columns: Any
) -> Job:
    ending = decide(job, outcome, tx.now)
    ended = sa.update(executions).where(executions.c.id == job.execution_id)
    tx.execute(ended.values(ended_at=tx.now, outcome=outcome))
    detail = {**detail, "outcome": outcome}
    if job.cancel_requested_at:
        detail["cancel_seconds"] = round((tx.now - job.cancel_requested_at).total_seconds(), 3)
    if ending.state is State.QUEUED:
        detail["delay_seconds"] = ending.delay_seconds
        columns["ready_at"] = tx.now + timedelta(seconds=ending.delay_seconds)
        columns["attempts"] = job.attempts - ending.refund
    actor = ending.actor or actor
    return move(tx, job, ending.state, actor=actor, reason=ending.reason, detail=detail, **columns)


def _audit_fence(tx: Transaction, job: Job, lease: Lease) -> None:
    outcome = tx.scalar(sa.select(executions.c.outcome).where(executions.c.id == lease.execution_id))
    # An execution that repeats its own last commit, having lost the answer, was not displaced.
    displaced = outcome == Outcome.LEASE_LOST
    if displaced and not count_events(tx, job.id, "execution.fenced", execution_id=lease.execution_id):
        append_event(tx, job, "execution.fenced", actor=lease.actor, execution_id=lease.execution_id)


def _totals(progress: Progress) -> dict[str, Any]:
    """The running totals that policy replay reads from every stage boundary and ending."""
    return {
        "stage": progress.stage,
        "source_bytes": progress.usage.source_bytes,
        "output_bytes": progress.usage.output_bytes,
        "seconds": progress.usage.seconds,
        "content_class": progress.content_class,
        "policy_version": progress.policy_version,
    }


def _error_columns(error: JobError | None) -> dict[str, Any]:
    if error is None:
        return {}
    return {"error_code": error.code, "error_message": storable(error.message[:MAX_ERROR_CHARACTERS])}
