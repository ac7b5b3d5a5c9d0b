"""The last step of every job that makes a video."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from cutline.base.paths import file_sha256
from cutline.core.execution.run import Run
from cutline.core.hooks import all_hooks
from cutline.core.jobs.record import Job, Output, Purpose
from cutline.core.store import objects
from cutline.core.store.database import Transaction
from cutline.media.video.facts import ClipCheck, ClipFacts


@dataclass(frozen=True, kw_only=True)
class Video:
    """It is listed under *name*, and also found by *texts*: the words drawn on it, or those of its prompt."""

    name: str
    facts: ClipFacts
    texts: Sequence[str] = ()
    texts_source: Literal["overlay", "prompt"] = "overlay"
    checks: Sequence[ClipCheck] = ()
    labels: Sequence[str] = ()
    sha256: str = ""  # Filled in when it is published.


def publish_video(
    run: Run,
    file: Path,
    poster: Path,
    video: Video,
    *,
    precondition: Callable[[Transaction, Job], None] = lambda tx, job: None,
) -> None:
    """Store the files, then commit the output, `succeeded` and whatever the features add, all together.

    *precondition* runs in that commit, and may refuse it by raising.
    """
    sha256 = file_sha256(file)
    facts = video.facts
    uploaded = (
        run.upload(f"video.{facts.container}", file, Purpose.VIDEO),
        run.upload("poster.jpg", poster, Purpose.POSTER),
    )

    def results(tx: Transaction, job: Job) -> None:
        precondition(tx, job)
        for kept in uploaded:
            objects.keep(tx, job, kept)
        for hooks in all_hooks():
            hooks.video_published(tx, run.settings, job, replace(video, sha256=sha256))

    output = Output(
        sha256=sha256, bytes=facts.bytes, width=facts.width, height=facts.height, seconds=facts.seconds
    )
    run.commit(output, results)
