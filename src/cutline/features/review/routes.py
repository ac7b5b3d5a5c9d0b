"""Approval, withdrawal, rules, legal holds and evidence."""

from __future__ import annotations

from typing import Annotated, Literal

from fastapi import APIRouter, Query, Response
from fastapi.responses import StreamingResponse

from cutline.core.jobs.names import RecordId
from cutline.core.service.pages import DEFAULT_PAGE_SIZE, Page
from cutline.core.service.views import JobView
from cutline.features.review.records import Approval, Grounds, LegalHold, ReviewState, Rules
from cutline.features.review.service import batches, deciding, evidence, queue
from cutline.features.review.service.batches import BatchApproval, BatchDecision, BatchReview
from cutline.features.review.service.deciding import ApprovedJob, TakenBackJob
from cutline.features.review.service.queue import ReviewFilter, TenantRules, VideoReview
from cutline.web.dependencies import AppBackend, CurrentCaller, Cursor, Limit, PathId
from cutline.web.problems import problems

ZIP = "application/zip"

router = APIRouter(prefix="/v1", tags=["review"])


@router.get("/reviews", responses=problems(404))
def list_reviews(
    backend: AppBackend,
    caller: CurrentCaller,
    state: Annotated[
        Literal["pending", "approved", "rejected", "withdrawn", "unreviewed"],
        Query(description="`unreviewed` videos need no approval, and are not withdrawn."),
    ] = ReviewState.PENDING.value,
    batch_id: RecordId | None = None,
    with_concerns: Annotated[bool, Query(description="Only videos that have some.")] = False,
    cursor: Cursor = None,
    limit: Limit = DEFAULT_PAGE_SIZE,
) -> Page[VideoReview]:
    """The videos that wait for approval, oldest first, with their concerns. Needs the operator role."""
    wanted = ReviewFilter(state=state, batch_id=batch_id, with_concerns=with_concerns)
    return queue.list_reviews(backend, caller, wanted, cursor=cursor, limit=limit)


@router.get("/jobs/{job_id}/review")
def get_review(backend: AppBackend, caller: CurrentCaller, job_id: PathId) -> VideoReview:
    """A video's concerns and decisions, for those who may see it."""
    return queue.get_review(backend, caller, job_id)


@router.post("/jobs/{job_id}/approve", responses=problems(409))
def approve_job(
    backend: AppBackend, caller: CurrentCaller, job_id: PathId, approval: Approval
) -> ApprovedJob:
    """Approve the video that has this hash. Needs an operator other than its maker."""
    return deciding.approve(backend, caller, job_id, approval)


@router.post("/jobs/{job_id}/reject", responses=problems(409))
def reject_job(backend: AppBackend, caller: CurrentCaller, job_id: PathId, grounds: Grounds) -> TakenBackJob:
    """Refuse a pending video for good. Needs the operator role."""
    return deciding.reject(backend, caller, job_id, grounds)


@router.post("/jobs/{job_id}/withdraw", responses=problems(409))
def withdraw_job(
    backend: AppBackend, caller: CurrentCaller, job_id: PathId, grounds: Grounds
) -> TakenBackJob:
    """Take a video back for good. An operator may withdraw any, and a submitter those that its key made."""
    return deciding.withdraw(backend, caller, job_id, grounds)


@router.post("/jobs/{job_id}/hold", responses=problems(409))
def hold_job(backend: AppBackend, caller: CurrentCaller, job_id: PathId, grounds: Grounds) -> JobView:
    """Place a legal hold, which keeps the job from erasure and retention. Needs the operator role."""
    return deciding.hold(backend, caller, job_id, grounds)


@router.post("/jobs/{job_id}/release")
def release_job(backend: AppBackend, caller: CurrentCaller, job_id: PathId, grounds: Grounds) -> JobView:
    """End a legal hold. Needs the operator role."""
    return deciding.release(backend, caller, job_id, grounds)


@router.get("/legal-holds")
def list_legal_holds(
    backend: AppBackend, caller: CurrentCaller, cursor: Cursor = None, limit: Limit = DEFAULT_PAGE_SIZE
) -> Page[LegalHold]:
    """Those of the oldest jobs first. Needs the operator role."""
    return queue.list_holds(backend, caller, cursor=cursor, limit=limit)


@router.get(
    "/jobs/{job_id}/evidence",
    response_class=Response,
    responses={200: {"content": {ZIP: {"schema": {"type": "string", "contentMediaType": ZIP}}}}},
)
def get_evidence(backend: AppBackend, caller: CurrentCaller, job_id: PathId) -> Response:
    """The job's video and records as one ZIP file, with checksums. Needs the operator role."""
    archive = evidence.evidence(backend, caller, job_id)
    headers = {
        "Content-Length": str(len(archive)),
        "Content-Disposition": f'attachment; filename="{job_id}-evidence.zip"',
        "Cache-Control": "no-store",
    }
    return StreamingResponse(archive, headers=headers, media_type=ZIP)


@router.get("/batches/{batch_id}/review")
def get_batch_review(backend: AppBackend, caller: CurrentCaller, batch_id: PathId) -> BatchReview:
    """How the batch's videos stand, and the hash that approving them names. Needs the operator role."""
    return batches.batch_review(backend, caller, batch_id)


@router.post("/batches/{batch_id}/approve", responses=problems(409))
def approve_batch(
    backend: AppBackend, caller: CurrentCaller, batch_id: PathId, approval: BatchApproval
) -> BatchDecision:
    """Approve its pending videos, apart from those with concerns. Needs an operator other than its maker."""
    return batches.approve_batch(backend, caller, batch_id, approval)


@router.post("/batches/{batch_id}/reject")
def reject_batch(
    backend: AppBackend, caller: CurrentCaller, batch_id: PathId, grounds: Grounds
) -> BatchDecision:
    """Reject its pending videos. Needs the operator role."""
    return batches.reject_batch(backend, caller, batch_id, grounds)


@router.post("/batches/{batch_id}/withdraw")
def withdraw_batch(
    backend: AppBackend, caller: CurrentCaller, batch_id: PathId, grounds: Grounds
) -> BatchDecision:
    """Withdraw the videos that it made. Needs the operator role, or the key that made the batch."""
    return batches.withdraw_batch(backend, caller, batch_id, grounds)


@router.get("/rules")
def get_rules(backend: AppBackend, caller: CurrentCaller) -> TenantRules:
    """The disclaimer that the tenant requires, and the phrases that it forbids."""
    return queue.get_rules(backend, caller)


@router.put("/rules")
def put_rules(backend: AppBackend, caller: CurrentCaller, rules: Rules) -> TenantRules:
    """Replace the tenant's rules. Needs the admin role."""
    return queue.set_rules(backend, caller, rules)
