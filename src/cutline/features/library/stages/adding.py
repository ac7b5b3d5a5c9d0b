"""Takes an existing clip into the library.

It is a job like any other that publishes a video, so the clip gets a trail, retention and erasure, and
is decoded in a child process.
"""

from __future__ import annotations

import hashlib
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from pydantic import BaseModel

from cutline.base.errors import Conflict, InvalidInput
from cutline.core.execution.publishing import Video, publish_video
from cutline.core.execution.run import Run, Stage
from cutline.core.jobs.record import Job
from cutline.core.store.database import Transaction
from cutline.features.library.store import entries
from cutline.features.quotas.settings import QUOTAS, binds
from cutline.features.quotas.store import totals
from cutline.media.processes.tasks import TaskModule
from cutline.media.video.facts import ClipCheck, ClipFacts

if TYPE_CHECKING:
    from cutline.media.video import checks, poster
else:
    checks, poster = TaskModule("cutline.media.video.checks"), TaskModule("cutline.media.video.poster")

CHUNK_BYTES = 1 << 20
DUPLICATE = "duplicate_clip"
# A black clip may be meant; one that fails these is broken.
REQUIRED_CHECKS = ("decodes", "declared_length")


class LocalClip(BaseModel):
    kind: Literal["path"] = "path"
    path: str
    name: str


class AddSpec(BaseModel):
    sources: tuple[LocalClip]
    labels: tuple[str, ...] = ()


@dataclass(kw_only=True)
class Work:
    source: LocalClip
    labels: tuple[str, ...]
    clip: Path
    sha256: str = field(init=False)
    facts: ClipFacts = field(init=False)
    checks: tuple[ClipCheck, ...] = field(init=False)


def run_adding(run: Run, spec: AddSpec) -> None:
    run.perform(STAGES, Work(source=spec.sources[0], labels=spec.labels, clip=run.scratch / "clip"))


def fetch(run: Run, work: Work) -> None:
    """Work on a copy, so that what is checked is what is stored."""
    digest = hashlib.sha256()
    try:
        original = Path(work.source.path).open("rb")  # noqa: SIM115
    except OSError as error:
        raise InvalidInput(f"{work.source.name}: cannot be read ({error.strerror})") from None
    with original, work.clip.open("wb") as copy:
        while chunk := original.read(CHUNK_BYTES):
            run.meter.count(source=len(chunk))
            run.checkpoint("download")
            digest.update(chunk)
            copy.write(chunk)
    work.sha256 = digest.hexdigest()


def verify(run: Run, work: Work) -> None:
    name = work.source.name
    work.facts, work.checks = run.in_child(checks.check_clip, work.clip, name=name, checkpoint=run.checkpoint)
    for check in work.checks:
        if check.name in REQUIRED_CHECKS and not check.passed:
            raise InvalidInput(
                f"{name}: the clip is damaged or cut short: {check.detail}", code="broken_clip"
            )


def publish(run: Run, work: Work) -> None:
    def admit(tx: Transaction, job: Job) -> None:
        tx.serialize(f"library:{job.tenant}:{work.sha256}")
        if existing := entries.find_by_content(tx, job.tenant, work.sha256):
            raise Conflict(f"The library already has this clip, as {existing.id}.", code=DUPLICATE)
        use = totals.lock_use(tx, job.tenant, QUOTAS.of(run.settings))
        if binds(job.created_by):
            use.require_room_for_upload(work.source.name, work.facts.bytes + still.stat().st_size)

    still = run.scratch / "poster.jpg"
    still.write_bytes(
        run.in_child(poster.poster, work.clip, name=work.source.name, checkpoint=run.checkpoint)
    )
    video = Video(name=work.source.name, facts=work.facts, checks=work.checks, labels=work.labels)
    publish_video(run, work.clip, still, video, precondition=admit)


STAGES: dict[Stage[Work], float] = {fetch: 10, verify: 75, publish: 15}
