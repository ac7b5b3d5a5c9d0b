"""Taking offers from the queue. A process has at most one consumer."""

from __future__ import annotations

import contextvars
import threading
from collections.abc import Callable, Collection
from contextlib import suppress

from dbos import DBOS, DBOSPortableJSONSerializer
from dbos import error as dbos_errors

from cutline.core.jobs.names import new_id
from cutline.core.jobs.record import Priority
from cutline.core.queue import doorbell
from cutline.core.queue.client import APPLICATION_VERSION, WORKFLOW_NAME, Queue, queue_name

# Only a fallback: a new offer wakes the worker at once, through `doorbell`.
POLL_SECONDS = 10
# An offer counts against the worker until just after its function has returned, so the first wake may
# come too soon.
WAKE_DELAYS = (0.01, 0.04, 0.2)

Receiver = Callable[[str, str, Priority], None]


class Consumer:
    """Calls *receive* with one job id at a time for each queue; the next comes when that call returns.

    DBOS stores a queue's concurrency once for all workers. With that set to one, and a worker holding on to
    an offer while it is full, each worker has its own number of slots. Tenants take turns at random.
    """

    def __init__(self, queue: Queue, kinds: Collection[str], receive: Receiver) -> None:
        DBOS(
            config={
                "name": "cutline",
                "system_database_url": queue.url.render_as_string(hide_password=False),
                "application_version": APPLICATION_VERSION,
                "executor_id": new_id("worker"),  # With a shared id, a worker reruns another's offers.
                "serializer": DBOSPortableJSONSerializer(),
                "sys_db_pool_size": 5,
                "db_engine_kwargs": {"pool_pre_ping": False},  # DBOS repeats what a dead connection fails.
                "use_listen_notify": False,
                "log_level": "WARNING",
            }
        )
        self._names = [queue_name(kind, priority) for kind in kinds for priority in Priority]
        self._in_hand: set[str] = set()
        self._closed = threading.Event()

        @DBOS.workflow(name=WORKFLOW_NAME)
        def take_offer(kind: str, job_id: str, priority: int) -> None:
            name = queue_name(kind, Priority(priority))
            self._in_hand.add(name)
            try:
                # Outside the workflow's context, inside which DBOS refuses to enqueue.
                contextvars.Context().run(receive, kind, job_id, Priority(priority))
            finally:
                self._in_hand.discard(name)
                threading.Thread(target=self._ask_for_next, args=[name], daemon=True).start()

        DBOS.listen_queues(self._names)
        DBOS.launch()
        for name in self._names:
            DBOS.register_queue(
                name,
                worker_concurrency=1,
                partition_worker_concurrency=1,
                polling_interval_sec=POLL_SECONDS,
                on_conflict="always_update",
            )
        self._listener = threading.Thread(
            target=doorbell.listen, args=[queue.url, self.wake, self._closed], daemon=True
        )
        self._listener.start()

    def wake(self, name: str | None = None) -> None:
        """Look for offers now, in one queue or in all."""
        for queue in self._names:
            if name in (None, queue) and queue not in self._in_hand and not self._closed.is_set():
                with suppress(dbos_errors.DBOSException):  # It was closed just now.
                    DBOS.wake_queue(queue)

    def close(self) -> None:
        """Stop taking offers, and wait briefly for those in hand to be finished."""
        self._closed.set()
        self._listener.join(doorbell.RECONNECT_SECONDS)
        DBOS.destroy(destroy_registry=True, workflow_completion_timeout_sec=5)

    def _ask_for_next(self, name: str) -> None:
        for seconds in WAKE_DELAYS:
            self._closed.wait(seconds)
            self.wake(name)
