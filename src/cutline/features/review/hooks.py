"""Its part in the core's work."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

from cutline.core.audit.store import Beside
from cutline.core.hooks import Hooks
from cutline.core.jobs.events import Event
from cutline.core.registry import later
from cutline.features.review import tables
from cutline.features.review.records import HOLD_PLACED, HOLD_RELEASED, REVIEW_EVENTS, JobFields, ReviewState
from cutline.features.review.store import gate

if TYPE_CHECKING:
    from cutline.core.service.views import JobView
    from cutline.features.review.service import pending, requests, restoring, views
    from cutline.features.review.store import reviews, rules
else:
    pending, requests, restoring, views = later(
        f"{__package__}.service", "pending", "requests", "restoring", "views"
    )
    reviews, rules = later(f"{__package__}.store", "reviews", "rules")


def _cautions(job: JobView) -> Iterator[str]:
    if job.review and job.review.state is not ReviewState.APPROVED:
        yield f"this video is {job.review}, and must not be shown to the public."


def _vouched_review(events: Sequence[Event]) -> dict[str, Any]:
    if (last := next((event for event in reversed(events) if event.type in REVIEW_EVENTS), None)) is None:
        return {"state": None}
    state = REVIEW_EVENTS[last.type]
    actor = None if state is ReviewState.PENDING else last.actor
    return {
        "state": state,
        "sha256": last.detail.get("sha256"),
        "actor": actor,
        "at": last.at,
        "reason": last.reason,
    }


def _vouched_hold(events: Sequence[Event]) -> dict[str, Any]:
    last = next((event for event in reversed(events) if event.type in (HOLD_PLACED, HOLD_RELEASED)), None)
    if last is None or last.type == HOLD_RELEASED:
        return {"actor": None}
    return {"actor": last.actor, "at": last.at, "reason": last.reason}


HOOKS = Hooks(
    vets=requests.vets,
    video_published=pending.on_publishing,
    words_found=pending.on_finding_words,
    job_fields=JobFields,
    view_jobs=views.view_jobs,
    explain=views.explain,
    explain_video=views.explain_video,
    cautions=_cautions,
    hides_video=gate.hides_video,
    hides_work=reviews.hides_work,
    video_standing=gate.standing,
    audited=[
        Beside("review", tables.reviews.c, _vouched_review, is_required=True),
        Beside("legal hold", tables.holds.c, _vouched_hold, is_required=True),
    ],
    preserves_job=gate.preserves_job,
    job_erased=reviews.forget_notes,
    tenant_erased=rules.forget_tenant,
    restored=restoring.suspend_approvals,
)
