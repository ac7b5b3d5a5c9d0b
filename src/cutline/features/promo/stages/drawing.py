"""Draw and encode the video, and check the result."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from cutline.base.checkpoint import Checkpoint
from cutline.core.execution.run import Run
from cutline.features.images.stages.work import Order
from cutline.features.promo.service.narration import has_speech
from cutline.features.promo.stages.brand import brand_files
from cutline.features.promo.stages.lanes import Lanes
from cutline.features.promo.stages.work import PromoWork
from cutline.features.promo.warnings import drawing_warnings
from cutline.features.segments import stages as stored_segments
from cutline.features.segments import store
from cutline.media.processes.tasks import TaskModule
from cutline.media.rendering.segments.records import Encoded, Plan

if TYPE_CHECKING:
    from cutline.media.rendering import tasks as rendering
else:
    rendering = TaskModule("cutline.media.rendering.tasks")


def start_first_scene(run: Run, work: PromoWork, ready: Order) -> None:
    """Once the first picture is *ready*. It stands in for the pictures that are not."""
    orders = [work.order_for(*picture) for picture in work.source_ids.items()]
    if run.most_lanes == 1 or ready != orders[0] or has_speech(work.spec.promo):  # Speech times the scenes.
        return
    if stand_ins := {order: work.assets[ready] for order in orders if order not in work.assets}:
        work.brand_files = brand_files(run, work.spec.promo)
        work.head_start.begin(partial(_plan, run, replace(work, assets=work.assets | stand_ins)))


def _plan(run: Run, work: PromoWork, folder: Path, checkpoint: Checkpoint) -> Plan:
    folder.mkdir()
    return run.in_child(
        rendering.plan_video,
        work.spec.promo,
        work.spec.preset,
        work.media,
        folder,
        template=work.spec.design,
        shots=work.shots,
        speech=work.speech,
        files=work.brand_files,
        checkpoint=checkpoint,
    )


def render(run: Run, work: PromoWork) -> dict[str, int]:
    """Only the segments that no earlier video or attempt has are drawn."""
    work.brand_files = work.brand_files or brand_files(run, work.spec.promo)
    plan = _plan(run, work, run.scratch / "segments", run.checkpoint)
    found = stored_segments.fetch_stored(run, plan.segments)
    run.meter.count_frames(plan.frames, reused=_frames(found.parts))
    with stored_segments.drafting(run, work.drafts) as keep:
        parts = Lanes(run, plan, found.parts, keep).complete(work.head_start)
    run.in_child(rendering.join, plan, parts, work.video, checkpoint=run.checkpoint)
    run.write(lambda tx, job: store.record(tx, job, parts))
    work.shown = plan.shown
    run.warn(*drawing_warnings(work.shown, work.headers, work.subjects, work.fit))
    run.checkpoint("after_render", progress=1, written=work.video.stat().st_size)
    return {
        "segments": len(parts),
        "reused_frames": _frames(found.parts),
        "drafted_frames": _frames(found.drafted),
        "damaged_segments": found.damaged,
    }


def _frames(parts: Sequence[Encoded]) -> int:
    return sum(part.segment.frames for part in parts)


def verify(run: Run, work: PromoWork) -> None:
    work.facts = run.in_child(
        rendering.verify,
        work.video,
        work.spec.promo,
        work.spec.preset,
        shown=work.shown,
        poster_to=work.poster,
        checkpoint=run.checkpoint,
    )
