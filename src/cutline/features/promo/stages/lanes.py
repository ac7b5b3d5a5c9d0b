"""Encodes a video's missing segments: in one child, and in more while cores would otherwise be idle."""

from __future__ import annotations

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING

from cutline.base.checkpoint import Checkpoint
from cutline.core.execution.run import Run
from cutline.features.promo.stages.head_start import HeadStart
from cutline.media.processes.tasks import TaskModule
from cutline.media.rendering.segments.records import Encoded, Plan, Segment

if TYPE_CHECKING:
    from cutline.media.rendering import tasks as rendering
else:
    rendering = TaskModule("cutline.media.rendering.tasks")

LOOK_SECONDS = 0.1


class _Needless(BaseException):
    """Another lane has failed."""


class Lanes:
    """The job's own lane works from the first segment. A spare one takes a single segment from the end."""

    def __init__(
        self, run: Run, plan: Plan, reused: Sequence[Encoded], keep: Callable[[Encoded], None]
    ) -> None:
        self._run, self._plan, self._keep = run, plan, keep
        self._parts = list(reused)
        self._missing = [one for one in plan.segments if all(part.segment != one for part in reused)]
        self._progress = sum(part.segment.frames for part in reused) / plan.frames
        self._written = sum(part.bytes for part in reused)
        self._lock = threading.Lock()
        self._all_begun = threading.Event()
        self._failure: BaseException | None = None

    def complete(self, head_start: HeadStart) -> list[Encoded]:
        """A part for every segment. The sound track is written too."""
        if begun := head_start.adopt(self._missing, counting := self._adding_up()):
            self._missing.remove(begun)
        spare = min(self._run.most_lanes, len(self._missing)) - 1
        with ThreadPoolExecutor(self._run.most_lanes) as threads:
            if begun:
                threads.submit(self._guarded, lambda: self._take_over(head_start.result(), counting))
            for _ in range(spare):
                threads.submit(self._guarded, self._use_spare_cores)
            self._guarded(lambda: self._encode(self._missing, is_spare=False))
            self._all_begun.set()
        if self._failure:
            raise self._failure
        return self._parts

    def _guarded(self, lane: Callable[[], None]) -> None:
        try:
            lane()
        except BaseException as error:
            self._failure = self._failure or error
            self._all_begun.set()

    def _take_over(self, first: Encoded, counting: Checkpoint) -> None:
        counting("frame_batch", progress=first.segment.frames / self._plan.frames, written=first.bytes)
        self._receive(first)

    def _use_spare_cores(self) -> None:
        while not self._all_begun.is_set() and not all(
            self._plan.file(one).exists() for one in self._missing
        ):
            with self._run.spare_lane() as is_free:
                if is_free:
                    self._encode(self._missing[::-1], is_spare=True)
            self._all_begun.wait(0 if is_free else LOOK_SECONDS)

    def _encode(self, segments: Sequence[Segment], *, is_spare: bool) -> None:
        self._run.each_in_child(
            self._receive,
            rendering.encode,
            self._plan,
            segments,
            cores=self._run.own_cores,
            most=1 if is_spare else None,
            sound=not is_spare,
            checkpoint=self._adding_up(),
        )

    def _receive(self, encoded: Encoded) -> None:
        self._parts.append(encoded)
        if len(self._parts) < len(self._plan.segments):  # After the last, the video is all but published.
            self._keep(encoded)

    def _adding_up(self) -> Checkpoint:
        """A checkpoint for one task, which adds what that has done to what the others have."""
        own_progress, own_written = 0.0, 0

        def checkpoint(name: str, *, progress: float | None = None, written: int | None = None) -> None:
            nonlocal own_progress, own_written
            if self._failure:
                raise _Needless
            with self._lock:
                if progress is not None and written is not None:
                    self._progress += progress - own_progress
                    self._written += written - own_written
                    own_progress, own_written = progress, written
                self._run.checkpoint(name, progress=min(self._progress, 1), written=self._written)

        return checkpoint
