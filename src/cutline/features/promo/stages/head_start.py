"""Encodes a video's first segment on idle cores, while its later pictures are still being gated."""

from __future__ import annotations

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING

from cutline.base.checkpoint import Checkpoint
from cutline.core.execution.run import Run
from cutline.media.processes.tasks import TaskModule
from cutline.media.rendering.segments.records import Encoded, Plan, Segment

if TYPE_CHECKING:
    from cutline.media.rendering import tasks as rendering
else:
    rendering = TaskModule("cutline.media.rendering.tasks")

Planner = Callable[[Path, Checkpoint], Plan]


class _Needless(BaseException):
    """The video does not have this segment, or the job is over."""


class HeadStart:
    """It works from a guess at the plan. Like a stored segment, its own is taken only if the real plan,
    which follows the manifest, has the same key. Until then, a failure here is not the job's.
    """

    def __init__(self, run: Run) -> None:
        self._run = run
        self._thread = ThreadPoolExecutor(1)
        self._work: Future[list[Encoded]] | None = None
        self._guessed = threading.Event()
        self._plan: Plan | None = None
        self._counting: Checkpoint | None = None
        self._is_needless = False

    def begin(self, guess: Planner) -> None:
        self._work = self._thread.submit(self._encode_first, guess)
        self._work.add_done_callback(lambda _: self._guessed.set())

    def adopt(self, wanted: Sequence[Segment], counting: Checkpoint) -> Segment | None:
        """The segment in hand, if it is *wanted*: *counting* is told of its progress from now on."""
        if self._work:
            self._guessed.wait()
            has_failed = self._work.done() and self._work.exception()
            if self._plan and not has_failed and self._plan.segments[0] in wanted:
                self._counting = counting
                return self._plan.segments[0]
        self._is_needless = True
        return None

    def result(self) -> Encoded:
        """Wait for the adopted segment."""
        assert self._work
        return self._work.result()[0]

    def close(self) -> None:
        self._is_needless = True
        self._thread.shutdown()

    def _encode_first(self, guess: Planner) -> list[Encoded]:
        run, parts = self._run, list[Encoded]()
        with run.spare_lane() as is_free:
            if is_free:
                self._plan = plan = guess(run.scratch / "head-start", self._checkpoint)
                self._guessed.set()
                run.each_in_child(
                    parts.append,
                    rendering.encode,
                    plan,
                    plan.segments[:1],
                    cores=run.own_cores,
                    checkpoint=self._checkpoint,
                )
        return parts

    def _checkpoint(self, name: str, *, progress: float | None = None, written: int | None = None) -> None:
        if self._is_needless:
            raise _Needless
        if self._counting:
            self._counting(name, progress=progress, written=written)
        else:
            self._run.tick(name)
