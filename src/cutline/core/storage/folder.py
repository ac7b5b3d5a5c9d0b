"""Objects in a folder on this machine."""

from __future__ import annotations

import errno
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import obstore
from obstore.exceptions import BaseError
from obstore.store import LocalStore

from cutline.core.storage.errors import gone, unavailable

_CAUSES = {
    errno.ENOSPC: "no space is left on its disk",
    errno.EDQUOT: "no space is left on its disk",
    errno.EACCES: "Cutline's user has no permission for its folder",
    errno.EROFS: "its disk is read-only",
    errno.EMFILE: "Cutline has too many files open",
}


class Folder:
    def __init__(self, path: Path) -> None:
        self._path = path
        with _translated("open"):
            self._store = LocalStore(path, mkdir=True)

    def put(self, key: str, content: Path | bytes) -> None:
        with _translated("write to"):
            obstore.put(self._store, key, content, max_concurrency=2)
            _flush(self._path / key)
            _flush((self._path / key).parent)

    def read(self, key: str, start: int, end: int | None, chunk_bytes: int) -> Iterator[bytes]:
        with _translated("read from", missing=key):
            found = obstore.get(self._store, key, options={} if end is None else {"range": (start, end)})
        return _chunks(found, chunk_bytes)

    def sizes(self, prefix: str) -> dict[str, int]:
        with _translated("list"):
            return {found["path"]: found["size"] for found in obstore.list(self._store, prefix).collect()}

    def delete(self, key: str) -> None:
        with _translated("delete from"), suppress(FileNotFoundError):
            obstore.delete(self._store, key)


def _chunks(found: obstore.GetResult, chunk_bytes: int) -> Iterator[bytes]:
    with _translated("read from"):
        for chunk in found.stream(min_chunk_size=chunk_bytes):
            yield bytes(chunk)


def _flush(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


@contextmanager
def _translated(action: str, *, missing: str | None = None) -> Iterator[None]:
    try:
        yield
    except (BaseError, OSError) as error:
        if missing and isinstance(error, FileNotFoundError):
            raise gone(missing) from error
        # The library gives the system's words, but not its number.
        known = (cause for number, cause in _CAUSES.items() if os.strerror(number) in str(error))
        raise unavailable(action, next(known, "it did not work")) from error
