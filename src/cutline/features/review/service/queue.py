"""What a reviewer reads: the videos that wait, their concerns and decisions, the rules and the holds."""

from __future__ import annotations

from datetime import datetime
from typing import Literal

from pydantic import Field

from cutline.base.errors import NotFound
from cutline.base.validation import Strict, View
from cutline.core.access.caller import Caller, Role
from cutline.core.backend import Backend
from cutline.core.jobs.names import RecordId
from cutline.core.jobs.record import Job
from cutline.core.service.pages import DEFAULT_PAGE_SIZE, Page, page_of
from cutline.core.store.database import Transaction
from cutline.core.store.jobs import get_job
from cutline.core.store.visibility import require_visible
from cutline.features.batches.store.batches import get_batch
from cutline.features.library.store.entries import get_entry
from cutline.features.review.records import Concern, Decision, LegalHold, ReviewState, Rules, StoredRules
from cutline.features.review.service.concerns import concerns_about
from cutline.features.review.store import holds, reviews
from cutline.features.review.store.lists import stored_videos
from cutline.features.review.store.rules import read_rules, save_rules

# Where few have concerns, a page ends after so many videos, even if it is empty.
MAX_VIDEOS_EXAMINED = 1000


class VideoReview(View):
    job_id: str
    tenant: str
    name: str | None
    reference: str | None
    batch_id: str | None
    state: ReviewState | None = Field(description="Null where it needs no approval, and is not withdrawn.")
    sha256: str = Field(description="An approval names it.")
    seconds: float
    published_at: datetime
    makers: list[str] = Field(description="None of them can approve it.")
    may_approve: bool = Field(description="It is pending, and the caller is an operator who did not make it.")
    concerns: list[Concern] = Field(description="By today's rules and analyses.")
    decisions: list[Decision]


class ReviewFilter(Strict):
    state: ReviewState | Literal["unreviewed"] = Field(
        ReviewState.PENDING, description="`unreviewed` videos need no approval, and are not withdrawn."
    )
    batch_id: RecordId | None = None
    with_concerns: bool = Field(False, description="Only videos that have some.")


class TenantRules(StoredRules):
    needs_approval: bool = Field(description="Whether `[review]` lists the tenant.")


def list_reviews(
    backend: Backend,
    caller: Caller,
    wanted: ReviewFilter,
    *,
    cursor: str | None = None,
    limit: int = DEFAULT_PAGE_SIZE,
) -> Page[VideoReview]:
    """Stored videos, oldest first."""
    caller.require(Role.OPERATOR)
    most = max(limit, MAX_VIDEOS_EXAMINED) if wanted.with_concerns else limit
    states = None if wanted.state == "unreviewed" else [wanted.state]
    items: list[VideoReview] = []
    with backend.database.read() as tx:
        if wanted.batch_id:  # An empty list for a mistyped id would read as "nothing to worry about".
            get_batch(tx, wanted.batch_id, tenant=caller.scope)
        found = stored_videos(
            tx,
            caller.scope,
            states=states,
            unreviewed=states is None,
            batch_id=wanted.batch_id,
            after=cursor,
            limit=most + 1,
        )
        for examined, video in enumerate(found):
            if examined == most or len(items) == limit:
                return Page(items=items, next_cursor=found[examined - 1].job_id)
            review = _review_of(backend, tx, caller, get_job(tx, video.job_id))
            if review.concerns or not wanted.with_concerns:
                items.append(review)
    return Page(items=items, next_cursor=None)


def get_review(backend: Backend, caller: Caller, job_id: str) -> VideoReview:
    with backend.database.read() as tx:
        job = get_job(tx, job_id, tenant=caller.scope)
        if job.output is None:
            raise NotFound(f"Job {job.id} has no video: it is {job.state}.", code="not_published")
        require_visible(tx, caller, job.id)
        return _review_of(backend, tx, caller, job)


def _review_of(backend: Backend, tx: Transaction, caller: Caller, job: Job) -> VideoReview:
    assert job.output is not None
    review = reviews.find_review(tx, job.id)
    state, is_operator = review.state if review else None, caller.has(Role.OPERATOR)
    try:
        name = get_entry(tx, job.id, tenant=None).name
    except NotFound:
        name = None
    waits = name is not None and state is ReviewState.PENDING  # A video's entry goes when its file does.
    return VideoReview(
        job_id=job.id,
        tenant=job.tenant,
        name=name,
        reference=job.reference,
        batch_id=job.batch_id,
        state=state,
        sha256=job.output.sha256,
        seconds=job.output.seconds,
        published_at=job.finished_at,
        makers=reviews.makers_of(tx, job),
        may_approve=waits and is_operator and not reviews.is_own(tx, backend.settings, job, caller.actor),
        concerns=concerns_about(tx, job, read_rules(tx, job.tenant)),
        decisions=reviews.decisions(tx, job.id, with_holds=is_operator),
    )


def list_holds(
    backend: Backend, caller: Caller, *, cursor: str | None = None, limit: int = DEFAULT_PAGE_SIZE
) -> Page[LegalHold]:
    caller.require(Role.OPERATOR)
    with backend.database.read() as tx:
        found = holds.list_holds(tx, caller.scope, after=cursor, limit=limit + 1)
    return page_of(found, limit, lambda hold: hold.job_id)


def get_rules(backend: Backend, caller: Caller) -> TenantRules:
    with backend.database.read() as tx:
        is_listed = reviews.needs_approval(tx, backend.settings, caller.tenant)
        return TenantRules(**vars(read_rules(tx, caller.tenant)), needs_approval=is_listed)


def set_rules(backend: Backend, caller: Caller, rules: Rules) -> TenantRules:
    """Replace the tenant's rules. They also hold for work that is queued, and for videos that exist."""
    caller.require(Role.ADMIN)
    with backend.database.write() as tx:
        save_rules(tx, caller.tenant, rules, actor=caller.actor)
    return get_rules(backend, caller)
