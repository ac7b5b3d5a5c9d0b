"""Bring each source into the scratch folder, counting its bytes as they arrive."""

from __future__ import annotations

import hashlib
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from pathlib import Path

from cutline.errors import InvalidInput, NotFound
from cutline.imaging.records import Selection
from cutline.pipelines.pictures.records import Source
from cutline.pipelines.pictures.work import Asset, PictureWork
from cutline.pipelines.run import Run
from cutline.store import assets
from cutline.store.assets import FetchedSource
from cutline.store.warnings import reset_warnings

CHUNK_BYTES = 64 * 1024


def fetch(run: Run, work: PictureWork) -> dict[str, int]:
    """A source whose asset an earlier attempt finished is not fetched again."""
    run.policy_version = work.policy.version
    run.write(reset_warnings)
    earlier = run.write(lambda tx, job: assets.recorded_sources(tx, job.id))
    _load_cached(run, work, {source.source_id for source in earlier.values()})
    for position, source in enumerate(work.sources):
        if position in earlier and earlier[position].source_id in work.assets:
            work.fetched[position] = earlier[position]
            continue
        run.checkpoint("before_download", progress=position / len(work.sources))
        path = run.scratch / f"source-{position}"
        _transfer(run, source, path)
        with path.open("rb") as file:
            source_id = hashlib.file_digest(file, "sha256").hexdigest()
        work.fetched[position] = FetchedSource(source_id=source_id, bytes=path.stat().st_size)
        work.originals.setdefault(source_id, (path, source.name))
    run.write(lambda tx, job: assets.record_sources(tx, job, work.fetched))
    _load_cached(run, work, work.originals.keys() - work.assets.keys())
    return {"pictures": len(work.sources), "cached": len(work.assets)}


def _transfer(run: Run, source: Source, destination: Path) -> None:
    def count(size: int) -> None:
        run.meter.count(source=size)
        run.tick("while_downloading")

    if source.kind == "url":
        _download(run, source.location, destination, count)
        return
    with destination.open("wb") as file:
        for chunk in _read_file(source) if source.kind == "path" else _read_upload(run, source):
            count(len(chunk))
            file.write(chunk)


def _download(run: Run, url: str, destination: Path, count: Callable[[int], None]) -> None:
    from cutline.fetching.download import download  # Most command-line runs need no HTTP client.

    download(
        url,
        destination,
        allow=run.settings.allow_list,
        seconds=run.settings.fetch_seconds,
        on_bytes=count,
        tick=lambda: run.tick("while_downloading"),
    )


def _read_file(source: Source) -> Iterator[bytes]:
    try:
        with Path(source.location).open("rb") as file:
            while chunk := file.read(CHUNK_BYTES):
                yield chunk
    except OSError as error:
        raise InvalidInput(f"{source.name}: cannot be read ({error.strerror}).") from None


def _read_upload(run: Run, source: Source) -> Iterator[bytes]:
    try:
        return run.storage.read(source.location)
    except NotFound:
        raise InvalidInput(f"{source.name}: the upload is no longer stored.", code="missing_source") from None


def _load_cached(run: Run, work: PictureWork, source_ids: Collection[str]) -> None:
    if not source_ids:
        return
    for cached in run.write(lambda tx, job: assets.use_assets(tx, job.tenant, source_ids, work.recipe)):
        run.checkpoint("before_download")
        path = run.scratch / f"asset-{cached.source_id}"
        with suppress(NotFound):  # The index is written before the file, and pruned after it.
            run.storage.download(cached.key, path)
            selection = Selection.model_validate(cached.selection)
            work.assets[cached.source_id] = Asset(path=path, selection=selection, cached=True)
