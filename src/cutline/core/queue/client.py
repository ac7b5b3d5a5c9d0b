"""Putting offers into the queue, and finding those that have left it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any

import sqlalchemy as sa
from dbos import DBOS, DBOSClient, DBOSPortableJSONSerializer, EnqueueOptions

from cutline.base.errors import Unavailable
from cutline.core.jobs.record import Job, Priority
from cutline.core.queue.doorbell import ring_on_commit

# Fixed, so that a deploy strands no offer.
APPLICATION_VERSION = "cutline-1"
WORKFLOW_NAME = "deliver"

# A worker holds an offer for as long as all its slots are busy, which no budget lets last this long.
DEAD_AFTER = timedelta(days=2)


def queue_name(kind: str, priority: Priority) -> str:
    """There are two queues for each kind of job, and in each one partition for each tenant.

    The engine's own priorities hold only within a partition, so single jobs and bulk work have a queue each.
    """
    return kind if priority is Priority.SINGLE else f"{kind}-bulk"


@dataclass(frozen=True)
class Offer:
    job_id: str
    number: int

    @property
    def workflow_id(self) -> str:
        return f"{self.job_id}:{self.number}"


class Queue:
    def __init__(self, url: sa.URL) -> None:
        self.url = url
        address = url.render_as_string(hide_password=False)
        _migrate(address)
        with _translated():
            self._client = DBOSClient(
                system_database_url=address,
                serializer=DBOSPortableJSONSerializer(),
                system_database_pool_size=2,
                retry_connection_errors=False,
            )

    def enqueue(self, connection: sa.Connection, job: Job, delay_seconds: float) -> None:
        options: EnqueueOptions = {
            "workflow_name": WORKFLOW_NAME,
            "workflow_id": Offer(job.id, job.offers).workflow_id,
            "queue_name": queue_name(job.kind, job.priority),
            "queue_partition_key": job.tenant,
            "priority": int(job.priority),
            "app_version": APPLICATION_VERSION,
        }
        if delay_seconds > 0:
            options["delay_seconds"] = delay_seconds
        self._client.enqueue_in_transaction(connection, options, job.kind, job.id, int(job.priority))
        ring_on_commit(connection, options["queue_name"])

    def taken(self, limit: int, *, for_seconds: float) -> list[Offer]:
        """The latest offers that some worker, alive or not, took at least this long ago and still has."""
        before = datetime.now(UTC) - timedelta(seconds=for_seconds)
        return self._list(status="PENDING", dequeued_before=before.isoformat(), limit=limit, sort_desc=True)

    def spent(self, limit: int) -> list[Offer]:
        """Offers that no worker will do anything more about."""
        ended = ["SUCCESS", "ERROR", "CANCELLED", "MAX_RECOVERY_ATTEMPTS_EXCEEDED"]
        return self._list(status=ended, limit=limit) + self.taken(
            limit, for_seconds=DEAD_AFTER.total_seconds()
        )

    def forget(self, offers: Sequence[Offer]) -> None:
        if offers:
            with _translated():
                self._client.delete_workflows([offer.workflow_id for offer in offers])

    def close(self) -> None:
        self._client.destroy()

    def _list(self, **where: Any) -> list[Offer]:
        with _translated():
            found = self._client.list_workflows(load_input=False, load_output=False, **where)
        ids = (workflow.workflow_id.rpartition(":") for workflow in found)
        return [Offer(job_id, int(number)) for job_id, _, number in ids]


def _migrate(address: str) -> None:
    try:
        with _translated():
            DBOS.migrate(address)
    except Unavailable:
        raise
    except Exception as error:
        # A driver's error says what was refused. Others may quote the address, with its password.
        refusal = error.orig if isinstance(error, sa.exc.DBAPIError) else type(error).__name__
        cause = str(refusal).partition("\n")[0]
        raise Unavailable(
            f"The queue's tables could not be set up: {cause}. On PostgreSQL, Cutline's user must be allowed "
            "to create the schema dbos, or own it.",
            code="queue_not_set_up",
        ) from error


@contextmanager
def _translated() -> Iterator[None]:
    try:
        yield
    except sa.exc.OperationalError as error:
        raise Unavailable("The queue's database is not available.", code="database_unavailable") from error
