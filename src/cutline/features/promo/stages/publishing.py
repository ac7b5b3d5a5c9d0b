"""Publish the video with its poster and its storyboard."""

from __future__ import annotations

from cutline.core.execution.publishing import Video, publish_video
from cutline.core.execution.run import Run
from cutline.features.promo.records import Storyboard
from cutline.features.promo.stages.work import PromoWork
from cutline.features.promo.store import storyboards


def publish(run: Run, work: PromoWork) -> None:
    name = work.spec.promo.title or run.job.reference or work.spec.sources[0].name
    storyboard = Storyboard.of(work.shown.storyboard, [source.name for source in work.sources])
    video = Video(name=name, facts=work.facts, texts=storyboard.texts())
    publish_video(
        run,
        work.video,
        work.poster,
        video,
        precondition=lambda tx, job: storyboards.save(tx, job, storyboard),
    )
