"""A folder of optimized images. It remembers which source made each, and so never overwrites another's."""

from __future__ import annotations

import hashlib
import itertools
import unicodedata
from pathlib import Path
from urllib.parse import unquote

from pydantic import ValidationError

from cutline.core.service.outputs import UnwritableOutput, check_writable, replace_file
from cutline.fetching.sources import display_name, is_url
from cutline.media.imaging.formats import ImageFormat
from cutline.media.imaging.records import Record, Selection

RECORDS = ".candidates"
_MAX_STEM_BYTES = 200
_SUFFIXES = {known.suffix for known in ImageFormat}


class OutputRecord(Record):
    """How one output came to be. It may be published by accident, so its *origin* is only a hash."""

    origin: str
    source_id: str
    output_id: str
    max_side: int | None
    selection: Selection


class ImageFolder:
    def __init__(self, path: Path) -> None:
        self._path = path
        try:
            (path / RECORDS).mkdir(parents=True, exist_ok=True)
            files = [file for file in path.iterdir() if file.suffix.lower() in _SUFFIXES]
            records = sorted((path / RECORDS).glob("*.json"))
        except OSError as error:
            raise UnwritableOutput(path, error.strerror) from None
        check_writable(path / "image")
        self._taken = {_folded(file.stem) for file in (*files, *records)}
        self._stems = {record.origin: file.stem for file in records if (record := self._record(file.stem))}

    def reserve(self, source: str) -> str:
        """The stem of the output of *source*: the one that it had before, or one that nothing has."""
        if (origin := origin_of(source)) not in self._stems:
            wanted = _natural_stem(source)
            stems = itertools.chain([wanted], (f"{wanted}-{number}" for number in itertools.count(2)))
            self._stems[origin] = next(stem for stem in stems if _folded(stem) not in self._taken)
            self._taken.add(_folded(self._stems[origin]))
        return self._stems[origin]

    def made_from(self, source: str) -> tuple[Path, OutputRecord] | None:
        """The earlier output of *source*, if it is still as it was written."""
        stem = self._stems.get(origin_of(source))
        if stem is None or (record := self._record(stem)) is None:
            return None
        path = self._output(stem, record)
        try:
            return (
                (path, record) if hashlib.sha256(path.read_bytes()).hexdigest() == record.output_id else None
            )
        except OSError:
            return None

    def store(self, source: str, data: bytes, record: OutputRecord) -> Path:
        """Write the output of *source* and its record, and remove an earlier one in another format."""
        earlier = self.made_from(source)
        path = self._output(self.reserve(source), record)
        if path.exists() and not (earlier and earlier[0] == path):
            # Someone else's file has come to have the name, or they have retouched ours.
            self._record_path(path.stem).unlink(missing_ok=True)
            del self._stems[record.origin]
            path = self._output(self.reserve(source), record)
        replace_file(self._record_path(path.stem), [record.model_dump_json(indent=2).encode()])
        replace_file(path, [data])
        if earlier and earlier[0] != path:
            earlier[0].unlink()
        return path

    def _output(self, stem: str, record: OutputRecord) -> Path:
        return self._path / (stem + record.selection.chosen.format.suffix)

    def _record_path(self, stem: str) -> Path:
        return self._path / RECORDS / f"{stem}.json"

    def _record(self, stem: str) -> OutputRecord | None:
        try:
            return OutputRecord.model_validate_json(self._record_path(stem).read_bytes())
        except (OSError, ValidationError):
            return None


def origin_of(source: str) -> str:
    place = source if is_url(source) else str(Path(source).resolve())
    return hashlib.sha256(place.encode(errors="surrogateescape")).hexdigest()


def _natural_stem(source: str) -> str:
    stem = Path(unquote(display_name(source)) if is_url(source) else source).stem
    stem = "".join(character for character in stem if character.isprintable()).lstrip(".")
    return stem.encode()[:_MAX_STEM_BYTES].decode(errors="ignore") or "image"


def _folded(stem: str) -> str:
    """Names that differ only in case or in how accents are stored are one file on macOS."""
    return unicodedata.normalize("NFC", stem).casefold()
