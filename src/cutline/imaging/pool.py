"""Spread pictures over a few threads, within a memory budget, and stop at once when told to."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass
from typing import Generic, TypeVar

from cutline.checkpoint import Checkpoint
from cutline.cores import available_cores

MAX_THREADS = 4
MEMORY_BUDGET = 400_000_000  # For the pictures in hand; one that needs more runs alone.
BULK_MEMORY_PER_CORE = 500_000_000
_POLL_SECONDS = 0.02
_DECODING_BYTES_PER_PIXEL = 12
_SEARCHING_BYTES_PER_PIXEL = 65

_Result = TypeVar("_Result")


@dataclass(frozen=True, kw_only=True)
class Work(Generic[_Result]):
    """A function that writes no file, so that it can be abandoned, and the *memory* it may need."""

    run: Callable[[Checkpoint], _Result]
    memory: int


class _Abandoned(BaseException):
    """Ends a thread whose result nobody waits for."""


def memory_to_decode(width: int, height: int) -> int:
    return _DECODING_BYTES_PER_PIXEL * width * height


def memory_to_search(width: int, height: int) -> int:
    return _SEARCHING_BYTES_PER_PIXEL * width * height


def spread(
    works: Sequence[Work[_Result]], *, checkpoint: Checkpoint, bulk: bool = False
) -> Iterator[tuple[int, _Result]]:
    """Yield each work's index and result as it finishes. In *bulk*, every core is used.

    A codec cannot be interrupted, so the calling thread keeps passing the latest checkpoint meanwhile.
    If that raises, the threads are left behind, and end at their own next checkpoint.
    """
    threads = available_cores() if bulk else min(available_cores(), MAX_THREADS)
    memory = threads * BULK_MEMORY_PER_CORE if bulk else MEMORY_BUDGET
    running: dict[Future[_Result], int] = {}
    started = finished = 0
    latest, abandoned = "", False

    def passing(name: str, *, progress: float | None = None, written: int | None = None) -> None:
        nonlocal latest
        if abandoned:
            raise _Abandoned
        checkpoint(name, progress=finished / len(works))
        latest = name

    def has_room() -> bool:
        needed = sum(works[index].memory for index in (*running.values(), started))
        return not running or (len(running) < threads and needed <= memory)

    executor = ThreadPoolExecutor(threads, thread_name_prefix="imaging")
    try:
        while finished < len(works):
            while started < len(works) and has_room():
                running[executor.submit(works[started].run, passing)] = started
                started += 1
            if done := wait(running, _POLL_SECONDS, FIRST_COMPLETED).done:
                finished += 1
                future = done.pop()
                yield running.pop(future), future.result()
            elif latest:
                passing(latest)
    finally:
        abandoned = True
        executor.shutdown(wait=False, cancel_futures=True)
