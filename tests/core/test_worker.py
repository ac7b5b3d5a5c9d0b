"""Workers as real processes, on both databases."""

import json
import signal
import threading
from contextlib import suppress

import pytest
import sqlalchemy as sa

from cutline.core.chores.reoffering import offer_again
from cutline.core.jobs.record import Dispatch, Priority
from cutline.core.jobs.states import State
from cutline.core.queue import consumer as consumer_module
from cutline.core.queue.consumer import Consumer
from cutline.core.store import intents
from cutline.features.images.stages.hosts import DOWNLOADS_PER_HOST, JOBS_PER_HOST
from cutline.features.promo import PROMO
from tests.support.factories import cancel, create_job, new_job
from tests.support.installation import TINY, Installation, children_of, is_gone
from tests.support.postgres import Cluster
from tests.support.waiting import wait_for
from tests.support.web import Reply, WebServer

ENDLESS = {"preset": "vertical", "seconds": 600}


def wait_until_rendering(installation, job):
    wait_for(lambda: installation.job(job.id).stage == "render", "the render stage")


def test_a_worker_keeps_its_child_warm_and_logs_ids(installation, photos):
    """It runs queued jobs, never a foreground one or one that was cancelled while it was down."""
    foreground = create_job(installation.backend)
    with installation.client() as cutline:
        cancelled = cutline.cancel(cutline.submit(photos, queue=True, **TINY), reason="changed_my_mind")
        worker = installation.start("worker", "--slots", 1)
        first = cutline.wait(cutline.submit(photos, queue=True, **TINY))
        children = children_of(worker)
        second = cutline.wait(cutline.submit(photos, queue=True, title="Two", **TINY))

    assert (first.state, second.state) == (State.SUCCEEDED, State.SUCCEEDED)
    assert (len(children), children_of(worker)) == (1, children)
    assert [installation.job(job.id).attempts for job in (foreground, cancelled)] == [0, 0]
    worker.terminate()
    assert (worker.wait(), installation.scratch_folders(), is_gone(children[0])) == (0, [], True)
    logged = [json.loads(line) for line in worker.stderr_path.read_text().splitlines()]
    started = [line for line in logged if line["action"] == "execution.started"]
    assert [line["job_id"] for line in started] == [first.id, second.id]
    assert started[0]["execution_id"] == installation.events(first.id)[-1].execution_id


def test_tenants_take_turns_and_a_batch_is_not_starved(installation):
    """A job with no request fails at once, which is enough to see the order.

    Turns are random: the chance that the lone job comes after 40 of the other tenant's is 1 in 2**40.
    """
    backend = installation.backend
    backend.connect_queue()

    def queue(count, tenant, priority):
        return [
            create_job(backend, tenant=tenant, priority=priority, dispatch=Dispatch.QUEUE)
            for _ in range(count)
        ]

    bulk, many = queue(10, "shop", Priority.BULK), queue(42, "big", Priority.SINGLE)
    lone = queue(1, "small", Priority.SINGLE)
    installation.start("worker", "--slots", 1)

    bulk, many, lone = (
        sorted(installation.wait_until_ended(job.id).started_at for job in jobs)
        for jobs in (bulk, many, lone)
    )
    assert lone[0] < many[-1]
    assert bulk[0] < many[-1]


def test_each_worker_has_its_own_number_of_slots(installation, photos):
    """The last to start does not set it for all, and a full worker keeps no job from one that has room."""
    with installation.client() as cutline:
        jobs = [cutline.submit(photos, queue=True, **ENDLESS) for _ in range(3)]

        def runners():
            trails = [cutline.events(job) for job in jobs]
            return [int(trail[1].actor.rpartition(":")[2]) for trail in trails if len(trail) > 1]

        workers = [installation.start("worker", "--slots", 2, lease_seconds=3600)]
        wait_for(lambda: len(runners()) == 2, "the first worker to be full")
        workers.append(installation.start("worker", "--slots", 1, lease_seconds=3600))
        wait_for(lambda: len(runners()) == 3, "the second worker to be full")

        assert [runners().count(worker.pid) for worker in workers] == [2, 1]


def test_slow_hosts_hold_no_slot(installation, photos):
    """More jobs wait for a silent host than there are slots, or than that host may be asked for."""
    with WebServer() as silent, WebServer() as good, installation.client() as cutline:
        stalled = silent.serve("/1.jpg", Reply(stall=True))
        stuck = [cutline.submit(stalled, queue=True, **TINY) for _ in range(JOBS_PER_HOST + 3)]
        job = cutline.submit(good.serve("/1.jpg", (photos / "1.jpg").read_bytes()), queue=True, **TINY)
        installation.start("worker", "--slots", 1, fetch_seconds=3600)

        assert cutline.wait(job).state is State.SUCCEEDED
        assert len(silent.received("/1.jpg")) <= DOWNLOADS_PER_HOST
        assert not any(cutline.get(waiting).state.is_terminal for waiting in stuck)


def test_an_idle_worker_hears_of_a_new_job(installation):
    """With its polling turned off, only the doorbell can tell it."""
    backend = installation.backend
    received = []
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(consumer_module, "POLL_SECONDS", 3600)
        consumer = Consumer(backend.connect_queue(), [PROMO], lambda _, job_id, __: received.append(job_id))
    try:
        for _ in range(2):
            job = create_job(backend, dispatch=Dispatch.QUEUE)
            wait_for(lambda job=job: job.id in received, "the offer")
    finally:
        consumer.close()


def test_a_queue_that_cannot_be_set_up_says_why(postgres, tmp_path):
    """Here, something else has taken one of its tables' names."""
    with Installation(tmp_path, database_url=postgres.create_database()) as installation:
        with installation.backend.database.write() as tx:
            tx.execute(sa.text("CREATE SCHEMA dbos; CREATE TABLE dbos.workflow_status (mine int)"))

        done = installation.run("worker", expect=1)

    assert "The queue's tables could not be set up" in done.stderr
    assert "workflow_status" in done.stderr
    assert "Traceback" not in done.stderr


def test_sigterm_finishes_a_job_that_is_nearly_done(installation, photos):
    """And takes no new one."""
    hold = threading.Event()
    with WebServer() as web, installation.client() as cutline:
        url = web.serve("/1.jpg", Reply(body=(photos / "1.jpg").read_bytes(), hold=hold))
        jobs = [cutline.submit(url, queue=True, **TINY)]
        worker = installation.start("worker", "--slots", 1, shutdown_seconds=200, fetch_seconds=3600)
        web.wait_for("/1.jpg")
        worker.terminate()
        wait_for(lambda: "worker.stopping" in worker.stderr_path.read_text())
        jobs.append(cutline.submit(url, queue=True, **TINY))
        hold.set()

        assert worker.wait() == 0
        assert [cutline.get(job).state for job in jobs] == [State.SUCCEEDED, State.QUEUED]
        installation.start("worker", "--slots", 1)
        assert [cutline.wait(job).state for job in jobs] == [State.SUCCEEDED] * 2


def test_sigterm_hands_back_a_long_job(embedded, photos):
    """The attempt is refunded, but not what it used."""
    with embedded.client() as cutline:
        job = cutline.submit(photos, queue=True, **ENDLESS)
        worker = embedded.start("worker", "--slots", 1, shutdown_seconds=0)
        wait_until_rendering(embedded, job)
        worker.terminate()

        assert worker.wait() == 0
        job = cutline.get(job)
        assert (job.state, job.reason, job.attempts) == (State.QUEUED, "worker_shutdown", 0)
        assert job.usage.seconds > 0
        assert "handed back" in cutline.explain(job)


def test_a_frozen_worker_is_replaced_and_then_fenced(postgres, s3_url, photos, tmp_path):
    """The two share no disk. The one that wakes writes nothing, and leaves nothing."""
    hold = threading.Event()
    content = (photos / "1.jpg").read_bytes()
    shared = {"database_url": postgres.create_database(), "storage_url": s3_url, "fetch_seconds": 3600}
    with (
        Installation(tmp_path, **shared) as installation,
        WebServer() as web,
        installation.client() as cutline,
    ):
        job = cutline.submit(web.serve("/1.jpg", Reply(body=content, hold=hold), content), queue=True, **TINY)
        frozen = installation.start("worker", "--slots", 1, home=str(tmp_path / "a"), lease_seconds=5)
        web.wait_for("/1.jpg")
        frozen.send_signal(signal.SIGSTOP)
        hold.set()
        installation.start("worker", "--slots", 1, home=str(tmp_path / "b"))

        job = cutline.wait(job)
        frozen.send_signal(signal.SIGCONT)
        wait_for(lambda: cutline.events(job)[-1].type == "execution.fenced", "the fence")
        wait_for(lambda: not list(tmp_path.glob("a/scratch/*")), "the clean-up")

        assert (job.state, job.attempts, cutline.get(job)) == (State.SUCCEEDED, 2, job)
        assert len(installation.stored_keys()) == 2
        assert "its writes were refused" in cutline.explain(job)


def test_a_worker_that_cannot_renew_its_lease_stops_its_work(postgres, photos, tmp_path):
    """With the database down, nobody can tell it to. It takes the job up again afterwards."""
    with Cluster() as cluster, Installation(tmp_path, database_url=cluster.create_database()) as installation:
        with installation.client() as cutline:
            job = cutline.submit(photos, queue=True, budget={"max_attempts": 20}, **ENDLESS)
        installation.start("worker", "--slots", 1, lease_seconds=3)
        wait_until_rendering(installation, job)

        with cluster.stopped():
            wait_for(lambda: not installation.scratch_folders(), "the work to stop")

        wait_for(lambda: installation.job(job.id).attempts > 1, "a new attempt")
        cancel(installation.backend, job)
        assert installation.wait_until_ended(job.id).state is State.CANCELLED


def test_an_offer_that_was_never_claimed_comes_again(installation):
    """A job and its offer commit together, and spent offers are deleted."""
    backend = installation.backend
    pending = create_job(backend, dispatch=Dispatch.QUEUE)
    queue = backend.connect_queue()
    with suppress(ZeroDivisionError), backend.database.write() as tx:
        intents.create(tx, new_job(dispatch=Dispatch.QUEUE))
        raise ZeroDivisionError
    received = []

    consumer = Consumer(queue, [PROMO], lambda kind, job_id, priority: received.append(job_id))
    try:
        wait_for(lambda: offer_again(backend) or len(received) >= 2, "a second offer")
        cancel(backend, pending)
        wait_for(lambda: offer_again(backend) or not queue.spent(10), "the spent offers to go")
    finally:
        consumer.close()

    assert set(received) == {pending.id}
