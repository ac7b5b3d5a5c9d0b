"""How much memory pictures may take: in one process, and in all of this user's processes together.

The shared allowance is a folder of files that each stand for some megabytes. Work locks as many as it
needs, and the system drops the locks if its process dies.
"""

from __future__ import annotations

import ctypes
import fcntl
import gc
import math
import mmap
import os
import re
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from cutline.base.checkpoint import Checkpoint, unchecked
from cutline.base.errors import CutlineError, TooLarge, Unavailable

PROCESS_LIMIT = 800_000_000
WORK_LIMIT = 640_000_000  # The rest is for Python and the libraries.
LARGE = 200_000_000  # Smaller work never waits for another process.
_SHARE_OF_MACHINE = 0.25
_UNIT = 80_000_000
_POLL_SECONDS = 0.02
_CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")
# Codecs report a shortage only in their messages, each with its own error class.
_SHORTAGE = re.compile(r"out of memory|insufficient memory|memory allocation|allocate memory", re.IGNORECASE)

# The checkpoints at which all of a process's work starts and stops waiting for that of other processes.
WAITING_FOR_MEMORY = "waiting_for_memory"
USING_MEMORY = "using_memory"

_by_thread: dict[int, int] = {}
_waiting: set[int] = set()  # The threads among those that wait for other processes.
_counting = threading.Lock()
_report: Checkpoint = unchecked


class OutOfMemory(Unavailable):
    """The machine, or a limit set on the process, left too little memory. The input is not at fault."""

    code = "out_of_memory"

    def __init__(self, message: str = "Cutline ran out of memory.") -> None:
        super().__init__(message)


@contextmanager
def reserved(size: int, *, name: str, pause: Callable[[], None]) -> Iterator[None]:
    """Wait until *size* bytes may be used on the picture *name*; *pause* may raise to stop waiting.

    Inside another reservation of the same thread, which must be no smaller, nothing more is taken.

    Raises:
        TooLarge: No process may take so much.
        OutOfMemory: The system refused memory, now or in the block.
    """
    if size > WORK_LIMIT:
        raise TooLarge(
            f"{name} would take about {size // 10**6:,} MB of memory to read, and the limit is "
            f"{WORK_LIMIT // 10**6} MB: save it smaller, or as a baseline JPEG or a PNG"
        )
    with ExitStack() as held:
        if threading.get_ident() not in _by_thread:
            _take_from_process(size, held, pause)
            if size > LARGE:
                with _reported(pause) as reporting:
                    _take_from_machine(size, held, reporting)
                return_freed_memory()
                held.callback(return_freed_memory)
            require(size, name=name)
        try:
            yield
        except Exception as error:
            if is_shortage(error):
                raise _out_of_memory(size, name) from None
            raise


def report_waits(checkpoint: Checkpoint) -> None:
    """Have this process pass those two at *checkpoint*, whichever of its threads waits."""
    global _report
    _report = checkpoint


def require(size: int, *, name: str) -> None:
    """Raise OutOfMemory unless the system would grant *size* bytes. Some decoders blame the file instead."""
    try:
        mmap.mmap(-1, size + 1, flags=mmap.MAP_PRIVATE).close()
    except OSError:
        raise _out_of_memory(size, name) from None


def is_shortage(error: Exception) -> bool:
    """Whether a library raised *error* because memory was refused."""
    return isinstance(error, MemoryError) or (
        not isinstance(error, CutlineError) and _SHORTAGE.search(str(error)) is not None
    )


def allowance() -> int:
    """What all large work may take together: a share of the machine's or the container's memory."""
    memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    for path in _CONTAINER_LIMITS:
        with suppress(OSError, ValueError):  # No such file, or "max".
            memory = min(memory, int(Path(path).read_text()))
    return max(int(memory * _SHARE_OF_MACHINE), WORK_LIMIT)


def _out_of_memory(size: int, name: str) -> OutOfMemory:
    return OutOfMemory(f"Cutline ran out of memory on {name}, which needs about {size // 10**6 + 1} MB.")


def _take_from_process(size: int, held: ExitStack, pause: Callable[[], None]) -> None:
    def give_back() -> None:
        with _counting:
            del _by_thread[threading.get_ident()]

    while True:
        with _counting:
            if sum(_by_thread.values()) + size <= WORK_LIMIT:
                _by_thread[threading.get_ident()] = size
                held.callback(give_back)
                return
        _wait(pause)


@contextmanager
def _reported(pause: Callable[[], None]) -> Iterator[Callable[[], None]]:
    thread, report = threading.get_ident(), _report

    def reporting() -> None:
        pause()
        with _counting:
            _waiting.add(thread)
            is_idle = _waiting >= _by_thread.keys()  # Or it may be waiting for its own work, which counts.
        report(WAITING_FOR_MEMORY if is_idle else USING_MEMORY)

    try:
        yield reporting
    finally:
        with _counting:
            has_waited = thread in _waiting
            _waiting.discard(thread)
    if has_waited:
        report(USING_MEMORY)


def _take_from_machine(size: int, held: ExitStack, pause: Callable[[], None]) -> None:
    folder = Path(tempfile.gettempdir(), f"cutline-memory-{os.getuid()}")
    folder.mkdir(mode=0o700, exist_ok=True)
    units, needed = range(allowance() // _UNIT), math.ceil(size / _UNIT)
    # One process takes locks at a time: two that each held half would wait for ever.
    with ExitStack() as turn:
        while not _lock(folder / "turn", turn):
            _wait(pause)
        while True:
            for unit in units:
                needed -= _lock(folder / str(unit), held)
                if not needed:
                    return
            _wait(pause)


def _lock(path: Path, held: ExitStack) -> bool:
    descriptor = os.open(path, os.O_RDONLY | os.O_CREAT | os.O_NOFOLLOW, 0o600)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        os.close(descriptor)
        return False
    held.callback(os.close, descriptor)
    return True


def _wait(pause: Callable[[], None]) -> None:
    pause()
    time.sleep(_POLL_SECONDS)


@contextmanager
def loading() -> Iterator[None]:
    """Libraries make many objects as they load, and next to no garbage: the collector need never see them."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


def return_freed_memory() -> None:
    """glibc keeps what each thread has freed, where it would add to the next picture's peak."""
    if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
        trim(0)
