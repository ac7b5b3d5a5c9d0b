"""Earlier purchases, for choosing deadlines and comparing policies. A tenant learns only from its own."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import datetime

import sqlalchemy as sa

from cutline.core.jobs.states import TERMINAL_STATES, State
from cutline.core.store.database import Transaction
from cutline.core.store.tables.base import unindexed
from cutline.core.store.tables.jobs import jobs
from cutline.features.generate.store.purchases import MAY_HAVE_BOUGHT
from cutline.features.generate.tables import remote_jobs
from cutline.providers.deadlines import Duration

_remote = remote_jobs.c
_JOINED = remote_jobs.join(jobs)


@dataclass(frozen=True, kw_only=True)
class ClipGroup:
    """Purchases that should take about as long as each other."""

    tenant: str
    provider: str
    model: str | None
    clip_class: str


def durations(tx: Transaction, group: ClipGroup, limit: int) -> list[Duration]:
    """The latest waits, and whether each ended in a clip. A failure says nothing of how long a clip takes."""
    query = (
        sa.select(_remote.waited_seconds, jobs.c.state)
        .select_from(_JOINED)
        .where(
            *(_remote[name] == value for name, value in vars(group).items()),
            _remote.remote_id.is_not(None),
            unindexed(jobs.c.state).in_([State.SUCCEEDED, State.TIMED_OUT, State.CANCELLED]),
        )
    )
    rows = tx.execute(query.order_by(_remote.submitted_at.desc()).limit(limit))
    return [Duration(seconds=seconds, finished=state == State.SUCCEEDED) for seconds, state in rows]


def groups_since(tx: Transaction, tenant: str, since: datetime, limit: int) -> list[ClipGroup]:
    columns = (_remote.tenant, _remote.provider, _remote.model, _remote.clip_class)
    query = sa.select(*columns).distinct().where(_remote.tenant == tenant, _remote.submitted_at >= since)
    return [ClipGroup(**row._mapping) for row in tx.execute(query.order_by(*columns).limit(limit))]


def arm_totals(tx: Transaction, tenant: str, since: datetime) -> list[dict[str, object]]:
    """Totals over the ended purchases of each provider, arm and policy."""
    arm = (_remote.provider, _remote.arm, _remote.policy)
    succeeded = jobs.c.state == State.SUCCEEDED
    query = sa.select(
        *arm,
        sa.func.count().label("jobs"),
        sa.func.count().filter(succeeded).label("succeeded"),
        sa.func.count().filter(jobs.c.state == State.TIMED_OUT).label("timed_out"),
        sa.func.count(_remote.checks_passed).label("clips_checked"),
        sa.func.count().filter(_remote.checks_passed).label("clips_passed"),
        sa.func.avg(_remote.deadline_seconds).label("mean_deadline_seconds"),
        sa.func.avg(_remote.waited_seconds).filter(succeeded).label("mean_seconds"),
        sa.func.avg(_remote.bytes).filter(succeeded).label("mean_bytes"),
    ).select_from(_JOINED)
    ended = (_remote.arm.is_not(None), MAY_HAVE_BOUGHT, jobs.c.state.in_(TERMINAL_STATES))
    query = query.where(_remote.tenant == tenant, _remote.submitted_at >= since, *ended)
    return [dict(row._mapping) for row in tx.execute(query.group_by(*arm).order_by(*arm))]
