"""The parent's side of one child process."""

from __future__ import annotations

import os
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import dataclass
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

from cutline.base.checkpoint import Checkpoint, unchecked
from cutline.base.errors import Unavailable
from cutline.base.memory import PROCESS_LIMIT, OutOfMemory

TICK_SECONDS = 0.02

# Cutline spreads work over threads itself; idle BLAS threads only cost start-up time.
_CHILD_DEFAULTS = {"OPENBLAS_NUM_THREADS": "1"}
# These plan their memory from a picture's header, which may lie. Tagging's models need more than the limit.
_HELD_TO_LIMIT = (
    "cutline.media.imaging.tasks",
    "cutline.media.subject.tasks",
    "cutline.features.images.variants.tasks",
)


class MediaProcessDied(Unavailable):
    code = "media_process_died"


@dataclass(frozen=True, kw_only=True)
class Supervision:
    """How a task is watched.

    Once *tick*, or the task's checkpoint, raises, the child has *grace_seconds* (None: for ever) to stop at
    a checkpoint before it is killed. The exception is raised to the caller when the work has stopped.
    The wait for a free child takes place inside *while_waiting*.
    """

    tick: Callable[[], None] = lambda: None
    grace_seconds: float | None = 0.5
    on_kill: Callable[[], None] = lambda: None
    while_waiting: Callable[[], AbstractContextManager[object]] = nullcontext


class MediaProcess:
    def __init__(self, preload: Sequence[str]) -> None:
        ours, theirs = socket.socketpair()
        with theirs:
            self._process = subprocess.Popen(
                # -P: a file in the current folder must not shadow a library.
                [sys.executable, "-P", "-m", "cutline.media.processes.child", str(theirs.fileno()), *preload],
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
                env=_CHILD_DEFAULTS | os.environ,
                start_new_session=True,  # Ctrl-C is for the parent.
            )
        self._connection = Connection(ours.detach())
        self._busy = False
        self.tasks_run = 0

    @property
    def is_ready(self) -> bool:
        return not self._busy and self._process.poll() is None

    def run(
        self, watch: Supervision, function: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]
    ) -> Iterator[Any]:
        """Yield each item of a generator task, and last the task's return value."""
        checkpoint: Checkpoint = kwargs.get("checkpoint", unchecked)
        self._busy = True
        self.tasks_run += 1
        self._send((function, args, {key: None if key == "checkpoint" else kwargs[key] for key in kwargs}))
        stop = _Stopping(watch)
        while self._busy:
            kind, payload = self._receive()
            if kind == "checkpoint":
                name, progress, written = payload
                self._send(stop.allows(checkpoint, name, progress=progress, written=written))
            elif kind == "item":
                yield payload
            elif kind == "silence":
                if stop.error is None:  # A later tick would hide which checkpoint saw the stop.
                    stop.allows(watch.tick)
                self._hold_to_limit(function)
            else:
                self._busy = False
            if self._busy and stop.is_overdue:
                self.kill()
                watch.on_kill()
                break
        if stop.error:
            raise stop.error
        if kind == "died":
            status = self._process.returncode
            cause = " It was killed, which the system does when memory runs out." * (
                status == -signal.SIGKILL
            )
            raise MediaProcessDied(f"The media process died, with status {status}.{cause}")
        if kind == "error":
            raise payload
        yield payload

    def kill(self) -> None:
        """End the child and anything that it started, and wait until it is gone."""
        if self._process.returncode is None:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self._process.pid, signal.SIGKILL)
            self._process.wait()

    def close(self) -> None:
        self.kill()
        self._connection.close()
        if self._process.stdin:
            self._process.stdin.close()

    def _hold_to_limit(self, function: Callable[..., Any]) -> None:
        if getattr(function, "module", None) not in _HELD_TO_LIMIT:
            return
        with suppress(OSError):  # Only Linux has the file.
            pages = int(Path(f"/proc/{self._process.pid}/statm").read_text().split()[1])
            if pages * os.sysconf("SC_PAGE_SIZE") > PROCESS_LIMIT:
                self.kill()
                raise OutOfMemory(f"Work on a picture was stopped at {PROCESS_LIMIT // 10**6} MB of memory.")

    def _send(self, message: object) -> None:
        with suppress(ConnectionError):  # The next read reports the death.
            self._connection.send(message)

    def _receive(self) -> tuple[str, Any]:
        if not self._connection.poll(TICK_SECONDS):
            return "silence", None
        try:
            message: tuple[str, Any] = self._connection.recv()
        except (EOFError, OSError):
            self.kill()
            return "died", None
        return message


class _Stopping:
    """Holds the exception that asked for a stop, while the child winds down."""

    def __init__(self, watch: Supervision) -> None:
        self._grace_seconds = float("inf") if watch.grace_seconds is None else watch.grace_seconds
        self._kill_at = float("inf")
        self.error: BaseException | None = None

    def allows(self, check: Callable[..., None], *args: Any, **kwargs: Any) -> bool:
        try:
            check(*args, **kwargs)
        except BaseException as error:
            self.error = error
            self._kill_at = min(self._kill_at, time.monotonic() + self._grace_seconds)
        return self.error is None

    @property
    def is_overdue(self) -> bool:
        return time.monotonic() >= self._kill_at
