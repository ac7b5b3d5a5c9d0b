"""The database, storage and settings of one installation, opened once for each process."""

from __future__ import annotations

import copy
import threading
from functools import cached_property
from typing import TYPE_CHECKING, Self

from cutline.blobs.storage import Storage
from cutline.errors import InvalidInput
from cutline.settings import Settings
from cutline.store.database import Clock, Database, database_clock
from cutline.store.leases import Leases
from cutline.store.migrate import migrate

if TYPE_CHECKING:
    from cutline.queue.client import Queue

DATABASE_FILE = "cutline.db"


class Backend:
    def __init__(self, settings: Settings, *, clock: Clock = database_clock) -> None:
        self.settings = settings
        self.scratch_root = settings.home / "scratch"
        self.media_folder = settings.home / "media"
        try:
            settings.home.mkdir(mode=0o700, parents=True, exist_ok=True)
        except OSError as error:
            raise InvalidInput(f"Cannot use {settings.home} as Cutline's home: {error.strerror}.") from None
        given = settings.database_url
        url = given.get_secret_value() if given else None
        self.database = Database(
            url or settings.home / DATABASE_FILE, lease_seconds=settings.lease_seconds, clock=clock
        )
        self.leases = Leases(self.database)
        self._is_patient = True
        self._queue: Queue | None = None
        self._queue_lock = threading.Lock()
        try:
            migrate(self.database)
        except BaseException:
            self.database.close()
            raise

    @cached_property
    def storage(self) -> Storage:
        return Storage(self.settings.storage_url or self.media_folder.as_uri(), patient=self._is_patient)

    def impatient(self) -> Self:
        """The same backend, but giving up on silent storage at once: for work that can wait for next time."""
        twin = copy.copy(self)
        twin._is_patient = False
        vars(twin).pop("storage", None)
        return twin

    def connect_queue(self) -> Queue:
        """From here on, jobs for workers are enqueued in their own transaction. Call it outside any.

        A process that never calls this spares itself loading the queue: it leaves such jobs `pending`,
        and a worker enqueues them within a second.
        """
        from cutline.queue.client import Queue

        with self._queue_lock:
            if self._queue is None:
                self._queue = Queue(self.database.url)
                self.database.enqueue = self._queue.enqueue
            return self._queue

    def close(self) -> None:
        if self._queue:
            self._queue.close()
        self.database.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
