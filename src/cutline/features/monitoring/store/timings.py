"""The timings of sampled jobs: one row for each wait, stage and cancel of each attempt."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from datetime import datetime

import sqlalchemy as sa
from pydantic import BaseModel, ConfigDict, Field

from cutline.core.store.database import Transaction
from cutline.features.monitoring.measuring.measures import GROUP_LABELS
from cutline.features.monitoring.measuring.observing import FinishedJob, Span
from cutline.features.monitoring.tables import timings


class Timing(BaseModel):
    model_config = ConfigDict(frozen=True)

    job_id: str
    tenant: str
    kind: str
    content_class: str
    policy_version: str
    attempt: int
    stage: str = Field(description="A stage's name, `queued` or `cancelling`.")
    started_at: datetime
    seconds: float = Field(description="On the clock, so with any wait for a provider.")


def add(tx: Transaction, sampled: Iterable[tuple[FinishedJob, Iterable[Span]]]) -> None:
    rows = [
        {"job_id": job.id, "position": position, "tenant": job.tenant}
        | dict(zip(GROUP_LABELS, job.group, strict=True))
        | span._asdict()
        for job, spans in sampled
        for position, span in enumerate(spans)
    ]
    if rows:
        tx.execute(sa.insert(timings), rows)


def slowest(
    tx: Transaction, since: datetime, kinds: Collection[str], limit: int, **equal: str | None
) -> list[Timing]:
    query = sa.select(timings).where(timings.c.started_at >= since, timings.c.kind.in_(kinds))
    query = query.where(*(timings.c[name] == value for name, value in equal.items() if value is not None))
    rows = tx.execute(query.order_by(timings.c.seconds.desc(), timings.c.job_id).limit(limit))
    return [Timing(**row._mapping) for row in rows]
