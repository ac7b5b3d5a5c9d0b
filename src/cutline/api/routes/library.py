"""`/v1/search` and `/v1/library`."""

from __future__ import annotations

import threading
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Annotated

from fastapi import APIRouter, FastAPI, Form, Query, Request, UploadFile
from pydantic import Field

from cutline.api.dependencies import AppBackend, CurrentCaller, PathId
from cutline.api.problems import problems
from cutline.errors import QuotaExceeded
from cutline.jobs.names import RecordId
from cutline.library import query
from cutline.service.clips import library, search
from cutline.service.clips.librarian import Librarian
from cutline.service.clips.library import EntryView, NewTag, Retagging, TagName
from cutline.service.pages import DEFAULT_PAGE_SIZE, MAX_PAGE_SIZE

MAX_UPLOAD_BYTES = 500_000_000
# Each holds one of the server's threads while its clip is decoded.
MAX_UPLOADS_AT_ONCE = 8


@asynccontextmanager
async def lifespan(app: FastAPI) -> AsyncIterator[None]:
    app.state.clip_uploads = threading.Semaphore(MAX_UPLOADS_AT_ONCE)
    with Librarian(app.state.backend, actor="api") as app.state.librarian:
        yield


router = APIRouter(prefix="/v1", tags=["library"], lifespan=lifespan)


class SearchParameters(query.Query):
    cursor: RecordId | None = Field(None, description="The `next_cursor` of the page before.")
    limit: int = Field(DEFAULT_PAGE_SIZE, ge=1, le=MAX_PAGE_SIZE)


@router.get("/search")
def search_library(
    backend: AppBackend, caller: CurrentCaller, asked: Annotated[SearchParameters, Query()]
) -> search.SearchResults:
    """Find clips by what they show and say, best first. Without a query, list them, newest first."""
    return search.search(backend, caller, asked, cursor=asked.cursor, limit=asked.limit)


@router.post("/library", max_body_size=MAX_UPLOAD_BYTES, responses=problems(429))
def add_clip(
    request: Request,
    caller: CurrentCaller,
    file: UploadFile,
    labels: Annotated[str, Form(description="Visual labels to choose from, separated by commas.")] = "",
) -> EntryView:
    """Add an MP4, MOV or WebM clip, and queue its analyses. The same bytes give the same entry."""
    librarian: Librarian = request.app.state.librarian
    if not request.app.state.clip_uploads.acquire(blocking=False):
        raise QuotaExceeded(f"This server is already checking {MAX_UPLOADS_AT_ONCE} clips. Try again soon.")
    try:
        own_labels = labels.split(",") if labels else ()
        return librarian.add_upload(caller, file.file, name=file.filename or "clip", labels=own_labels)
    finally:
        request.app.state.clip_uploads.release()


@router.get("/library/{clip_id}")
def get_clip(backend: AppBackend, caller: CurrentCaller, clip_id: PathId) -> EntryView:
    """A clip's facts, tags and analyses, by its id or its job's. That job serves its video and poster."""
    return library.get_entry(backend, caller, clip_id)


@router.post("/library/{clip_id}/tags", responses=problems(409))
def add_tag(backend: AppBackend, caller: CurrentCaller, clip_id: PathId, tag: NewTag) -> EntryView:
    """Add a tag of your own. Needs the operator role."""
    return library.add_tag(backend, caller, clip_id, tag)


@router.post("/library/{clip_id}/tags/reject", responses=problems(409))
def reject_tag(backend: AppBackend, caller: CurrentCaller, clip_id: PathId, tag: TagName) -> EntryView:
    """Keep a wrong tag out of searches, also after re-tagging. Needs the operator role."""
    return library.judge_tag(backend, caller, clip_id, "reject", tag)


@router.post("/library/{clip_id}/tags/restore", responses=problems(409))
def restore_tag(backend: AppBackend, caller: CurrentCaller, clip_id: PathId, tag: TagName) -> EntryView:
    """Take back a rejection. Needs the operator role."""
    return library.judge_tag(backend, caller, clip_id, "restore", tag)


@router.post("/library/{clip_id}/retag", status_code=202)
def retag_clip(
    backend: AppBackend, caller: CurrentCaller, clip_id: PathId, wanted: Retagging | None = None
) -> EntryView:
    """Queue analyses with today's models. Added and rejected tags stay. Needs the operator role."""
    return library.retag(backend, caller, clip_id, wanted or Retagging())
