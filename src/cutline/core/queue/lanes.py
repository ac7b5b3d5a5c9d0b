"""There are two queues for each kind of job, and in each one partition for each tenant.

The engine's own priorities hold only within a partition, so single jobs and bulk work have a queue each.
"""

from __future__ import annotations

from cutline.core.jobs.record import Priority


def queue_name(kind: str, priority: Priority) -> str:
    return kind if priority is Priority.SINGLE else f"{kind}-bulk"
