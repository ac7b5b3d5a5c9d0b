"""The stages of a generate job."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

from cutline.clips.facts import aspect_ratio
from cutline.errors import CutlineError, InvalidInput
from cutline.fetching.errors import FetchError
from cutline.fit import Fit
from cutline.imaging.formats import ImageFormat
from cutline.media.tasks import TaskModule
from cutline.pipelines.generate.buying import submit
from cutline.pipelines.generate.polling import wait
from cutline.pipelines.generate.spec import GenerateSpec, permitted_provider, working_provider
from cutline.pipelines.generate.work import ClipWork, Countdown, read_remote
from cutline.pipelines.pictures.fetch import fetch
from cutline.pipelines.pictures.gate import compress, manifest, normalize
from cutline.pipelines.publishing import publish_video
from cutline.pipelines.run import Run, Stage
from cutline.pipelines.stopping import Stop

if TYPE_CHECKING:
    from cutline.clips import checks, poster
else:
    checks, poster = TaskModule("cutline.clips.checks"), TaskModule("cutline.clips.poster")

DOWNLOAD_SECONDS = 180
FIRST_FRAME_SIDE = 1920
MAX_NAME_LENGTH = 80
CLIP_NAME = "The provider's clip"


class BadClip(CutlineError):
    code = "bad_clip"


def download(run: Run, work: ClipWork) -> None:
    def count(size: int) -> None:
        run.meter.count(output=size)
        run.tick("while_downloading")

    call = work.countdown.call("while_downloading", at_most=DOWNLOAD_SECONDS)
    try:
        work.provider.download(work.video_url, work.clip, count, call)
    except FetchError as error:
        error.retryable |= error.code == "connection_refused"  # The provider may be restarting.
        run.tick("while_downloading")  # If the deadline cut it short, that is the cause.
        raise
    work.countdown.save(bytes=work.clip.stat().st_size)


def verify(run: Run, work: ClipWork) -> dict[str, list[str]]:
    asked = work.request
    try:
        work.facts, results = run.in_child(
            checks.check_clip,
            work.clip,
            name=CLIP_NAME,
            aspect=asked.aspect,
            seconds=asked.seconds,
            audio=bool(asked.audio),
            checkpoint=run.checkpoint,
        )
    except InvalidInput as error:
        work.countdown.save(checks_passed=False)
        raise BadClip(error.message) from None
    work.checks = results
    faults = [f"{check.name} ({check.detail})" for check in results if not check.passed]
    work.countdown.save(checks_passed=not faults)
    if faults:
        raise BadClip(f"{CLIP_NAME} failed these checks: {'; '.join(faults)}.")
    return {"checks": [check.name for check in results]}


def publish(run: Run, work: ClipWork) -> None:
    still = run.scratch / "poster.jpg"
    still.write_bytes(run.in_child(poster.poster, work.clip, name=CLIP_NAME, checkpoint=run.checkpoint))
    work.countdown.save()
    name = run.job.reference or " ".join(work.request.prompt.split())[:MAX_NAME_LENGTH]
    publish_video(
        run, work.clip, still, work.facts, name=name, texts=[work.request.prompt], checks=work.checks
    )


FIRST_FRAME_STAGES: dict[Stage[ClipWork], float] = {fetch: 1, normalize: 1, compress: 2, manifest: 1}
STAGES: dict[Stage[ClipWork], float] = {submit: 5, wait: 75, download: 8, verify: 5, publish: 2}


def run_generate(run: Run) -> None:
    from cutline.providers.adapters import open_provider  # Loads the HTTP client.

    run.tick("before_submit")
    spec = GenerateSpec.model_validate(run.job.spec)
    remote = read_remote(run)
    if remote and remote.may_have_bought:  # What is paid for is collected, even if it is no longer permitted.
        table = working_provider(run.settings, remote.provider)
    else:
        table = permitted_provider(run.settings, run.job.tenant, spec.request)
    provider = open_provider(spec.request.provider, table, run.settings.allow_list)
    work = ClipWork(
        sources=spec.sources,
        fit=_first_frame_fit(spec.request.aspect),
        policy=run.settings.images.for_rendering().replace(
            formats=[ImageFormat.JPEG, ImageFormat.PNG],
            max_bytes=provider.capabilities.max_image_bytes,
            keep_transparency=False,
        ),
        request=spec.request,
        table=table,
        provider=provider,
        clip=run.scratch / "clip",
    )
    if remote:
        work.countdown = run.write(lambda tx, job: Countdown(run, tx, job, remote))
    may_send = not (remote and remote.may_have_bought) or (
        remote.submit_is_unknown and provider.capabilities.deduplicates
    )
    try:
        run.perform(FIRST_FRAME_STAGES | STAGES if spec.sources and may_send else STAGES, work)
    except (Stop, CutlineError):
        if hasattr(work, "countdown"):
            work.countdown.save()
        raise


def _first_frame_fit(aspect: str | None) -> Fit:
    """Many models take the clip's shape from the picture, so it is cut to the shape that was asked for."""
    ratio = aspect_ratio(aspect) if aspect else 1
    width, height = (math.ceil(FIRST_FRAME_SIDE * min(1, side)) for side in (ratio, 1 / ratio))
    return Fit(width=width, height=height, crop=aspect is not None)
