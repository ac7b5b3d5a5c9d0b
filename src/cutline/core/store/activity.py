"""Whether anything is going on, in one query, so that an idle worker need not ask for each chore."""

from __future__ import annotations

from datetime import timedelta

import sqlalchemy as sa

from cutline.core.jobs.record import Dispatch
from cutline.core.jobs.states import LEASED_STATES, State
from cutline.core.store.database import Transaction
from cutline.core.store.tables.jobs import UNTALLIED, executions, jobs
from cutline.features.batches.records import BatchState
from cutline.features.batches.tables import batches
from cutline.features.erasure.tables import pending_erasures
from cutline.features.generate.tables import remote_jobs
from cutline.features.webhooks.tables import webhooks
from cutline.store.tables.base import UtcTime

_SOON = sa.bindparam("soon", type_=UtcTime)
_QUEUED = jobs.c.state == State.QUEUED
_SIGNS_OF_WORK = (
    sa.exists().where(jobs.c.state.in_(sorted(LEASED_STATES))),
    sa.exists().where(_QUEUED, jobs.c.dispatch.in_([Dispatch.QUEUE, Dispatch.PENDING])),
    sa.exists().where(_QUEUED, jobs.c.expires_at <= _SOON),
    sa.exists().where(_QUEUED, jobs.c.deadline_at <= _SOON),
    sa.exists().where(jobs.c.purged_at.is_(None), jobs.c.erased_at.is_not(None)),
    sa.select(pending_erasures.c.id).exists(),
    sa.select(jobs.c.id).where(UNTALLIED).exists(),
    sa.exists().where(executions.c.cleaned_at.is_(None)),
    sa.exists().where(batches.c.state.in_([BatchState.READING, BatchState.RUNNING])),
    sa.exists().where(remote_jobs.c.next_visit_at <= _SOON),
    sa.exists().where(webhooks.c.due_at <= _SOON),
)
_ANY_WORK = sa.select(sa.or_(*_SIGNS_OF_WORK))


def has_work(tx: Transaction, *, within: timedelta) -> bool:
    """Whether some chore may have something to do, now or *within* this time."""
    return bool(tx.scalar(_ANY_WORK, {"soon": tx.now + within}))
