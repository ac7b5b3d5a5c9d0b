"""Taking deliveries from the queue. A process has at most one consumer."""

from __future__ import annotations

import threading
from collections.abc import Callable, Collection

from dbos import DBOS, DBOSPortableJSONSerializer

from cutline.jobs.kinds import Kind
from cutline.jobs.names import new_id
from cutline.jobs.record import Priority
from cutline.queue.client import APPLICATION_VERSION, WORKFLOW_NAME, Queue

POLL_SECONDS = 0.05
# A delivery counts against the worker until just after its function has returned.
WAKE_DELAY_SECONDS = 0.01

Receiver = Callable[[Kind, str, Priority], None]


class Consumer:
    """Calls *receive* with one job id at a time for each kind; the next comes when that call returns.

    DBOS stores a queue's concurrency once for all workers. With that set to one, and a worker holding on to
    a delivery while it is full, each worker has its own number of slots and none hoards waiting jobs.
    Tenants take turns at random; within a tenant, single jobs go before bulk work.
    """

    def __init__(self, queue: Queue, kinds: Collection[Kind], receive: Receiver) -> None:
        DBOS(
            config={
                "name": "cutline",
                "system_database_url": queue.url,
                "application_version": APPLICATION_VERSION,
                "executor_id": new_id("worker"),  # With a shared id, a worker reruns another's deliveries.
                "serializer": DBOSPortableJSONSerializer(),
                "sys_db_pool_size": 5,
                "use_listen_notify": False,
                "log_level": "WARNING",
            }
        )

        @DBOS.workflow(name=WORKFLOW_NAME)
        def deliver(kind: str, job_id: str, priority: int) -> None:
            receive(Kind(kind), job_id, Priority(priority))
            threading.Timer(WAKE_DELAY_SECONDS, self._wake, [kind]).start()

        self._closed = threading.Event()
        DBOS.listen_queues([kind.value for kind in kinds])
        DBOS.launch()
        for kind in kinds:
            DBOS.register_queue(
                kind.value,
                worker_concurrency=1,
                partition_worker_concurrency=1,
                polling_interval_sec=POLL_SECONDS,
                on_conflict="always_update",
            )

    def close(self) -> None:
        """Stop taking deliveries, and wait briefly for those in hand to be finished."""
        self._closed.set()
        DBOS.destroy(destroy_registry=True, workflow_completion_timeout_sec=5)

    def _wake(self, queue_name: str) -> None:
        if not self._closed.is_set():
            DBOS.wake_queue(queue_name)
