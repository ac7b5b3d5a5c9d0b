"""Optimize many image files into a folder. This needs no database, and makes no job."""

from __future__ import annotations

import hashlib
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from cutline.base.checkpoint import Checkpoint, unchecked
from cutline.base.errors import CutlineError, InvalidInput
from cutline.base.fit import Fit
from cutline.base.warning import ResultWarning, Warn
from cutline.core.settings import Settings
from cutline.features.images.optimizing.folder import ImageFolder, OutputRecord, origin_of
from cutline.fetching.sources import display_name, expand_sources, is_url
from cutline.media.imaging.formats import IMAGE_SUFFIXES, ImageFormat
from cutline.media.imaging.normalize import inspect
from cutline.media.imaging.optimize import optimize_file, optimizing_warnings
from cutline.media.imaging.policy import ContentClass, ImagePolicy
from cutline.media.imaging.pool import spread
from cutline.media.imaging.reading import source_id
from cutline.media.imaging.records import EncoderSettings, Failure, Record


class OptimizedFile(Record):
    source: str
    path: Path
    format: ImageFormat
    width: int
    height: int
    bytes: int
    score: float
    content_class: ContentClass
    worst_tile: float
    settings: EncoderSettings
    policy_version: str
    source_id: str
    source_bytes: int


class FailedFile(Failure):
    source: str


class OptimizedFiles(Record):
    items: list[OptimizedFile]
    errors: list[FailedFile]
    warnings: list[ResultWarning]


@dataclass(frozen=True, kw_only=True)
class _Made:
    """*output* is the new file's content, or the path of an earlier one that is up to date."""

    output: bytes | Path
    record: OutputRecord
    source_bytes: int


def optimize_into(
    destination: Path,
    sources: Sequence[str],
    *,
    settings: Settings,
    policy: ImagePolicy,
    max_side: int | None,
    checkpoint: Checkpoint = unchecked,
) -> OptimizedFiles:
    """Write the smallest passing file for each of *sources*: files, folders and URLs.

    A source that fails is reported, and stops no other.

    Raises:
        InvalidInput: *destination* cannot be written.
    """
    warnings: list[ResultWarning] = []
    files, errors = _expand(sources, warnings.append)
    if not files:
        return OptimizedFiles(items=[], errors=errors, warnings=warnings)
    folder = ImageFolder(destination.absolute())
    outputs = {earlier[0].resolve() for file in files if (earlier := folder.made_from(file))}
    files = [file for file in files if is_url(file) or Path(file).resolve() not in outputs]
    fit = Fit(width=max_side, height=max_side) if max_side else None
    works = []
    for file in files:
        folder.reserve(file)  # In the order given, whichever finishes first.
        works.append(partial(_optimize, file, folder, settings, policy, fit))
    outcomes: dict[int, OptimizedFile | FailedFile] = {}
    changes: dict[int, Iterable[ResultWarning]] = {}
    for index, made in spread(works, checkpoint=checkpoint, bulk=True):
        outcomes[index] = made if isinstance(made, FailedFile) else _store(files[index], folder, made)
        if isinstance(made, _Made):
            name = display_name(files[index])
            changes[index] = optimizing_warnings(made.record.selection, name=name, fit=fit, policy=policy)
    ordered = [outcomes[index] for index in sorted(outcomes)]
    return OptimizedFiles(
        items=[outcome for outcome in ordered if isinstance(outcome, OptimizedFile)],
        errors=errors + [outcome for outcome in ordered if isinstance(outcome, FailedFile)],
        warnings=warnings + [warning for index in sorted(changes) for warning in changes[index]],
    )


def _expand(sources: Sequence[str], warn: Warn) -> tuple[list[str], list[FailedFile]]:
    files: dict[str, str] = {}
    errors = []
    for source in sources:
        try:
            for file in expand_sources([source], suffixes=IMAGE_SUFFIXES, limit=None, warn=warn):
                files.setdefault(origin_of(file), file)
        except InvalidInput as error:
            errors.append(_failed(source, error))
    return list(files.values()), errors


def _optimize(
    source: str,
    folder: ImageFolder,
    settings: Settings,
    policy: ImagePolicy,
    fit: Fit | None,
    checkpoint: Checkpoint,
) -> _Made | FailedFile:
    name, max_side = display_name(source), fit.width if fit else None
    try:
        with _on_disk(source, settings, checkpoint) as path:
            identity, size = source_id(path, name=name), path.stat().st_size
            if earlier := folder.made_from(source):
                output, record = earlier
                if (record.source_id, record.max_side, record.selection.policy_version) == (
                    identity,
                    max_side,
                    policy.version,
                ):
                    selection = record.selection.model_copy(update={"source": inspect(path, name=name)})
                    record = record.model_copy(update={"selection": selection})
                    return _Made(output=output, record=record, source_bytes=size)
            data, selection = optimize_file(path, name=name, fit=fit, policy=policy, checkpoint=checkpoint)
    except CutlineError as error:
        return _failed(source, error)
    record = OutputRecord(
        origin=origin_of(source),
        source_id=identity,
        output_id=hashlib.sha256(data).hexdigest(),
        max_side=max_side,
        selection=selection,
    )
    return _Made(output=data, record=record, source_bytes=size)


@contextmanager
def _on_disk(source: str, settings: Settings, checkpoint: Checkpoint) -> Iterator[Path]:
    if not is_url(source):
        yield Path(source)
        return
    from cutline.fetching.download import download

    with tempfile.TemporaryDirectory(prefix="cutline-") as scratch:
        path = Path(scratch, "source")
        download(
            source,
            path,
            allow=settings.allow_list,
            seconds=settings.fetch_seconds,
            on_bytes=lambda count: None,
            tick=lambda: checkpoint("while_downloading"),
            max_bytes=settings.budget.max_source_bytes,
            picture=True,
        )
        yield path


def _store(source: str, folder: ImageFolder, made: _Made) -> OptimizedFile | FailedFile:
    try:
        path = (
            made.output if isinstance(made.output, Path) else folder.store(source, made.output, made.record)
        )
    except CutlineError as error:
        return _failed(source, error)
    selection = made.record.selection
    return OptimizedFile(
        source=_shown(source),
        path=path,
        content_class=selection.content_class,
        policy_version=selection.policy_version,
        source_id=made.record.source_id,
        source_bytes=made.source_bytes,
        **selection.chosen.model_dump(exclude={"passed", "encode_seconds", "legibility"}),
    )


def _failed(source: str, error: CutlineError) -> FailedFile:
    return FailedFile(source=_shown(source), **Failure.of(error).model_dump())


def _shown(source: str) -> str:
    return display_name(source) if is_url(source) else source.encode(errors="backslashreplace").decode()
