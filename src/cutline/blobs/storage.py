"""Reading and writing stored objects. An object appears whole or not at all."""

from __future__ import annotations

import os
import re
import shutil
import time
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta
from pathlib import Path
from urllib.parse import unquote, urlsplit

import obstore
from obstore.exceptions import BaseError
from obstore.store import LocalStore, S3Store

from cutline.blobs.keys import TENANT_AREAS
from cutline.errors import InvalidInput, NotFound, Unavailable

CHUNK_BYTES = 256 * 1024

# A job's own attempts do the patient retrying, so that an outage is reported and stays stoppable.
S3_RETRIES = 2
S3_CONNECT_SECONDS = 3
S3_SILENCE_SECONDS = 20
S3_BRIEF_SECONDS = 1

_PARTIAL_KEY = re.compile(rf"[^/]+/({'|'.join((*TENANT_AREAS, 'jobs'))})/.*[0-9a-f]{{16}}.*#\d+")


class StorageUnavailable(Unavailable):
    code = "storage_unavailable"


class Storage:
    """*url* is `s3://bucket/prefix`, configured by the usual `AWS_*` variables, or `file:///folder`."""

    def __init__(self, url: str, *, patient: bool = True) -> None:
        parts = urlsplit(url)
        self._store: LocalStore | S3Store
        self.folder: Path | None = None
        with _translated("open"):
            if parts.scheme == "file" and not parts.netloc:
                self.folder = Path(unquote(parts.path))
                self._store = LocalStore(self.folder, mkdir=True)
            elif parts.scheme == "s3":
                self._store = _s3(url, patient=patient)
            else:
                raise InvalidInput("The storage URL must start with s3:// or file:///.")

    def put(self, key: str, content: Path | bytes) -> None:
        """Store a file or bytes; durable once this returns."""
        with _translated("write to"):
            obstore.put(self._store, key, content, max_concurrency=2)
            if self.folder:
                _flush(self.folder / key)
                _flush((self.folder / key).parent)

    def read(self, key: str, *, start: int = 0, end: int | None = None) -> Iterator[bytes]:
        """The bytes from *start* up to *end*, in chunks. A missing object raises `NotFound` at once."""
        with _translated("read from", missing=key):
            found = obstore.get(self._store, key, options={} if end is None else {"range": (start, end)})
        return _chunks(found)

    def download(self, key: str, destination: Path) -> None:
        chunks = self.read(key)
        with destination.open("wb") as file:
            file.writelines(chunks)

    def keys(self, prefix: str) -> list[str]:
        with _translated("list"):
            return [found["path"] for found in obstore.list(self._store, prefix).collect()]

    def delete(self, key: str) -> None:
        with _translated("delete from"), suppress(FileNotFoundError):
            obstore.delete(self._store, key)

    def delete_under(self, prefix: str, *, keep: Collection[str] = ()) -> int:
        """Delete the objects under *prefix*, but for those to *keep*, and return how many there were."""
        unwanted = [key for key in self.keys(prefix) if key not in keep]
        for key in unwanted:
            self.delete(key)
        if self.folder and not any(key.startswith(f"{prefix}/") for key in keep):
            # A killed writer leaves a partial file, which no listing shows.
            shutil.rmtree(self.folder / prefix, ignore_errors=True)
        return len(unwanted)

    def delete_partial_files(self, *, older_than: timedelta) -> int:
        """Delete what killed writers left in a local folder. On S3, a lifecycle rule does this."""
        cutoff, deleted = time.time() - older_than.total_seconds(), 0
        for path in self.folder.rglob("*#*") if self.folder else ():
            with suppress(FileNotFoundError):
                is_ours = self.folder and _PARTIAL_KEY.fullmatch(path.relative_to(self.folder).as_posix())
                if is_ours and path.is_file() and path.stat().st_mtime <= cutoff:
                    path.unlink()
                    deleted += 1
        return deleted


def _s3(url: str, *, patient: bool) -> S3Store:
    silence = timedelta(seconds=S3_SILENCE_SECONDS if patient else S3_BRIEF_SECONDS)
    endpoint = os.environ.get("AWS_ENDPOINT_URL") or os.environ.get("AWS_ENDPOINT", "")
    return S3Store.from_url(
        url,
        client_options={
            "allow_http": endpoint.startswith("http://"),
            "connect_timeout": min(silence, timedelta(seconds=S3_CONNECT_SECONDS)),
            "read_timeout": silence,
            "timeout": timedelta(hours=1),  # Counts the whole body, which a slow viewer drags out.
        },
        retry_config={"max_retries": S3_RETRIES if patient else 0, "retry_timeout": silence},
    )


def _chunks(found: obstore.GetResult) -> Iterator[bytes]:
    with _translated("read from"):
        for chunk in found.stream(min_chunk_size=CHUNK_BYTES):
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
            raise NotFound(f"The stored file {missing} is gone.") from error
        # The library's own text names the server and the bucket, which are not for a tenant's eyes.
        cause = (
            "no space is left on its disk" if "No space left" in str(error) else "it did not work or answer"
        )
        raise StorageUnavailable(f"Could not {action} the storage: {cause}.") from error
