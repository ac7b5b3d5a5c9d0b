"""Where a job goes when its execution ends. The store applies these decisions."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum

from cutline.core.jobs.budget import ATTEMPT_BUDGET
from cutline.core.jobs.names import POLICY_ACTOR
from cutline.core.jobs.record import Job
from cutline.core.jobs.states import State

FIRST_RETRY_SECONDS = 1.0
LONGEST_RETRY_SECONDS = 60.0


class Outcome(StrEnum):
    """How an execution ended."""

    PUBLISHED = "published"
    STOPPED = "stopped"  # It obeyed a cancel request.
    TIMED_OUT = "timed_out"
    PERMANENT_ERROR = "permanent_error"
    RETRYABLE_ERROR = "retryable_error"
    LEASE_LOST = "lease_lost"
    SHUTDOWN = "worker_shutdown"
    LEFT_TO_OTHERS = "left_to_others"  # This process lacks a setting that the job needs.
    RESTORED = "restored"  # It was running when the backup was made.


@dataclass(frozen=True, kw_only=True)
class Ending:
    state: State
    reason: str | None
    actor: str | None = None  # None: whoever reports the outcome.
    refund: bool = False
    delay_seconds: float = 0.0


def decide(job: Job, outcome: Outcome, now: datetime) -> Ending:
    """The move for a leased *job* whose execution ended with *outcome*."""
    if outcome is Outcome.PUBLISHED:
        return Ending(state=State.SUCCEEDED, reason=None)
    if outcome is Outcome.PERMANENT_ERROR:
        return Ending(state=State.FAILED, reason=job.error.code if job.error else None)
    if job.state is State.CANCEL_REQUESTED:
        return Ending(state=State.CANCELLED, reason=job.reason, actor=job.cancel_actor)
    if job.timeout and (outcome is Outcome.TIMED_OUT or job.overdue(now)):
        return Ending(state=State.TIMED_OUT, reason=job.timeout[1], actor=POLICY_ACTOR)
    if outcome in (Outcome.SHUTDOWN, Outcome.RESTORED, Outcome.LEFT_TO_OTHERS):
        return Ending(state=State.QUEUED, reason=outcome, refund=True)
    if job.attempts >= job.budget.max_attempts:
        return Ending(state=State.CANCELLED, reason=ATTEMPT_BUDGET, actor=POLICY_ACTOR)
    if outcome is Outcome.LEASE_LOST:
        return Ending(state=State.QUEUED, reason=outcome)  # No delay: the lease has just been waited out.
    delay = min(FIRST_RETRY_SECONDS * 4 ** (job.attempts - 1), LONGEST_RETRY_SECONDS)
    return Ending(state=State.QUEUED, reason=outcome, delay_seconds=delay)
