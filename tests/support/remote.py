"""Generate jobs against a loopback provider, with time and crashes in the test's hands."""

import time
from contextlib import contextmanager, suppress
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import pytest
import sqlalchemy as sa

from cutline.core.chores.rescue import rescue
from cutline.core.execution import stopping
from cutline.core.execution.executor import Executor
from cutline.core.jobs.record import Dispatch
from cutline.core.jobs.states import State
from cutline.core.service import explain, jobs
from cutline.core.service.submitting import JobOptions
from cutline.features.generate import GENERATE
from cutline.features.generate.chores import reconciler
from cutline.features.generate.service.generating import submit_generate
from cutline.features.generate.stages import buying, collecting, polling, work
from cutline.features.library.tables import library
from cutline.features.monitoring.service import alerts as service
from cutline.media.processes.pool import MediaPool
from cutline.providers.request import ClipRequest
from tests.support.providers import FAKES, KEY, KEY_VARIABLE

DEADLINE = 600
PROMPT = "a confidential red kite"


class Crash(BaseException):
    """Unwinds an execution without letting it record anything."""


class Rehearsal:
    """*steps* are functions, of which one runs after each poll. *at* has some to run once at a checkpoint."""

    def __init__(self, installation, server, monkeypatch, pool, **table):
        installation.settings["lease_seconds"] = 3600
        installation.settings["providers"] = {"studio": server.table(**{"poll_seconds": 0.01} | table)}
        self.server, self.caller, self.steps = server, installation.caller, []
        self.at = {}
        self._monkeypatch = monkeypatch
        self._passed = self._jumped = 0
        shifted = SimpleNamespace(monotonic=lambda: time.monotonic() + self._passed)
        monkeypatch.setattr(work, "time", shifted)
        monkeypatch.setattr(stopping, "time", shifted)
        monkeypatch.setattr(buying, "time", shifted)
        monkeypatch.setattr(collecting, "time", shifted)
        monkeypatch.setattr(buying, "FIRST_PAUSE_SECONDS", 0.001)
        monkeypatch.setattr(polling, "SLACK_SHARE", 0)  # Or an aged job waits real seconds between polls.
        monkeypatch.setattr(reconciler, "BRIEF_SECONDS", 60)  # A busy test machine is not a hanging provider.
        self.backend = installation.backend = installation.open_backend(clock=self._clock)
        self.executor = Executor(self.backend, actor="worker:test", slots=1, observer=self._observe)
        self.executor.media = {GENERATE: pool}

    def pass_time(self, seconds=DEADLINE):
        """Move both the monotonic clock and the database's."""
        self._passed += seconds

    def jump_wall_clock(self, seconds):
        self._jumped += seconds

    def crash(self):
        raise Crash

    def crash_at(self, module, function):
        """Crash in place of the next call to *function*."""
        real = getattr(module, function)

        def once(*_, **__):
            setattr(module, function, real)
            raise Crash

        self._monkeypatch.setattr(module, function, once)

    def create(self, *, image=None, budget=None, caller=None, key=None, expires_at=None, **fields):
        if "deadline_policy" not in fields:
            fields.setdefault("deadline_seconds", DEADLINE)
        request = ClipRequest(**{"provider": "studio", "prompt": PROMPT} | fields)
        options = JobOptions(budget=budget or {}, expires_at=expires_at)
        self.job_id = submit_generate(
            self.backend,
            caller or self.caller,
            request,
            image,
            options=options,
            key=key,
            dispatch=Dispatch.FOREGROUND,
        ).id
        return self.job_id

    def attempt(self, job_id=None):
        """Make one attempt, and rescue the job if that crashes."""
        claim = self.executor.claim(job_id or self.job_id, foreground=True)
        if claim:
            try:
                self.executor.execute(claim)
            except Crash:
                self.backend.leases.rescue(claim.run.job.id, claim.run.lease.execution_id, known_dead=True)
        return claim

    def finish(self):
        for _ in range(10):
            self.attempt()
            if self.job.state is not State.QUEUED:
                return self.job
            self.pass_time(20)
            rescue(self.backend)
        raise AssertionError("The job never ended")

    def run(self, **fields):
        self.create(**fields)
        return self.finish()

    def reconcile(self, after=400):
        """One round of the reconciler, *after* so many seconds by the database's clock."""
        self.jump_wall_clock(after)
        with suppress(Crash):
            reconciler.reconcile(self.backend, 60)
        reconciler.keep_late_results(self.backend, 60)
        return self.job

    def cancel(self):
        return jobs.cancel_job(self.backend, self.caller, self.job_id, jobs.Cancellation(reason="not_needed"))

    @property
    def job(self):
        return jobs.get_job(self.backend, self.caller, self.job_id)

    @property
    def events(self):
        return jobs.job_events(self.backend, self.caller, self.job_id)

    def event(self, event_type):
        (event,) = (event for event in self.events if event.type == event_type)
        return event

    @property
    def explanation(self):
        return explain.explain_job(self.backend, self.caller, self.job_id).text

    @property
    def alerts(self):
        return [alert.kind for alert in service.list_alerts(self.backend, self.caller).items]

    @property
    def library_entries(self):
        with self.backend.database.read() as tx:
            return tx.scalar(sa.select(sa.func.count()).select_from(library))

    def _clock(self, connection):
        return datetime.now(UTC) + timedelta(seconds=self._passed + self._jumped)

    def _observe(self, seen):
        if seen.checkpoint == "between_polls" and self.steps:
            self.steps.pop(0)()
        self.at.pop(seen.checkpoint, int)()


@pytest.fixture(scope="session")
def clip_checker():
    """One media process for all rehearsals."""
    pool = MediaPool(1)
    yield pool
    pool.close()


@pytest.fixture
def rehearse(monkeypatch, clip_checker):
    """`with rehearse(installation, "runway", **table) as rehearsal`. Remote jobs start as `processing`."""
    monkeypatch.setenv(KEY_VARIABLE, KEY)

    @contextmanager
    def rehearse(installation, provider="generic", *, start_as="processing", **table):
        with FAKES[provider]() as server:
            server.start_as = start_as
            server.deduplicates = table.get("idempotent_submit", False)
            rehearsal = Rehearsal(installation, server, monkeypatch, clip_checker, **table)
            try:
                yield rehearsal
            finally:
                rehearsal.executor.media = {}
                rehearsal.executor.close()

    return rehearse
