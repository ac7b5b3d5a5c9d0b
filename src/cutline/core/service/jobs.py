"""Looking at jobs, and cancelling or resuming them."""

from __future__ import annotations

from pydantic import BaseModel, ConfigDict, Field

from cutline.base.errors import Conflict, Forbidden
from cutline.core.access.caller import Caller, Role
from cutline.core.backend import Backend
from cutline.core.hooks import all_hooks
from cutline.core.jobs.events import Event
from cutline.core.jobs.names import Note, ReasonCode
from cutline.core.jobs.record import Dispatch
from cutline.core.jobs.states import State
from cutline.core.service.pages import DEFAULT_PAGE_SIZE, Page, page_of
from cutline.core.service.views import JobView, view_job, view_jobs_for
from cutline.core.store import intents, jobs
from cutline.core.store.jobs import JobFilter
from cutline.core.store.trail import lock_job, read_events


class Cancellation(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    reason: ReasonCode = Field(
        description="A code of your own, such as `wrong_price`. It goes into the trail."
    )
    note: Note | None = Field(None, description="Free text. It stays on the job, where it can be erased.")


def get_job(backend: Backend, caller: Caller, job_id: str) -> JobView:
    with backend.database.read() as tx:
        return view_jobs_for(tx, backend.settings, caller, [jobs.get_job(tx, job_id, tenant=caller.scope)])[0]


def list_jobs(
    backend: Backend,
    caller: Caller,
    wanted: JobFilter,
    *,
    cursor: str | None = None,
    limit: int = DEFAULT_PAGE_SIZE,
) -> Page[JobView]:
    """Newest first."""
    with backend.database.read() as tx:
        found = jobs.list_jobs(tx, caller.scope, wanted, before=cursor, limit=limit + 1)
        return page_of(view_jobs_for(tx, backend.settings, caller, found), limit, lambda job: job.id)


def job_events(backend: Backend, caller: Caller, job_id: str, *, after: int = 0) -> list[Event]:
    with backend.database.read() as tx:
        return read_events(tx, jobs.get_job(tx, job_id, tenant=caller.scope).id, after=after)


def cancel_job(backend: Backend, caller: Caller, job_id: str, cancellation: Cancellation) -> JobView:
    """Record the intent, and return at once with the job as it then is. A repeat changes nothing.

    An operator may cancel any job that it can see, and a submitter those that it made.
    """
    caller.require(Role.SUBMITTER)
    with backend.database.write() as tx:
        if first := jobs.get_job(tx, job_id, tenant=caller.scope).waits_for:
            lock_job(tx, first)  # In the order in which that job's ending locks the two.
        job = lock_job(tx, job_id)
        if job.created_by != caller.actor and not caller.has(Role.OPERATOR):
            raise Forbidden("Cancelling a job that another key made needs the operator role.")
        job = intents.cancel(tx, job, actor=caller.actor, reason=cancellation.reason, note=cancellation.note)
        return view_job(tx, job)


def resume_job(backend: Backend, caller: Caller, job_id: str, dispatch: Dispatch) -> JobView:
    """Let a job run that is held after a restore, or move one whose command was killed to the workers.

    For a job that waits for another, that one is let run. Any other job is returned as it is.
    """
    caller.require(Role.OPERATOR)
    if dispatch is Dispatch.QUEUE:
        backend.connect_queue()
    with backend.database.write() as tx:
        asked = jobs.get_job(tx, job_id, tenant=caller.scope)
        job = lock_job(tx, asked.waits_for or asked.id)
        refusal = next(filter(None, (hooks.controls(job) for hooks in all_hooks())), None)
        if job.held and refusal:
            raise Conflict(refusal)
        is_stranded = job.state is State.QUEUED and job.dispatch is Dispatch.FOREGROUND and not refusal
        if job.held or (is_stranded and dispatch is Dispatch.QUEUE and caller.may_read_paths):
            intents.resume(tx, job, dispatch, actor=caller.actor)
        return view_job(tx, jobs.get_job(tx, asked.id))
