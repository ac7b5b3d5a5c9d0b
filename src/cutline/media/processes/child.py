"""The child's side: run one task after another, asking the parent at each checkpoint.

The parent sends `(function, args, kwargs)`. The child answers with any number of `checkpoint` messages,
each of which waits for True or False, and of `item` messages, and then with `done`, `error` or `stopped`.
"""

from __future__ import annotations

import fcntl
import os
import signal
import sys
import threading
import traceback
from collections.abc import Callable, Generator
from contextlib import suppress
from importlib import import_module
from multiprocessing.connection import Connection
from typing import Any

from cutline.base.errors import presentable
from cutline.base.memory import OutOfMemory, is_shortage, loading, report_waits


class _Stop(BaseException):
    """The parent refused a checkpoint."""


class _Line:
    """One task's use of the connection, shared by the task's threads."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._lock = threading.Lock()
        self.stopped = False

    def send(self, kind: str, payload: object) -> None:
        with self._lock:
            self._connection.send((kind, payload))

    def checkpoint(self, name: str, *, progress: float | None = None, written: int | None = None) -> None:
        with self._lock:
            if not self.stopped:
                self._connection.send(("checkpoint", (name, progress, written)))
                self.stopped = not self._connection.recv()
            if self.stopped:
                raise _Stop

    def finish(self, kind: str, payload: object) -> None:
        with self._lock:
            # A thread that outlives its task must not talk into the next one.
            was_stopped, self.stopped = self.stopped, True
            self._connection.send(("stopped", None) if was_stopped else (kind, payload))


def _run(line: _Line, function: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
    report_waits(line.checkpoint)
    if "checkpoint" in kwargs:
        kwargs["checkpoint"] = line.checkpoint
    try:
        result = function(*args, **kwargs)
        if isinstance(result, Generator):
            for item in result:
                line.send("item", item)
            result = None
    except _Stop:
        line.finish("stopped", None)
    except Exception as error:
        failure = OutOfMemory() if is_shortage(error) else presentable(error)
        failure.add_note(traceback.format_exc())  # A traceback does not survive pickling.
        line.finish("error", failure)
    else:
        line.finish("done", result)


def _die_with_parent() -> None:
    """Standard input is a pipe that only the parent holds open."""
    # On Linux its closing sends SIGIO, which kills even a process that is stuck inside a codec.
    fcntl.fcntl(0, fcntl.F_SETOWN, os.getpid())
    fcntl.fcntl(0, fcntl.F_SETFL, fcntl.fcntl(0, fcntl.F_GETFL) | os.O_ASYNC)

    def exit_at_end_of_input() -> None:
        os.read(0, 1)
        os._exit(1)

    threading.Thread(target=exit_at_end_of_input, daemon=True).start()


def main(descriptor: str, *preload: str) -> None:
    _die_with_parent()
    # A service manager signals every process of the service; the parent decides what becomes of the work.
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    connection = Connection(int(descriptor))
    with loading():
        for module in preload:
            import_module(module)
    with suppress(EOFError, ConnectionError):
        while True:
            _run(_Line(connection), *connection.recv())


if __name__ == "__main__":
    main(*sys.argv[1:])
