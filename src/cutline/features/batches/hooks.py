"""Its part in the core's work."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

from pydantic import BaseModel, Field

from cutline.core.chores.retention import Expiry
from cutline.core.chores.schedule import Chore
from cutline.core.hooks import Hooks
from cutline.core.jobs.events import Event
from cutline.core.jobs.names import POLICY_ACTOR, tenant_flag
from cutline.core.jobs.record import Job
from cutline.core.registry import later
from cutline.core.store.database import Transaction
from cutline.features.batches.chores.settling import expire_batches, settle_batches
from cutline.features.batches.listings import Outdated
from cutline.features.batches.records import REPLACED
from cutline.features.batches.store import batches, claims
from cutline.features.batches.store.items import erase_text_of_job
from cutline.features.batches.store.listings import fates

if TYPE_CHECKING:
    from cutline.core.service.views import JobView
    from cutline.features.batches.chores import comparing, starting
    from cutline.features.batches.service import daily, erasure, retrying
else:
    comparing, starting, retrying, erasure, daily = later(
        __package__,
        "chores.comparing",
        "chores.starting",
        "service.retrying",
        "service.erasure",
        "service.daily",
    )


class _JobFields(BaseModel):
    superseded_by: str | None = Field(None, description="The job that made this listing a newer video.")
    outdated: Outdated | None = Field(None, description="Why its video is no longer current.")


def _view_jobs(tx: Transaction, jobs: Sequence[Job]) -> dict[str, dict[str, Any]]:
    known = fates(tx, [job.id for job in jobs if job.output])
    return {job_id: vars(fate) for job_id, fate in known.items()}


def _explain(tx: Transaction, job: Job, events: Sequence[Event]) -> Iterator[str]:
    if job.batch_id and job.held:
        resume = f"cutline batch resume {job.batch_id}{tenant_flag(job.tenant)}"
        yield f"Its batch is paused: `{resume}` lets it go on."
    asked = next((event for event in events if (event.actor, event.reason) == (POLICY_ACTOR, REPLACED)), None)
    if asked:
        yield f"Batch {asked.detail.get('batch_id')} changed or withdrew its listing, so policy cancelled it."
    if job.output and (outdated := fates(tx, [job.id])[job.id].outdated):
        yield f"Its video is {_outdated(outdated, job.batch_id)}"


def _outdated(why: Outdated, batch_id: str | None) -> str:
    if batch_id:
        return f"outdated ({why}): its listing no longer says this."
    if why is Outdated.PRICE_LAPSED:
        return f"outdated ({why}): its sale, or that of a video in it, is over."
    return f"outdated ({why}): it was made from a video whose listing no longer says this."


def _controls(job: Job) -> str | None:
    return job.batch_id and f"Job {job.id} is held by its batch. Resume batch {job.batch_id} instead."


def _cautions(job: JobView) -> Iterator[str]:
    if job.outdated:
        yield f"this video is {_outdated(job.outdated, job.batch_id)}"


HOOKS = Hooks(
    create_retry=retrying.retry_in_batch,
    may_start=daily.require_day_left,
    controls=_controls,
    job_fields=_JobFields,
    view_jobs=_view_jobs,
    explain=_explain,
    cautions=_cautions,
    chores=[
        Chore(run=starting.start_for_workers, every_seconds=0.5),
        Chore(run=settle_batches, every_seconds=1, before_commands=settle_batches),
    ],
    beside_worker=comparing.compare_for_workers,
    signs_of_work=batches.signs_of_work,
    unfinished_since=batches.unfinished_since,
    work_naming=batches.unfinished_naming,
    expiries=[Expiry("batches", "audit_days", lambda backend, old: expire_batches(backend, old.before))],
    keeps_job=claims.keeps_job,
    job_erased=lambda tx, job: erase_text_of_job(tx, job.id) if job.batch_id else None,
    before_erasing_tenant=erasure.erase_text_of_batches,
)
