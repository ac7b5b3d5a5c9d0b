"""The stages of a promo job."""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from cutline.base.errors import InvalidInput, NotFound
from cutline.core.execution.publishing import Video, publish_video
from cutline.core.execution.run import Run, Stage
from cutline.features.images.settings import IMAGES
from cutline.features.images.stages.fetch import fetch
from cutline.features.images.stages.gate import compress, manifest, normalize
from cutline.features.images.stages.work import PictureWork
from cutline.features.promo.records import PromoSpec, Storyboard, brand_file_key
from cutline.features.promo.settings import FRAMING
from cutline.features.promo.store import storyboards
from cutline.features.promo.warnings import drawing_warnings
from cutline.media.processes.tasks import TaskModule
from cutline.media.rendering.layout import picture_fit
from cutline.media.rendering.promo import Promo
from cutline.media.rendering.shown import Shown
from cutline.media.video.facts import ClipFacts

if TYPE_CHECKING:
    from cutline.media.rendering import tasks as rendering
else:
    rendering = TaskModule("cutline.media.rendering.tasks")


@dataclass(kw_only=True)
class PromoWork(PictureWork):
    spec: PromoSpec
    video: Path
    shown: Shown = field(init=False)
    facts: ClipFacts = field(init=False)


def render(run: Run, work: PromoWork) -> None:
    pictures = [asset.path for asset in work.selected]
    spec = work.spec
    files = _brand_files(run, spec.promo)
    work.shown = run.in_child(
        rendering.render,
        spec.promo,
        spec.preset,
        pictures,
        work.video,
        template=spec.design,
        shots=spec.shots(work.positions, work.subjects),
        files=files,
        checkpoint=run.checkpoint,
    )
    sources = [
        (source.name, asset.selection.source)
        for source, asset in zip(work.sources, work.selected, strict=True)
    ]
    run.warn(*drawing_warnings(work.shown, sources, work.subjects, work.fit))
    run.checkpoint("after_render", progress=1, written=work.video.stat().st_size)


def verify(run: Run, work: PromoWork) -> None:
    work.facts = run.in_child(
        rendering.verify,
        work.video,
        work.spec.promo,
        work.spec.preset,
        shown=work.shown,
        checkpoint=run.checkpoint,
    )


def publish(run: Run, work: PromoWork) -> None:
    poster = run.scratch / "poster.jpg"
    run.in_child(rendering.poster, work.video, poster)
    name = work.spec.promo.title or run.job.reference or work.sources[0].name
    storyboard = Storyboard.of(work.shown.storyboard, [source.name for source in work.sources])
    video = Video(name=name, facts=work.facts, texts=storyboard.texts())
    publish_video(
        run, work.video, poster, video, precondition=lambda tx, job: storyboards.save(tx, job, storyboard)
    )


STAGES: dict[Stage[PromoWork], float] = {
    fetch: 3,
    normalize: 8,
    compress: 15,
    manifest: 1,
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
        spec=spec,
        video=run.scratch / "video.mp4",
    )
    run.perform(STAGES, work)


def _brand_files(run: Run, promo: Promo) -> dict[str, Path]:
    files = {}
    for use, file_id in (promo.brand.file_ids() if promo.brand else {}).items():
        run.checkpoint("before_download")
        files[file_id] = run.scratch / f"brand-{use}"
        try:
            run.storage.download(brand_file_key(run.job.tenant, file_id), files[file_id])
        except NotFound:
            raise InvalidInput(
                f"The brand's {use} ({file_id}) is not stored.", code="missing_source"
            ) from None
    return files
