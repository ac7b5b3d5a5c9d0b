"""Whether anything is going on, in one query, so that an idle worker need not ask for each chore."""

from __future__ import annotations

from datetime import timedelta
from functools import cache

import sqlalchemy as sa

from cutline.core.hooks import all_hooks
from cutline.core.jobs.record import Dispatch
from cutline.core.jobs.states import LEASED_STATES, State
from cutline.core.store.database import Transaction
from cutline.core.store.tables.jobs import executions, jobs
from cutline.store.tables.base import UtcTime

_SOON = sa.bindparam("soon", type_=UtcTime)
_QUEUED = jobs.c.state == State.QUEUED
_SIGNS_OF_WORK = (
    sa.exists().where(jobs.c.state.in_(sorted(LEASED_STATES))),
    sa.exists().where(_QUEUED, jobs.c.dispatch.in_([Dispatch.QUEUE, Dispatch.PENDING])),
    sa.exists().where(_QUEUED, jobs.c.expires_at <= _SOON),
    sa.exists().where(_QUEUED, jobs.c.deadline_at <= _SOON),
    sa.exists().where(executions.c.cleaned_at.is_(None)),
)


def has_work(tx: Transaction, *, within: timedelta) -> bool:
    """Whether some chore may have something to do, now or *within* this time."""
    return bool(tx.scalar(_any_work(), {"soon": tx.now + within}))


@cache
def _any_work() -> sa.Select[bool]:
    of_features = [sign for hooks in all_hooks() for sign in hooks.signs_of_work(_SOON)]
    return sa.select(sa.or_(*_SIGNS_OF_WORK, *of_features))
