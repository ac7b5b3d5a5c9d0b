"""Who may see a published video, with its poster, storyboard, captions, tags, search hits and request.

The features decide, through their hooks. Nothing here checks the tenant, or that the video is still stored.
"""

from __future__ import annotations

from collections.abc import Collection
from typing import Any

import sqlalchemy as sa

from cutline.base.errors import NotFound
from cutline.core.access.caller import Caller
from cutline.core.hooks import all_hooks
from cutline.core.jobs.record import Job
from cutline.core.settings import Settings
from cutline.core.store.database import Condition, Transaction
from cutline.core.store.tables.jobs import jobs

JobId = sa.ColumnElement[str]
Word = sa.ColumnElement[Any]

# The standings of a video that must not be used again.
TAKEN_BACK = ("rejected", "withdrawn")


def visible_to(caller: Caller | None, job_id: JobId) -> Condition:
    """A condition on any column of job ids. A *caller* of None is the public."""
    hidden = (sign for hooks in all_hooks() for sign in hooks.hides_video(caller, job_id))
    return sa.and_(sa.true(), *(~sign for sign in hidden))


def fit_for_public(job_id: JobId) -> Condition:
    return visible_to(None, job_id)


def standing(job_id: JobId) -> Word:
    """A word for what has been decided about the video, such as `pending` or `withdrawn`; else NULL."""
    words = (word for hooks in all_hooks() for word in hooks.video_standing(job_id))
    return sa.func.coalesce(*words, sa.null(), sa.null(), type_=sa.Text)  # SQLite wants two arguments.


def standings(tx: Transaction, job_ids: Collection[str]) -> dict[str, str]:
    """The same word for each of these jobs that has one."""
    rows = tx.execute(sa.select(jobs.c.id, standing(jobs.c.id)).where(jobs.c.id.in_(job_ids)))
    return {job_id: word for job_id, word in rows if word}


def may_see(tx: Transaction, caller: Caller, job_id: str) -> bool:
    return bool(tx.scalar(sa.select(visible_to(caller, sa.literal(job_id)))))


def require_visible(tx: Transaction, caller: Caller, job_id: str) -> None:
    """Raises `NotFound`, with a code such as `video_pending`, if *caller* may not see the job's video."""
    if not may_see(tx, caller, job_id):
        word = standings(tx, [job_id]).get(job_id, "hidden")
        message = f"The video of job {job_id} is {word}, so only its maker and operators can see it."
        raise NotFound(message, code=f"video_{word}")


def hidden_among(tx: Transaction, caller: Caller | None, job_ids: Collection[str]) -> set[str]:
    query = sa.select(jobs.c.id).where(jobs.c.id.in_(job_ids), ~visible_to(caller, jobs.c.id))
    return set(tx.scalars(query)) if job_ids else set()


def hides_work(tx: Transaction, settings: Settings, caller: Caller, tenant: str) -> bool:
    """Whether *caller* is kept from the words of others' work that has made no video."""
    return any(hooks.hides_work(tx, settings, caller, tenant) for hooks in all_hooks())


def withheld(tx: Transaction, settings: Settings, caller: Caller, found: Collection[Job]) -> set[str]:
    """The ids of the jobs whose requests *caller* may not read: a request has its video's words."""
    unpublished = [job for job in found if not job.output and job.created_by != caller.actor]
    tenants = {job.tenant for job in unpublished}
    closed = {tenant for tenant in tenants if hides_work(tx, settings, caller, tenant)}
    hidden = hidden_among(tx, caller, [job.id for job in found if job.output])
    for job in found:
        if quoted := [other for hooks in all_hooks() if (other := hooks.quoted_job(tx, job))]:
            hidden |= {job.id} if withheld(tx, settings, caller, quoted) else set()
    return hidden | {job.id for job in unpublished if job.tenant in closed}


def require_request(tx: Transaction, settings: Settings, caller: Caller, job: Job) -> None:
    if withheld(tx, settings, caller, [job]):
        message = f"Job {job.id} has no approved video, so only its maker and operators can see its request."
        raise NotFound(message, code="request_withheld")
