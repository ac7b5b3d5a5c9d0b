"""Objects in an S3 bucket, reached through AWS's own library, so that it is configured as their tools are."""

from __future__ import annotations

import io
import logging
import os
import re
import socket
import ssl
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

import boto3
import botocore.session
from boto3.s3.transfer import TransferConfig
from botocore import exceptions
from botocore.config import Config

from cutline.base.errors import InvalidInput, NotFound, causes
from cutline.core.storage.bucket_causes import cause_of, code_of
from cutline.core.storage.errors import gone, unavailable
from cutline.fetching.proxy import Proxy

CONNECTIONS = 64
UNSENT_BYTES = 128 * 1024
RETRY_SECONDS = 0.1

# The library's threads would hold up the exit of a process that has abandoned an upload.
_UPLOADS = TransferConfig(use_threads=False, preferred_transfer_client="classic")

log = logging.getLogger(__name__)


class Bucket:
    """A transfer ends after *silence* seconds in which nothing moved, however long it takes otherwise."""

    def __init__(self, url: str, *, proxy: Proxy | None, silence: float, retries: int) -> None:
        parts = urlsplit(url)
        if not re.fullmatch(r"[\w.-]+", parts.netloc):
            raise InvalidInput("The storage URL must be s3://bucket or s3://bucket/prefix.")
        self._name = parts.netloc
        self._root = _as_folder(unquote(parts.path))
        self._proxy = proxy
        self._silence = silence
        self._retries = retries

    def put(self, key: str, content: Path | bytes) -> None:
        with (
            _translated("write to"),
            content.open("rb") if isinstance(content, Path) else io.BytesIO(content) as file,
        ):
            self._client.upload_fileobj(file, self._name, self._root + key, Config=_UPLOADS)

    def read(self, key: str, start: int, end: int | None, chunk_bytes: int) -> Iterator[bytes]:
        wanted = {} if end is None else {"Range": f"bytes={start}-{end - 1}"}

        def chunks() -> Iterator[bytes]:
            with _translated("read from", missing=key):
                found = self._client.get_object(Bucket=self._name, Key=self._root + key, **wanted)
                with closing(found["Body"]) as body:
                    yield b""
                    yield from body.iter_chunks(chunk_bytes)

        # Started here, so that a missing object raises at once, and dropping the rest closes the connection.
        next(started := chunks())
        return started

    def sizes(self, prefix: str) -> dict[str, int]:
        with _translated("list"):
            pages = self._client.get_paginator("list_objects_v2")
            return {
                found["Key"].removeprefix(self._root): found["Size"]
                for page in pages.paginate(Bucket=self._name, Prefix=self._root + _as_folder(prefix))
                for found in page.get("Contents", ())
                if not found["Key"].endswith("/")  # Consoles make these to stand for folders.
            }

    def delete(self, key: str) -> None:
        """One plain DELETE, since some stores lack `POST ?delete`. Some also answer 404 where S3 does not."""
        with suppress(NotFound), _translated("delete from", missing=key):
            self._client.delete_object(Bucket=self._name, Key=self._root + key)

    @cached_property
    def _client(self) -> Any:
        """Made at first use, as finding credentials can wait on the network. A failure is not kept."""
        config = Config(
            connect_timeout=self._silence,  # Each write of a request's body gets this long too.
            read_timeout=self._silence,
            retries={"mode": "standard", "total_max_attempts": 1},
            max_pool_connections=CONNECTIONS,
            proxies=dict.fromkeys(("http", "https"), self._proxy.url) if self._proxy else None,
            # Many stores refuse the newer checksums, or store their framing as part of the object.
            request_checksum_calculation="when_required",
            response_checksum_validation="when_required",
        )
        core = botocore.session.get_session()
        core.set_default_client_config(config)  # For the requests that assume a role, too.
        if not (core.get_config_variable("ca_bundle") or os.environ.get("REQUESTS_CA_BUNDLE")):
            # The machine's authorities, or SSL_CERT_FILE, in place of the library's own list.
            core.set_config_variable("ca_bundle", ssl.get_default_verify_paths().cafile)
        # AWS's command line reads AWS_REGION, and this library alone does not.
        session = boto3.Session(botocore_session=core, region_name=os.environ.get("AWS_REGION") or None)
        if session.get_credentials() is None:
            raise exceptions.NoCredentialsError
        client = session.client("s3")
        if self._proxy and not self._proxy.carries(urlsplit(client.meta.endpoint_url).hostname or ""):
            client = session.client("s3", config=Config(proxies={}))
        client.meta.events.register("needs-retry.s3", self._retry_in)
        client.meta.events.register("before-call.s3.HeadBucket", _follow_no_redirect)
        # Left alone, the system takes megabytes at once, and the time that they need to leave counts as
        # silence. The library has no public way to set this.
        with suppress(AttributeError):
            option = (socket.IPPROTO_TCP, socket.TCP_NOTSENT_LOWAT, UNSENT_BYTES)
            client._endpoint.http_session._socket_options.append(option)
        return client

    def _retry_in(
        self, *, attempts: int, response: Any, caught_exception: Exception | None, **_: object
    ) -> float | None:
        """Unlike the library's own rule, this waits only briefly, and never retries a timeout."""
        if caught_exception is None:
            is_retryable = response[0].status_code in (408, 429) or response[0].status_code >= 500
        else:
            is_retryable = not any(isinstance(cause, TimeoutError) for cause in causes(caught_exception))
        return RETRY_SECONDS * attempts if is_retryable and attempts <= self._retries else None


def _follow_no_redirect(*, context: dict[str, Any], **_: object) -> None:
    """After a redirect that names no region the library asks for it, and would do so again for ever."""
    context.setdefault("s3_redirect", {})["redirected"] = True


def _as_folder(prefix: str) -> str:
    return f"{prefix.strip('/')}/".lstrip("/")


@contextmanager
def _translated(action: str, *, missing: str | None = None) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # The library's errors have no common base, and include ValueError.
        # A 404 alone is not enough: a missing bucket and a wrong endpoint answer it too.
        if missing and code_of(error) == "NoSuchKey":
            raise gone(missing) from error
        # For the operator. Other errors may quote a header or a credential.
        said = str(error) if isinstance(error, exceptions.ClientError | exceptions.ConnectionError) else None
        log.info("storage.failed", extra={"error": type(error).__name__, "said": said})
        raise unavailable(action, cause_of(error)) from error
