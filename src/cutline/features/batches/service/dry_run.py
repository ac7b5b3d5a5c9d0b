"""What a batch would make, and what that would take."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from pydantic import BaseModel, Field

from cutline.core.access.caller import Caller
from cutline.core.backend import Backend
from cutline.features.batches.records import ItemState
from cutline.features.batches.service.planning import Plan
from cutline.features.batches.service.request import BatchRequest, FeedFile
from cutline.features.batches.service.views import BatchItem, FeedFacts, view_item
from cutline.features.batches.store.items import PastJob, past_jobs

JOBS_SAMPLED = 200


class Estimate(BaseModel):
    seconds: float = Field(description="Running time summed over jobs; several run at once.")
    source_bytes: int
    output_bytes: int
    based_on_jobs: int


class DryRun(BaseModel):
    """`pending` listings would be rendered. `unchanged` ones would be only if a picture has changed."""

    id: None = None
    feed: FeedFacts
    total: int
    counts: dict[ItemState, int]
    estimate: Estimate | None = Field(description="Null until the tenant has made a video.")
    items: list[BatchItem]


def dry_run(backend: Backend, caller: Caller, file: FeedFile, request: BatchRequest) -> DryRun:
    """Fetches nothing and stores nothing."""
    plan = Plan(backend, caller, file, request)
    plan.compare_with_known()
    items = []
    for step in plan.steps():
        with backend.database.read() as tx:
            for item in plan.against_videos(tx, step):
                is_checking = item.state is ItemState.CHECKING
                items.append(view_item(replace(item, state=ItemState.UNCHANGED) if is_checking else item))
    counts = Counter(item.state for item in items)
    with backend.database.read() as tx:
        past = past_jobs(tx, caller.tenant, JOBS_SAMPLED)
    return DryRun(
        feed=plan.facts,
        total=len(items),
        counts={state: counts[state] for state in ItemState},
        estimate=_estimate(plan, [item for item in items if item.state is ItemState.PENDING], past),
        items=items,
    )


def _estimate(plan: Plan, videos: Sequence[BatchItem], past: Sequence[PastJob]) -> Estimate | None:
    """From past videos of this frame and length if there are any, else from others, scaled by their size."""
    wanted = plan.preset.width * plan.preset.height * plan.look.seconds
    past = [job for job in past if abs(_size(job) / wanted - 1) < 0.05] or past
    if not past:
        return None
    scale = len(videos) * wanted / sum(map(_size, past))
    pictures = sum(len(video.images) for video in videos)
    return Estimate(
        seconds=round(scale * sum(job.seconds for job in past), 1),
        source_bytes=pictures * sum(job.source_bytes for job in past) // sum(job.pictures for job in past),
        output_bytes=round(scale * sum(job.output_bytes for job in past)),
        based_on_jobs=len(past),
    )


def _size(job: PastJob) -> float:
    return float(job.output["width"] * job.output["height"] * job.output["seconds"])
