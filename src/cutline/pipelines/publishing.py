"""The last step of every job that makes a video."""

from __future__ import annotations

import hashlib
from collections.abc import Sequence
from pathlib import Path

from cutline.clips.facts import ClipFacts
from cutline.jobs.record import Job, Output, Purpose
from cutline.pipelines.run import Run
from cutline.store import library, objects
from cutline.store.database import Transaction


def publish_video(
    run: Run, video: Path, poster: Path, facts: ClipFacts, *, name: str, texts: Sequence[str]
) -> None:
    """Store the files, then commit the output pointer, `succeeded` and the library entry together.

    The entry is listed under *name*, and also found by *texts*.
    """
    with video.open("rb") as file:
        sha256 = hashlib.file_digest(file, "sha256").hexdigest()
    uploaded = (
        run.upload(f"video.{facts.container}", video, Purpose.VIDEO),
        run.upload("poster.jpg", poster, Purpose.POSTER),
    )

    def results(tx: Transaction, job: Job) -> None:
        for kept in uploaded:
            objects.keep(tx, job, kept)
        library.add_published(tx, job, library.NewEntry(name=name, sha256=sha256, facts=facts, texts=texts))

    output = Output(
        sha256=sha256, bytes=facts.bytes, width=facts.width, height=facts.height, seconds=facts.seconds
    )
    run.commit(output, results)
