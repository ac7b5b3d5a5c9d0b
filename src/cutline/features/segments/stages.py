"""A running job's use of stored segments. Whatever goes wrong here only costs a segment's render."""

from __future__ import annotations

import hashlib
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from cutline.base.errors import NotFound, Unavailable
from cutline.base.paths import file_sha256
from cutline.core.execution.run import Run
from cutline.features.segments import store
from cutline.media.rendering.segments.records import Encoded, Segment


@dataclass(kw_only=True)
class Found:
    """Local copies of stored segments. The *drafted* ones among them are from the job's earlier attempts."""

    parts: list[Encoded] = field(default_factory=list)
    drafted: list[Encoded] = field(default_factory=list)
    damaged: int = 0  # Those whose file is missing or has changed.


def fetch_stored(run: Run, wanted: Sequence[Segment]) -> Found:
    def find() -> dict[str, store.Stored]:
        with run.backend.database.read() as tx:
            return store.find(tx, run.job, [segment.key for segment in wanted])

    known, copies, found = run.insist(find), dict[str, Path | None](), Found()
    for segment in (segment for segment in wanted if segment.key in known):
        if (stored := known[segment.key]).file not in copies:
            copies[stored.file] = _whole_copy(run, stored, run.scratch / f"stored-{len(copies)}.mp4")
        if path := copies[stored.file]:
            at = 0 if stored.is_draft else segment.first
            found.parts.append(Encoded(segment=segment, path=path, at=at, bytes=stored.bytes))
            found.drafted += found.parts[-1:] * stored.is_draft
        else:
            found.damaged += 1
    return found


def _whole_copy(run: Run, stored: store.Stored, path: Path) -> Path | None:
    run.checkpoint("before_download")
    digest = hashlib.sha256()
    with suppress(NotFound, Unavailable), path.open("wb") as file:
        for chunk in run.storage.read(stored.file):
            run.tick("while_transferring")
            digest.update(chunk)
            file.write(chunk)
    return path if digest.hexdigest() == stored.sha256 else None


@contextmanager
def drafting(run: Run, files: list[str]) -> Iterator[Callable[[Encoded], None]]:
    """Stores segments for the job's next attempt, without holding up the encoder. *files* gets their keys."""

    def store_draft(encoded: Encoded) -> None:
        sha256 = file_sha256(encoded.path)
        with suppress(Unavailable):
            files.append(file := run.upload(f"{sha256}.mp4", encoded.path, "draft").key)
            run.write(lambda tx, job: store.add_draft(tx, job, encoded, file))

    uploads: list[Future[None]] = []
    with ThreadPoolExecutor(1) as thread:
        yield lambda encoded: uploads.append(thread.submit(store_draft, encoded))
    for upload in uploads:
        upload.result()


def drop_drafts(run: Run, files: Sequence[str]) -> None:
    """Once the job has ended. The sweep would do it too, but would note it in every job's trail."""
    with suppress(Unavailable):
        for file in files if run.job.state.is_terminal else ():
            run.backend.storage.delete(file)
