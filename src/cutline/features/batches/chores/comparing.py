"""A worker's comparing of pictures. Each tenant has a thread, so that a slow host holds up no other."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from cutline.core.backend import Backend
from cutline.core.chores.schedule import Chore
from cutline.features.batches.chores.pictures import check_pictures
from cutline.features.batches.records import Batch, ItemState
from cutline.features.batches.store import batches

LOOK_SECONDS = 0.5
CLOSING_SECONDS = 2


@contextmanager
def compare_for_workers(backend: Backend, is_busy: Callable[[], bool]) -> Iterator[None]:
    closing = threading.Event()
    threads: dict[str, threading.Thread] = {}

    def start_comparing(backend: Backend) -> None:
        for tenant in {batch.tenant for batch in _waiting(backend)}:
            if tenant not in threads or not threads[tenant].is_alive():
                threads[tenant] = _start(backend, tenant, closing)

    def watch() -> None:
        while not closing.wait(LOOK_SECONDS):
            if is_busy():
                Chore(run=start_comparing, every_seconds=LOOK_SECONDS).attempt(backend)
        for thread in threads.values():
            thread.join()

    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    try:
        yield
    finally:
        closing.set()
        watcher.join(CLOSING_SECONDS)


def _start(backend: Backend, tenant: str, closing: threading.Event) -> threading.Thread:
    def compare_pictures(backend: Backend) -> None:
        """Its batches take turns, since they share a ceiling on bytes."""
        while not closing.is_set():
            own = [batch for batch in _waiting(backend) if batch.tenant == tenant]
            if not sum(check_pictures(backend, batch.id, closing.is_set) for batch in own):
                return

    chore = Chore(run=compare_pictures, every_seconds=LOOK_SECONDS)
    thread = threading.Thread(target=chore.attempt, args=[backend], daemon=True)
    thread.start()
    return thread


def _waiting(backend: Backend) -> list[Batch]:
    with backend.database.read() as tx:
        return [batch for batch in batches.running_for_workers(tx) if batch.counts.get(ItemState.CHECKING)]
