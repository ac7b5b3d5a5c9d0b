"""The last step of every job that makes a video."""

from __future__ import annotations

import hashlib
from collections.abc import Callable, Sequence
from pathlib import Path

from cutline.core.execution.run import Run
from cutline.core.jobs.names import SYSTEM_ACTOR
from cutline.core.jobs.record import Job, Output, Purpose
from cutline.core.store import objects
from cutline.core.store.database import Transaction
from cutline.features.library.records import NewEntry
from cutline.features.library.store import analyses, entries
from cutline.media.tagging.records import ANALYSES
from cutline.media.video.facts import ClipCheck, ClipFacts


def publish_video(
    run: Run,
    video: Path,
    poster: Path,
    facts: ClipFacts,
    *,
    name: str,
    texts: Sequence[str] = (),
    checks: Sequence[ClipCheck] = (),
    labels: Sequence[str] = (),
    precondition: Callable[[Transaction, Job], None] | None = None,
) -> None:
    """Store the files, then commit the output, `succeeded`, the library entry and its tag job together.

    The entry is listed under *name*, and also found by *texts*: a promo's overlay, or a bought clip's prompt.
    *precondition* runs in that commit, and may refuse it by raising.
    """
    with video.open("rb") as file:
        sha256 = hashlib.file_digest(file, "sha256").hexdigest()
    uploaded = (
        run.upload(f"video.{facts.container}", video, Purpose.VIDEO),
        run.upload("poster.jpg", poster, Purpose.POSTER),
    )

    def results(tx: Transaction, job: Job) -> None:
        if precondition:
            precondition(tx, job)
        for kept in uploaded:
            objects.keep(tx, job, kept)
        new = NewEntry(name=name, sha256=sha256, facts=facts, texts=texts, checks=checks, labels=labels)
        entry = entries.add_published(tx, job, new)
        analyses.request(tx, entry, ANALYSES, run.settings.tagging, actor=SYSTEM_ACTOR, priority=job.priority)

    output = Output(
        sha256=sha256, bytes=facts.bytes, width=facts.width, height=facts.height, seconds=facts.seconds
    )
    run.commit(output, results)
