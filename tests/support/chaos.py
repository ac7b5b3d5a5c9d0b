"""Runs many jobs while workers and the database are abused, and then checks what is left."""

import hashlib
import random
import signal
import threading
import time
from collections import Counter
from contextlib import suppress
from dataclasses import replace

import psutil
import sqlalchemy as sa

from cutline import State, Unavailable
from cutline.maintenance import retention
from cutline.service.audit import verify_audit
from cutline.store.tables.jobs import executions, jobs, objects
from cutline.store.tables.library import library
from tests.support.factories import draw_photos
from tests.support.installation import TINY, children_of, is_gone
from tests.support.waiting import wait_for

LEASE_SECONDS = 3
WORKERS = 2
WAITING_JOBS = 6
TENANTS = ("acme", "globex")


class Chaos:
    """With a *cluster*, each worker has its own home, and the database is restarted too."""

    def __init__(self, installation, *, seed, cluster=None):
        self.installation = installation
        self.done = Counter()
        self._cluster = cluster
        self._random = random.Random(seed)
        self._victims = random.Random(
            seed
        )  # How many are live depends on timing, and must not shift the plan.
        self._accepted = []
        self._live = []
        self._children = set()
        self._thaws = []
        self._homes = [
            installation.folder / f"worker-{n}" if cluster else installation.home for n in range(WORKERS)
        ]
        self._photos = sorted(draw_photos(installation.folder / "photos", 12).iterdir())

    def run(self, count, *, jobs_per_fault):
        """Submit *count* jobs, with a fault after every *jobs_per_fault*, and each kind of fault in turn."""
        faults = [self._kill, self._freeze, *([self._restart_database] if self._cluster else [])]
        self.installation.backend.connect_queue()
        self._workers = [self._start_worker(number) for number in range(WORKERS)]
        with (
            self.installation.client(tenant=TENANTS[0]) as one,
            self.installation.client(tenant=TENANTS[1]) as two,
        ):
            for number in range(1, count + 1):
                wait_for(lambda: len(self._still_live()) < WAITING_JOBS, "room for another job", timeout=250)
                client = self._random.choice([one, two])
                self._submit(client, number)
                if self._random.random() < 0.3:
                    self._deliver_again()
                if self._random.random() < 0.25:
                    victim = self._victims.choice(self._live)
                    _insist((one if victim.tenant == TENANTS[0] else two).cancel, victim, reason="chaos")
                    self.done["cancels"] += 1
                if number % jobs_per_fault == 0:
                    faults[(number // jobs_per_fault - 1) % len(faults)]()
        wait_for(lambda: not self._still_live(), "every job to end", timeout=250)
        for thaw in self._thaws:
            thaw.join()
        wait_for(lambda: not self._leftovers(), "the clean-up")
        for worker in self._workers:
            wait_for(lambda worker=worker: "worker.started" in worker.stderr_path.read_text())
            self._children.update(children_of(worker))
            worker.terminate()
            assert worker.wait() == 0, worker.stderr_path.read_text()

    def check(self):
        """Assert the contract for every accepted job, and return how many ended in each way."""
        installation, backend = self.installation, self.installation.backend
        everyone = installation.caller.model_copy(update={"all_tenants": True})
        audit = verify_audit(backend, everyone)
        assert (audit.faults, audit.jobs) == ([], len(self._accepted))
        with backend.database.read() as tx:
            kept = tx.execute(sa.select(objects)).all()
            entries = Counter(tx.scalars(sa.select(library.c.job_id)))
        endings = Counter()
        for job in (installation.job(accepted.id) for accepted in self._accepted):
            trail = installation.events(job.id)
            assert [event.to_state for event in trail if event.to_state and event.to_state.is_terminal] == [
                job.state
            ]
            assert job.state is State.SUCCEEDED or job.reason == "chaos", job
            videos = [row.key for row in kept if row.job_id == job.id and row.purpose == "video"]
            assert len(videos) == entries[job.id] == (job.state is State.SUCCEEDED)
            for key in videos:
                assert hashlib.sha256(b"".join(backend.storage.read(key))).hexdigest() == job.output.sha256
            endings[job.state.value] += 1
            endings["lost leases"] += sum(event.detail.get("outcome") == "lease_lost" for event in trail)
            endings["fenced"] += sum(event.type == "execution.fenced" for event in trail)
        retention.prune(backend)
        stored = {key for tenant in TENANTS for key in backend.storage.keys(f"{tenant}/jobs")}
        assert stored == {row.key for row in kept}
        assert not [path for path in installation.home.glob("media/*/jobs/**/*") if "#" in path.name]
        assert all(map(is_gone, self._children))
        return endings

    def _submit(self, client, number):
        photos = self._random.sample(self._photos, 2)
        # The key makes it safe to repeat a request whose answer was lost.
        job = _insist(
            client.submit, photos, key=f"job-{number}", queue=True, budget={"max_attempts": 20}, **TINY
        )
        self._accepted.append(job)
        self._live.append(job)

    def _deliver_again(self):
        backend = self.installation.backend
        self.done["duplicate deliveries"] += 1
        job = _insist(self.installation.job, self._random.choice(self._accepted[-WAITING_JOBS:]).id)
        with suppress(Unavailable), backend.database.write() as tx:
            tx.enqueue(tx.connection, replace(job, delivery=1000 + self.done["duplicate deliveries"]), 0)

    def _kill(self):
        number = self._busy_worker()
        self._workers[number].kill()
        self._workers[number].wait()
        self._workers[number] = self._start_worker(number)
        self.done["kills"] += 1

    def _freeze(self):
        worker = self._workers[self._busy_worker()]
        worker.send_signal(signal.SIGSTOP)
        # On a timer: on SQLite, a worker frozen inside a transaction blocks this process too.
        self._thaws.append(threading.Timer(LEASE_SECONDS + 1.5, worker.send_signal, [signal.SIGCONT]))
        self._thaws[-1].start()
        self.done["freezes"] += 1

    def _restart_database(self):
        self._busy_worker()
        with self._cluster.stopped():
            time.sleep(self._random.uniform(0, 1))
        self.done["database restarts"] += 1

    def _busy_worker(self):
        """A worker that is in the middle of a job, or any if there is no job left to catch one with."""
        running = sa.select(executions.c.actor).where(executions.c.ended_at.is_(None))

        def find():
            pids = {int(actor.rpartition(":")[2]) for actor in self._scalars(running)}
            busy = [number for number, worker in enumerate(self._workers) if worker.pid in pids]
            return busy or (not self._still_live() and [0])

        number = wait_for(find, "a busy worker", timeout=250)[0]
        with suppress(psutil.NoSuchProcess):
            self._children.update(children_of(self._workers[number]))
        return number

    def _start_worker(self, number):
        home = str(self._homes[number])
        return self.installation.start("worker", "--slots", 1, home=home, lease_seconds=LEASE_SECONDS)

    def _still_live(self):
        live = set(self._scalars(sa.select(jobs.c.id).where(jobs.c.finished_at.is_(None))))
        self._live = [job for job in self._live if job.id in live]
        return self._live

    def _leftovers(self):
        uncleaned = self._scalars(sa.select(executions.c.id).where(executions.c.cleaned_at.is_(None)))
        return uncleaned + [folder for home in self._homes for folder in home.glob("scratch/*")]

    def _scalars(self, query):
        def read():
            with self.installation.backend.database.read() as tx:
                return list(tx.scalars(query))

        return _insist(read)


def _insist(action, *args, **kwargs):
    def attempt():
        with suppress(Unavailable):
            return [action(*args, **kwargs)]

    return wait_for(attempt, "the database")[0]
