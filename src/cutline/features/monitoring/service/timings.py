"""The slowest of the sampled timings, which lead from a percentile to the jobs behind it."""

from __future__ import annotations

from datetime import timedelta

from pydantic import Field

from cutline.core.access.caller import Caller
from cutline.core.backend import Backend
from cutline.core.jobs.names import ShortText
from cutline.core.service.pages import MAX_PAGE_SIZE, Items
from cutline.features.monitoring.chores.tallying import catch_up
from cutline.features.monitoring.service.window import Window
from cutline.features.monitoring.store import timings
from cutline.features.monitoring.store.timings import Timing


class TimingFilter(Window):
    stage: ShortText | None = Field(default=None, description="A stage's name, `queued` or `cancelling`.")
    content_class: ShortText | None = None
    policy_version: ShortText | None = None
    limit: int = Field(default=20, ge=1, le=MAX_PAGE_SIZE)


def slowest_timings(backend: Backend, caller: Caller, wanted: TimingFilter) -> Items[Timing]:
    catch_up(backend)
    equal = wanted.model_dump(include={"stage", "content_class", "policy_version"})
    with backend.database.read() as tx:
        since = tx.now - timedelta(hours=wanted.hours)
        return Items(
            items=timings.slowest(tx, since, wanted.kind, wanted.limit, tenant=caller.scope, **equal)
        )
