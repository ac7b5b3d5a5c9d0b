"""The order of a promo job's stages."""

from __future__ import annotations

from contextlib import closing
from functools import partial

from cutline.core.execution.run import Run, Stage
from cutline.features.images.settings import IMAGES
from cutline.features.images.stages import gate
from cutline.features.images.stages.sharing import take_sources_of
from cutline.features.promo.records import PromoSpec
from cutline.features.promo.service.narration import has_speech
from cutline.features.promo.settings import FRAMING
from cutline.features.promo.stages.drawing import render, start_first_scene, verify
from cutline.features.promo.stages.head_start import HeadStart
from cutline.features.promo.stages.publishing import publish
from cutline.features.promo.stages.sound import narrate
from cutline.features.promo.stages.sources import fetch
from cutline.features.promo.stages.work import PromoWork
from cutline.features.segments.stages import drop_drafts
from cutline.media.rendering.layout import picture_fit


def normalize(run: Run, work: PromoWork) -> None:
    """While the pictures are gated, idle cores start the children that will encode their scenes."""
    if any(work.order_for(*picture) not in work.assets for picture in work.source_ids.items()):
        run.expect_lanes(len(work.sources))
    gate.normalize(run, work)


def compress(run: Run, work: PromoWork) -> dict[str, int]:
    return gate.compress(run, work, then=partial(start_first_scene, run, work))


STAGES: dict[Stage[PromoWork], float] = {
    fetch: 3,
    normalize: 8,
    compress: 15,
    gate.manifest: 1,
    narrate: 10,
    render: 68,
    verify: 3,
    publish: 2,
}


def run_promo(run: Run) -> None:
    spec = PromoSpec.model_validate(run.job.spec)
    work = PromoWork(
        sources=spec.sources,
        fit=picture_fit(spec.promo, spec.preset, spec.design),
        policy=IMAGES.of(run.settings).for_rendering(),
        framing=spec.framing(FRAMING.of(run.settings)),
        focus=spec.focus(range(len(spec.sources))),
        repeats=bool(spec.promo.scenes),
        takes_clips=True,
        other_fits=[picture_fit(spec.promo, preset, spec.design) for preset in spec.gate_for],
        spec=spec,
        video=run.scratch / "video.mp4",
        head_start=HeadStart(run),
    )
    if spec.sources_of and not (run.job.retry_of or run.job.usage.stage_seconds):  # Later, files may differ.
        take_sources_of(run, spec.sources_of)
    speaks = has_speech(spec.promo)
    stages = {stage: weight for stage, weight in STAGES.items() if speaks or stage is not narrate}
    with closing(work.head_start):
        run.perform(stages, work)
    drop_drafts(run, work.drafts)
