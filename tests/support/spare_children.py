"""Media children go on from one test to the next, as in a worker they do from one job to the next.

Starting one costs more than most tests' work in it. Only the pools that Cutline makes inside pytest's process
take part. Commands, workers and the pools that tests make for themselves start their own children.
"""

import os
import sys
import threading
from contextlib import closing
from pathlib import Path

import psutil
import pytest

from cutline.media.processes.pool import MAX_TASKS_PER_PROCESS, MediaPool

MOST_SPARES = 10
MOST_BYTES = 300_000_000  # One that has loaded a model would be over the next task's memory limit.


class Spares:
    """A child goes only to a pool that would have started its like: same code, folder and environment."""

    def __init__(self, patch):
        self._lock = threading.Lock()
        self._idle = []
        make, start, discard = MediaPool.__init__, MediaPool._start, MediaPool._discard

        def note_maker(pool, *arguments, **options):
            make(pool, *arguments, **options)
            pool.maker = sys._getframe(1).f_globals["__name__"]

        def take_or_start(pool):
            origin = (pool.maker, tuple(pool._preload), Path.cwd(), _environment())
            child = self._take(origin) or start(pool)
            child.origin = origin
            pool._all.add(child)
            return child

        def keep_or_discard(pool, child):
            if pool.maker.startswith("cutline.") and _is_as_new(child):
                pool._all.discard(child)
                self._keep(child)
            else:
                discard(pool, child)

        patch.setattr(MediaPool, "__init__", note_maker)
        patch.setattr(MediaPool, "_start", take_or_start)
        patch.setattr(MediaPool, "_discard", keep_or_discard)

    def close(self):
        with self._lock:
            while self._idle:
                self._idle.pop().close()

    def _take(self, origin):
        with self._lock:
            for child in self._idle:
                if child.origin == origin and child.is_ready:
                    self._idle.remove(child)
                    return child
        return None

    def _keep(self, child):
        with self._lock:
            self._idle.append(child)
            if len(self._idle) > MOST_SPARES:
                self._idle.pop(0).close()


def _environment():
    return {name: value for name, value in os.environ.copy().items() if name != "PYTEST_CURRENT_TEST"}


def _is_as_new(child):
    if not child.is_ready or child.tasks_run >= MAX_TASKS_PER_PROCESS:
        return False
    process = psutil.Process(child._process.pid)
    return process.nice() == psutil.Process().nice() and process.memory_info().rss < MOST_BYTES


@pytest.fixture(scope="session", autouse=True)
def spare_children():
    """A test that needs its children to be new calls `close` first."""
    with pytest.MonkeyPatch.context() as patch, closing(Spares(patch)) as spares:
        yield spares
