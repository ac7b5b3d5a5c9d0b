"""Draws and encodes segments, one after another."""

from __future__ import annotations

import math
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import cv2

from cutline.base.checkpoint import Checkpoint
from cutline.base.memory import return_freed_memory
from cutline.media.rendering.design import Design
from cutline.media.rendering.encoder import Encoding, open_encoder
from cutline.media.rendering.frame_plan import within_memory
from cutline.media.rendering.painter import Painter
from cutline.media.rendering.segments.cutting import Cut
from cutline.media.rendering.segments.keys import for_painting
from cutline.media.rendering.segments.records import Encoded, Segment

_POLL_SECONDS = 0.02
_PAUSE_SECONDS = 0.02
_ENCODERS = 2
_OVERLAP_FRAMES = 60
# Overlapping takes memory. One core is busy without it, and more than these are lent to other children.
_OVERLAP_CORES = (2, 3)

R = TypeVar("R")


class _Abandoned(BaseException):
    """Ends a thread whose result nobody waits for."""


class _Attempt:
    """A segment on its way into its file. If that would be too large, its encoder has a `coarser` way."""

    def __init__(self, painter: Painter, segment: Segment, cut: Cut, path: Path, cores: int) -> None:
        self._painter, self._segment, self._cut, self._path = painter, segment, cut, path
        self.file = ExitStack()
        self.encoder = self.file.enter_context(open_encoder(path, cut.encoding, cores))
        self.finishing: Future[Encoded] | None = None

    @property
    def frames_left(self) -> int:
        return self._segment.frames - self.encoder.frames

    def lets_next_begin(self, overlap: int) -> bool:
        """With *overlap* frames left, if its last scene has arrived: the next painter takes those sprites."""
        if self._cut.encoding.most_bytes:  # Only its last packet settles whether it fits.
            return False
        last = self._cut.board.scenes[-1]
        has_arrived = self._time_of(self.encoder.frames - 1) >= last.start + last.arrival.seconds
        return self.frames_left <= (overlap if has_arrived else 0)

    def draw(self) -> None:
        self._painter.draw(self.encoder.canvas, self._time_of(self.encoder.frames))
        self.encoder.add_frame()
        if not self.frames_left:
            del self._painter  # Its sprites need not wait for x264.

    def _time_of(self, frame: int) -> float:
        return (self._segment.first + frame) / self._cut.encoding.fps

    def finish(self, file: ExitStack, checkpoint: Checkpoint) -> Encoded:
        with file:
            for _ in self.encoder.finish():
                checkpoint("frame_batch")
        return Encoded(segment=self._segment, path=self._path, bytes=self.encoder.written)


class Lane:
    """x264 needs half a second of frames before it starts, so each segment begins before the last has ended.

    The checkpoint gets the frames that were drawn here, as a share of *frames*, and the bytes written here.
    """

    def __init__(self, frames: int, cores: int, checkpoint: Checkpoint) -> None:
        self._frames, self._cores, self._checkpoint = frames, cores, checkpoint
        self._drawn = self._written = 0
        self._next_pause = 0.0  # Each is a round trip to the job's process, while x264 waits for frames.
        self._open: list[_Attempt] = []
        self._threads = ThreadPoolExecutor(_ENCODERS + 1)
        self._abandoned = threading.Event()

    def pause(self) -> None:
        self._next_pause = time.monotonic() + _PAUSE_SECONDS
        self._checkpoint(
            "frame_batch",
            progress=(self._drawn + sum(one.encoder.frames for one in self._open)) / self._frames,
            written=self._written + sum(one.encoder.written for one in self._open),
        )

    def beside(self, work: Callable[[Checkpoint], R]) -> Future[R]:
        """Start *work* on a thread, which ends at its next checkpoint once the lane is closed."""

        def checkpoint(name: str, *, progress: float | None = None, written: int | None = None) -> None:
            if self._abandoned.is_set():
                raise _Abandoned

        return self._threads.submit(work, checkpoint)

    def result(self, future: Future[R]) -> R:
        while not wait([future], _POLL_SECONDS).done:
            self.pause()
        return future.result()

    def encode(self, design: Design, cuts: Iterable[tuple[Segment, Cut, Path]]) -> Iterator[Encoded]:
        """Write each segment to its file, and yield it as soon as that is complete."""
        # Two painters cannot take turns with a clip's decoder.
        has_clips = any(shot.clip for shot in design.shots)
        painter, overlap = None, _OVERLAP_FRAMES if self._cores in _OVERLAP_CORES and not has_clips else 0
        return_freed_memory()  # What gating the pictures left.
        with _one_drawing_thread(), ExitStack() as painters, ExitStack() as files:
            for segment, cut, path in cuts:
                encoding: Encoding | None = cut.encoding
                # It takes over the open decoders, so only the last painter has any to close.
                painter = Painter(cut.board, for_painting(design), after=painter)
                painters.pop_all()
                painters.callback(painter.close)
                while encoding:
                    while len(self._open) >= max(within_memory(_ENCODERS, math.prod(painter.size)), 1):
                        yield from self._step()
                    attempt = _Attempt(painter, segment, replace(cut, encoding=encoding), path, self._cores)
                    self._open.append(attempt)
                    files.push(attempt.file)
                    while attempt in self._open and not attempt.lets_next_begin(overlap):
                        yield from self._step()
                    encoding = attempt.encoder.coarser
                    del attempt  # Or its frames would outlive it.
            while self._open:
                yield from self._step()
        self.pause()

    def close(self) -> None:
        self._abandoned.set()
        self._threads.shutdown()

    def _step(self) -> Iterator[Encoded]:
        """Draw a frame of the earliest segment that can take one, or wait a moment."""
        awaited: list[Future[Any] | None] = [one.finishing or one.encoder.awaited for one in self._open]
        if None in awaited:
            attempt = self._open[awaited.index(None)]
            attempt.draw()
            if attempt.encoder.coarser:
                attempt.file.close()
                self._open.remove(attempt)
            elif not attempt.frames_left:
                attempt.finishing = self.beside(partial(attempt.finish, attempt.file.pop_all()))
            if time.monotonic() >= self._next_pause:
                self.pause()
        elif not wait(list(filter(None, awaited)), _POLL_SECONDS, FIRST_COMPLETED).done:
            self.pause()
        if encoded := self._take_finished():
            return_freed_memory()  # Or each encoder's frames would add to the next one's.
            yield encoded

    def _take_finished(self) -> Encoded | None:
        for attempt in self._open:
            if attempt.finishing and attempt.finishing.done():
                encoded = attempt.finishing.result()
                self._open.remove(attempt)
                if attempt.encoder.coarser:
                    return None
                self._drawn += encoded.segment.frames
                self._written += encoded.bytes
                return encoded
        return None


@contextmanager
def _one_drawing_thread() -> Iterator[None]:
    """The encoder keeps every core busy, so more threads for drawing would only wait and spin."""
    threads = cv2.getNumThreads()
    cv2.setNumThreads(1)
    try:
        yield
    finally:
        cv2.setNumThreads(threads)
