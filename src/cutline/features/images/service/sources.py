"""Checking a request's pictures: files, folders, URLs and uploads."""

from __future__ import annotations

from pathlib import Path

from cutline.base.errors import Forbidden, InvalidInput, NotFound
from cutline.base.paths import user_path
from cutline.base.warning import Warn
from cutline.core.access.caller import Caller
from cutline.core.backend import Backend
from cutline.core.service.local import path_or_url
from cutline.features.images.records import MAX_PICTURES, Source
from cutline.features.images.service.images import upload_source
from cutline.fetching.sources import check_url, expand_sources, is_url
from cutline.media.imaging.formats import IMAGE_SUFFIXES


def local_source(given: str | Path) -> Source:
    """A file, folder or URL, as named on the command line or in Python."""
    if is_url(given):
        return Source(kind="url", location=str(given))
    if not str(given):
        raise InvalidInput("A source is empty: give a file, a folder or a URL.")
    return Source.model_construct(kind="path", location=str(user_path(given)))


def resolve_source(backend: Backend, caller: Caller, source: Source, warn: Warn) -> list[Source]:
    if source.kind == "url":
        return [Source(kind="url", location=check_url(source.location))]
    if source.kind == "stored":
        return [source]
    if source.kind == "upload":
        try:
            return [upload_source(backend, caller, source.location)]
        except NotFound as error:
            raise InvalidInput(error.message, code="unknown_image") from None
    if not caller.may_read_paths:
        raise Forbidden("Only the command line and the Python API read local files.")
    files = expand_sources([source.location], suffixes=IMAGE_SUFFIXES, limit=MAX_PICTURES, warn=warn)
    return [Source(kind="path", location=file) for file in files]


def given_source(given: object) -> Source:
    return local_source(path_or_url(given, "a source"))
