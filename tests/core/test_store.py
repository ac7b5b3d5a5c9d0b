"""The job contract, on both databases."""

from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
import sqlalchemy as sa

from cutline.base.errors import Conflict, QuotaExceeded
from cutline.core.chores.rescue import rescue
from cutline.core.jobs.budget import Budget, Usage
from cutline.core.jobs.endings import Outcome
from cutline.core.jobs.record import Dispatch, JobError, Output, Progress
from cutline.core.jobs.states import State
from cutline.core.store import intents
from cutline.core.store.leases import LeaseLost
from cutline.core.store.tables.jobs import events, jobs
from cutline.core.store.trail import lock_job
from tests.support.factories import cancel, claim, create_job, new_job

IDLE = Progress(usage=Usage())
OUTPUT = Output(sha256="0" * 64, bytes=10, width=2, height=2, seconds=1)
FLAKY = JobError(code="fetch_failed", message="The server answered 503.")


def publish(backend, lease, progress=IDLE, results=lambda tx, job: None):
    return backend.leases.publish(lease, progress, OUTPUT, results)


def test_a_key_makes_one_job_however_many_ask_at_once(backend):
    """The same key gives the same job, another request conflicts, and another tenant has its own keys."""
    with ThreadPoolExecutor(6) as threads:
        made = list(threads.map(lambda _: create_job(backend, key="k", request_hash="a").id, range(6)))

    assert len(set(made)) == 1
    assert create_job(backend, key="k", request_hash="b", tenant="other").id != made[0]
    with pytest.raises(Conflict, match=made[0]):
        create_job(backend, key="k", request_hash="b")


def test_one_of_many_claims_wins(backend):
    """A duplicate offer starts nothing."""
    job = create_job(backend)
    with ThreadPoolExecutor(6) as threads:
        leases = list(threads.map(lambda _: claim(backend, job), range(6)))

    assert sum(lease is not None for lease in leases) == 1


def test_foreground_and_worker_jobs_stay_apart(backend):
    """A worker never takes a foreground job, nor anyone a held one."""
    held = create_job(backend, dispatch=Dispatch.HELD)

    assert claim(backend, create_job(backend), foreground=False) is None
    assert claim(backend, create_job(backend, dispatch=Dispatch.QUEUE)) is None
    assert claim(backend, held, foreground=False) is None
    with backend.database.write() as tx:
        intents.release(tx, lock_job(tx, held.id))
    assert claim(backend, held, foreground=False)


def test_a_job_cancelled_in_the_queue_never_starts(backend):
    """Even if its offer arrives later."""
    job = cancel(backend, create_job(backend))

    assert (job.state, job.reason) == (State.CANCELLED, "wrong_price")
    assert claim(backend, job) is None


def test_the_first_cause_is_kept_and_repeats_are_audited_a_few_times(backend, installation):
    """The note stays off the trail."""
    job = create_job(backend)
    lease = claim(backend, job)
    cancel(backend, job, note="the seller phoned")
    for _ in range(20):
        assert cancel(backend, job, actor="key:other", reason="other").state is State.CANCEL_REQUESTED
    ended = backend.leases.end(lease, Outcome.STOPPED, IDLE)

    trail = installation.events(job.id)
    assert (ended.state, ended.reason, trail[-1].actor) == (State.CANCELLED, "wrong_price", "key:support")
    assert [event.type for event in trail].count("cancel.noop") == intents.MAX_CANCEL_NOOP_EVENTS
    assert "phoned" not in str(trail)


@pytest.mark.parametrize(
    ("outcome", "state"),
    [
        (Outcome.RETRYABLE_ERROR, State.CANCELLED),
        (Outcome.SHUTDOWN, State.CANCELLED),
        (Outcome.LEASE_LOST, State.CANCELLED),
        (Outcome.PERMANENT_ERROR, State.FAILED),
    ],
)
def test_a_cancel_request_never_goes_back_to_the_queue(backend, outcome, state):
    """However the execution ends."""
    job = create_job(backend)
    lease = claim(backend, job)
    cancel(backend, job)

    assert backend.leases.end(lease, outcome, IDLE, error=FLAKY).state is state


def test_a_stale_execution_is_fenced(backend, installation, clock):
    """A rescued job refuses its former worker's renewal and result, and audits that once."""
    job = create_job(backend)
    stale = claim(backend, job)
    clock.advance(seconds=61)
    rescue(backend)
    current = claim(backend, job)

    assert backend.leases.renew({stale: lambda: IDLE, current: lambda: IDLE}) == {stale}
    for _ in range(2):
        with pytest.raises(LeaseLost):
            publish(backend, stale)
    fenced = [event for event in installation.events(job.id) if event.type == "execution.fenced"]
    assert [event.execution_id for event in fenced] == [stale.execution_id]
    assert installation.job(job.id).execution_id == current.execution_id


def test_a_renewed_lease_is_not_rescued_and_a_lost_one_keeps_its_usage(backend, installation, clock):
    """A long job runs once, and a killed execution still counts."""
    job = create_job(backend)
    lease = claim(backend, job)
    for _ in range(3):
        clock.advance(seconds=50)
        backend.leases.renew({lease: lambda: Progress(usage=Usage(source_bytes=7, seconds=9))})
        rescue(backend)
    assert installation.job(job.id).state is State.RUNNING

    clock.advance(seconds=61)
    rescue(backend)
    rescued = installation.job(job.id)
    assert (rescued.state, rescued.usage.source_bytes, rescued.usage.seconds) == (State.QUEUED, 7, 9)


def test_retries_back_off_and_end_at_the_attempt_budget(backend, installation, clock):
    """A shutdown's attempt is refunded, and the last error is kept."""
    job = create_job(backend, budget=Budget(max_attempts=2))
    assert backend.leases.end(claim(backend, job), Outcome.SHUTDOWN, IDLE).attempts == 0
    backend.leases.end(claim(backend, job), Outcome.RETRYABLE_ERROR, IDLE, error=FLAKY)
    assert claim(backend, job) is None
    clock.advance(seconds=1)

    ended = backend.leases.end(claim(backend, job), Outcome.RETRYABLE_ERROR, IDLE, error=FLAKY)

    assert (ended.state, ended.reason, ended.error) == (State.CANCELLED, "attempt_budget", FLAKY)
    last = installation.events(job.id)[-1]
    assert (last.from_state, last.actor) == (State.RUNNING, "policy")


def test_publishing_checks_the_budget_again(backend):
    """Also when a person's cancel, which alone would lose the race, came first."""
    for cancelled_first, reason in ((False, "output_byte_budget"), (True, "wrong_price")):
        job = create_job(backend, budget=Budget(max_output_bytes=5))
        lease = claim(backend, job)
        if cancelled_first:
            cancel(backend, job)
        written = []

        ended = publish(
            backend, lease, Progress(usage=Usage(output_bytes=6)), lambda *a, w=written: w.append(a)
        )

        assert (ended.state, ended.reason, ended.output, written) == (State.CANCELLED, reason, None, [])


def test_publishing_is_one_commit(backend, installation):
    """If any part fails, no part is stored."""
    job = create_job(backend)
    lease = claim(backend, job)

    with pytest.raises(ZeroDivisionError):
        publish(backend, lease, results=lambda tx, job: 1 / 0)

    assert (installation.job(job.id).state, len(installation.events(job.id))) == (State.RUNNING, 2)


def test_a_campaign_window_closes_on_waiting_and_running_jobs(backend, installation, clock):
    """Nothing is published after `expires_at`."""
    waiting, running = (create_job(backend, expires_at=clock.now + timedelta(seconds=5)) for _ in range(2))
    lease = claim(backend, running)
    clock.advance(seconds=5)
    rescue(backend)

    for job in (installation.job(waiting.id), publish(backend, lease)):
        assert (job.state, job.reason, job.output) == (State.TIMED_OUT, "expired", None)


def test_an_interrupted_foreground_job_is_given_up_after_a_week(backend, installation, clock):
    """Until then it can be resumed."""
    job = create_job(backend)
    clock.advance(days=6)
    rescue(backend)
    assert installation.job(job.id).state is State.QUEUED

    clock.advance(days=2)
    rescue(backend)
    assert installation.job(job.id).reason == "abandoned"


def test_a_tenant_has_a_limit_of_waiting_jobs(backend):
    """Other tenants are not affected."""

    def queue_one(tenant):
        with backend.database.write() as tx:
            return intents.create(tx, new_job(tenant=tenant), max_queued=1)

    queue_one("acme")
    with pytest.raises(QuotaExceeded):
        queue_one("acme")
    assert queue_one("globex").state is State.QUEUED


@pytest.mark.parametrize(
    "statement",
    [
        sa.update(events).values(actor="someone else"),
        sa.delete(events),
        sa.update(jobs).values(state="succeeded"),
        sa.update(jobs).values(state="running"),
    ],
    ids=["edit an event", "delete an event", "end without a time", "run without a lease"],
)
def test_the_database_refuses_impossible_rows(backend, statement):
    """Whoever sends the statement."""
    create_job(backend)

    with pytest.raises(sa.exc.IntegrityError), backend.database.write() as tx:
        tx.execute(statement)
