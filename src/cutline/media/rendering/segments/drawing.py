"""Draws and encodes segments, one after another."""

from __future__ import annotations

import math
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import TypeVar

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

R = TypeVar("R")


class _Abandoned(BaseException):
    """Ends a thread whose result nobody waits for."""


class _Attempt:
    """A segment on its way into its file. If that would be too large, its encoder has a `coarser` way."""

    def __init__(
        self, painter: Painter, segment: Segment, encoding: Encoding, path: Path, cores: int
    ) -> None:
        self._painter, self._segment, self._encoding, self._path = painter, segment, encoding, path
        self.file = ExitStack()
        self.encoder = self.file.enter_context(open_encoder(path, encoding, cores))
        self.finishing: Future[Encoded] | None = None

    @property
    def frames_left(self) -> int:
        return self._segment.frames - self.encoder.frames

    @property
    def lets_next_begin(self) -> bool:
        if self._encoding.most_bytes:  # Only its last packet settles whether it fits.
            return False
        # A clip's decoders pass from one painter to the next, so those cannot take turns.
        return self.frames_left <= (0 if self._encoding.has_footage else _OVERLAP_FRAMES)

    def draw(self) -> None:
        self._painter.draw(
            self.encoder.canvas, (self._segment.first + self.encoder.frames) / self._encoding.fps
        )
        self.encoder.add_frame()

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
        painter = None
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
                    self._open.append(attempt := _Attempt(painter, segment, encoding, path, self._cores))
                    files.push(attempt.file)
                    while attempt in self._open and not attempt.lets_next_begin:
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
        awaited = [one.finishing or one.encoder.awaited for one in self._open]
        if None in awaited:
            attempt = self._open[awaited.index(None)]
            attempt.draw()
            if attempt.encoder.coarser:
                attempt.file.close()
                self._open.remove(attempt)
            elif not attempt.frames_left:
                attempt.finishing = self.beside(partial(attempt.finish, attempt.file.pop_all()))
        else:
            wait(list(filter(None, awaited)), _POLL_SECONDS, FIRST_COMPLETED)
        if encoded := self._take_finished():
            return_freed_memory()  # Or each encoder's frames would add to the next one's.
            yield encoded
        if time.monotonic() >= self._next_pause:
            self.pause()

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
