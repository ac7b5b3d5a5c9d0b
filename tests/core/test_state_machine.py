"""Random walks through every verb of the store."""

import random
from contextlib import suppress
from datetime import timedelta

from cutline.core.audit.service import verify_audit
from cutline.core.chores.rescue import rescue
from cutline.core.jobs.budget import Budget, Usage
from cutline.core.jobs.endings import Outcome
from cutline.core.jobs.record import JobError, Output, Progress
from cutline.core.jobs.states import State
from cutline.core.store.leases import LeaseLost
from tests.support.factories import cancel, claim, create_job

WALKS = 70
OUTPUT = Output(sha256="0" * 64, bytes=10, width=2, height=2, seconds=1)

# The contract, written out apart from the table that the code uses.
CONTRACT = {
    (None, "queued"),
    *(("queued", to) for to in ("running", "cancelled", "timed_out")),
    *(
        ("running", to)
        for to in ("succeeded", "failed", "cancel_requested", "timed_out", "cancelled", "queued")
    ),
    *(("cancel_requested", to) for to in ("cancelled", "succeeded", "failed")),
}


def take_a_step(rng, backend, clock, job, leases):
    progress = Progress(usage=Usage(output_bytes=rng.choice([0, 0, 0, 0, 101])))
    verb = rng.choice(["claim"] * 4 + ["cancel", "wait", "publish", "fail", "retry", "retry", "shutdown"])
    outcomes = {
        "fail": Outcome.PERMANENT_ERROR,
        "retry": Outcome.RETRYABLE_ERROR,
        "shutdown": Outcome.SHUTDOWN,
    }
    if verb == "claim":
        leases.extend(filter(None, [claim(backend, job)]))
    elif verb == "cancel":
        cancel(backend, job)
    elif verb == "wait":
        clock.advance(seconds=rng.choice([5, 30, 61]))
        rescue(backend)
    elif leases:
        lease = leases[-1] if rng.random() < 0.8 else rng.choice(leases)
        with suppress(LeaseLost):
            if verb == "publish":
                backend.leases.publish(lease, progress, OUTPUT, lambda tx, job: None)
            else:
                backend.leases.end(lease, outcomes[verb], progress, error=JobError(code="x", message="x"))


def test_every_walk_keeps_the_contract(backend, installation, clock):
    """Stale executions, cancels and the clock, in any order; together the walks make every legal move."""
    rng = random.Random(2)
    moves = set()
    for _ in range(WALKS):
        expires_at = clock.now + timedelta(seconds=rng.choice([4, 40])) if rng.random() < 0.5 else None
        budget = Budget(max_attempts=rng.choice([1, 2, 3]), max_output_bytes=100)
        job, leases, ended = create_job(backend, budget=budget, expires_at=expires_at), [], None
        for _ in range(10):
            take_a_step(rng, backend, clock, job, leases)
            job = installation.job(job.id)
            ended = ended or (job if job.state.is_terminal else None)
            if ended:
                assert (job.state, job.reason, job.usage) == (ended.state, ended.reason, ended.usage)
            assert job.attempts <= budget.max_attempts
            assert (job.output is not None) == (job.state is State.SUCCEEDED)
            assert not (job.output and budget.breach(job.usage))
        trail = installation.events(job.id)
        moves |= {(event.from_state, event.to_state) for event in trail if event.to_state}

    assert verify_audit(backend, installation.caller).faults == []
    assert moves == CONTRACT
