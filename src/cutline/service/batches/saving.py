"""A batch's videos in a folder, named after their listings."""

from __future__ import annotations

import hashlib
import re
import unicodedata
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from cutline.backend import Backend
from cutline.errors import NotFound
from cutline.jobs.batches import ItemState
from cutline.jobs.record import Output, Purpose
from cutline.service.batches.results import each_item, get_batch, results_csv
from cutline.service.batches.views import BatchItem, view_items
from cutline.service.caller import Caller
from cutline.service.outputs import UnwritableOutput, check_writable, replace_file, save_published
from cutline.store.batching import batch_items, batches

RESULTS_FILE = "results.csv"
OUTDATED_FOLDER = "outdated"
MAX_NAME_CHARACTERS = 50
_WITHOUT_VIDEO = (ItemState.INVALID, ItemState.FAILED, ItemState.TIMED_OUT)


class FileNames:
    """Gives each reference a file name of its own, also where file names ignore case."""

    def __init__(self) -> None:
        self._owners: dict[str, str] = {}

    def stem(self, reference: str) -> str:
        stem = re.sub(r"[^\w.-]+", "-", reference)[:MAX_NAME_CHARACTERS].strip("-.")
        folded = unicodedata.normalize("NFKC", stem).casefold()
        if stem == reference and self._owners.setdefault(folded, reference) == reference:
            return stem
        return f"{stem or 'listing'}~{hashlib.sha256(reference.encode()).hexdigest()[:8]}"


def prepare_folder(folder: Path, *, feed: Path | None = None) -> None:
    if feed and (folder / RESULTS_FILE).resolve() == feed.resolve():
        raise UnwritableOutput(folder / RESULTS_FILE, "it is the feed")
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise UnwritableOutput(folder, error.strerror) from None
    check_writable(folder / RESULTS_FILE)


class VideoFolder:
    """Each file is replaced only by a whole one, and never by a video that has been superseded."""

    def __init__(self, backend: Backend, caller: Caller, batch_id: str, folder: Path) -> None:
        prepare_folder(folder)
        (folder / RESULTS_FILE).unlink(missing_ok=True)  # An interrupted run must not leave an earlier one's.
        self._backend, self._caller, self._batch_id, self._folder = backend, caller, batch_id, folder
        self._names = FileNames()
        self.saved: dict[int, str] = {}
        # Names are given in the feed's order, so that they do not depend on which job ends first.
        for item in each_item(backend, caller, batch_id):
            self._names.stem(item.reference or "")

    def save_jobs(self, job_ids: list[str]) -> None:
        """Save the videos of these jobs, as far as they made any."""
        with self._backend.database.read() as tx:
            batch = batches.get_batch(tx, self._batch_id)
            items = view_items(tx, batch, batch_items.items_of_jobs(tx, batch.id, job_ids))
        for item in items:
            self._save(item)

    def save_rest(self) -> None:
        """Save every video that is not there yet, those of unchanged listings too, and the results."""
        for state in (ItemState.SUCCEEDED, ItemState.UNCHANGED):
            for item in each_item(self._backend, self._caller, self._batch_id, state):
                self._save(item)
        self._set_aside_outdated()
        lines = results_csv(self._backend, self._caller, self._batch_id, files=self.saved)
        replace_file(self._folder / RESULTS_FILE, (line.encode() for line in lines))

    def _save(self, item: BatchItem) -> None:
        if (
            item.position in self.saved
            or item.superseded_by
            or _price_has_lapsed(item)
            or not (item.output and item.job_id and item.reference)
        ):
            return
        stem = self._names.stem(item.reference)
        video, poster = self._folder / f"{stem}.mp4", self._folder / f"{stem}.poster.jpg"
        with suppress(NotFound):  # Retention or erasure has taken it.
            if not (poster.exists() and _holds(video, item.output)):
                save_published(self._backend, self._caller, item.job_id, poster, Purpose.POSTER)
                save_published(self._backend, self._caller, item.job_id, video)
            self.saved[item.position] = video.name

    def _set_aside_outdated(self) -> None:
        """A video whose price can no longer be vouched for must not keep its usual name."""
        began = get_batch(self._backend, self._caller, self._batch_id).created_at.timestamp()
        current = set(self.saved.values())
        for item in each_item(self._backend, self._caller, self._batch_id):
            video = self._folder / f"{self._names.stem(item.reference or '')}.mp4"
            if video.name in current or not video.is_file():
                continue
            is_left_over = item.state in _WITHOUT_VIDEO and video.stat().st_mtime < began
            if is_left_over or (_price_has_lapsed(item) and item.output and _holds(video, item.output)):
                (self._folder / OUTDATED_FOLDER).mkdir(exist_ok=True)
                for path in filter(Path.exists, (video, video.with_suffix(".poster.jpg"))):
                    path.replace(self._folder / OUTDATED_FOLDER / path.name)


def _price_has_lapsed(item: BatchItem) -> bool:
    return item.price_until is not None and item.price_until <= datetime.now(UTC)


def _holds(path: Path, output: Output) -> bool:
    if not path.is_file() or path.stat().st_size != output.bytes:
        return False
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest() == output.sha256
