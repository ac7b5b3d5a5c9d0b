"""What the stages of a generate job hand to each other, and the clock that they all keep to."""

from __future__ import annotations

import time
from contextlib import ExitStack
from dataclasses import dataclass, field
from datetime import timedelta
from pathlib import Path
from typing import Any

from cutline.core.execution.run import Run
from cutline.core.jobs.endings import Outcome
from cutline.core.jobs.record import Job
from cutline.core.store.database import Transaction
from cutline.core.store.trail import update_job
from cutline.features.generate.records import Remote, with_reading
from cutline.features.generate.store.remote import find_remote, get_remote, save_remote
from cutline.features.images.stages.work import PictureWork
from cutline.media.video.facts import ClipCheck, ClipFacts
from cutline.providers.protocol import Call, Provider, Status
from cutline.providers.request import ClipRequest
from cutline.providers.settings import ProviderSettings

# A stored deadline that is further than this from the monotonic one means that the wall clock jumped.
CLOCK_JUMP = timedelta(seconds=2)
REPEATS_SAVED = 3
SAVE_EVERY_SECONDS = 10.0


@dataclass(kw_only=True)
class ClipWork(PictureWork):
    request: ClipRequest
    table: ProviderSettings
    provider: Provider
    clip: Path
    held: ExitStack  # What is given back when the attempt ends.
    countdown: Countdown = field(init=False)
    remote: Remote = field(init=False)
    video_url: str = field(init=False)
    facts: ClipFacts = field(init=False)
    checks: tuple[ClipCheck, ...] = ()


class Countdown:
    """A purchase's one deadline, on the monotonic clock. It stops *run* when it passes.

    It stands still while a finished clip waits for us. The job then has no `deadline_at`.
    """

    def __init__(self, run: Run, tx: Transaction, job: Job, remote: Remote) -> None:
        self._run = run
        self._seconds = remote.deadline_seconds
        left = self._seconds - remote.waited_seconds
        if job.deadline_at is None:
            update_job(tx, job, deadline_at=tx.now + timedelta(seconds=left))
        else:  # A wall clock that was set back must not give back time that an earlier attempt used.
            left = min(left, (job.deadline_at - tx.now).total_seconds())
        now = time.monotonic()
        self._ends = now + left
        self._expires = now + (job.expires_at - tx.now).total_seconds() if job.expires_at else float("inf")
        self._stopped_at: float | None = None
        run.signal.times_out = min(run.signal.times_out, self._ends)
        self._saved_at = now
        self._polls = remote.polls
        self._readings = remote.readings

    @property
    def left(self) -> float:
        return max(0.0, self._seconds - self._waited())

    @property
    def waited(self) -> float:
        return round(self._waited(), 3)

    def stop(self, **changes: Any) -> None:
        """Stop the clock, unless the time is already up, and save."""
        if self._stopped_at is None and self._run.signal.outcome is not Outcome.TIMED_OUT:
            self._stopped_at, self._run.signal.times_out = time.monotonic(), self._expires
        self.save(**changes)

    def resume(self) -> None:
        self._ends, self._stopped_at = time.monotonic() + self.left, None
        self._run.signal.times_out = min(self._expires, self._ends)
        self.save()

    def call(self, checkpoint: str, *, at_most: float = float("inf")) -> Call:
        """The bounds of a request that the deadline, or any other reason to stop, cuts short."""
        return Call(seconds=min(self.left, at_most), tick=lambda: self._run.tick(checkpoint))

    def count_poll(self) -> int:
        self._polls += 1
        return self._polls

    def note_reading(self, saw: str) -> bool:
        """Returns whether to save now. Hundreds of jobs saving every poll would starve other writers."""
        self._readings = with_reading(self._readings, saw, self.waited)
        is_news = self._readings[-1]["times"] <= REPEATS_SAVED
        return is_news or time.monotonic() - self._saved_at >= SAVE_EVERY_SECONDS

    def save(self, **changes: Any) -> Remote:
        """Store *changes* and the time waited. If the wall clock jumped, the stored deadline follows it."""

        def change(tx: Transaction, job: Job) -> Remote:
            deadline_at = tx.now + timedelta(seconds=self._ends - time.monotonic())
            if self._stopped_at is not None:
                update_job(tx, job, deadline_at=None)
            elif job.deadline_at is None or abs(job.deadline_at - deadline_at) > CLOCK_JUMP:
                update_job(tx, job, deadline_at=deadline_at)
            remote = get_remote(tx, job.id)
            progress = {"waited_seconds": self.waited, "polls": self._polls, "readings": self._readings}
            return save_remote(tx, remote, **progress, **changes)

        self._saved_at = time.monotonic()
        return self._run.write(change)

    def _waited(self) -> float:
        return self._seconds - (self._ends - (self._stopped_at or time.monotonic()))


def read_remote(run: Run) -> Remote | None:
    def read() -> Remote | None:
        with run.backend.database.read() as tx:
            return find_remote(tx, run.job.id)

    return run.insist(read)


def reported(status: Status) -> dict[str, Any]:
    """The figures that the provider gave, as fields of the remote record."""
    figures = {
        "queue_seconds": status.queue_seconds,
        "generation_seconds": status.generation_seconds,
        "cost": status.cost and status.cost.amount,
        "cost_unit": status.cost and status.cost.unit,
    }
    return {name: value for name, value in figures.items() if value is not None}
