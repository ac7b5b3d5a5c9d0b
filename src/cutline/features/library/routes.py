"""`/v1/search` and `/v1/library`."""

from __future__ import annotations

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing
from functools import partial
from typing import Annotated

from anyio import to_thread
from fastapi import APIRouter, FastAPI, Query, Request
from pydantic import Field

from cutline.base.turns import Turns
from cutline.core.access.caller import Role
from cutline.core.jobs.names import RecordId
from cutline.core.service.pages import DEFAULT_PAGE_SIZE, MAX_PAGE_SIZE
from cutline.features.library import query
from cutline.features.library.service import entries, search
from cutline.features.library.service.entries import EntryView, NewTag, Retagging, TagName
from cutline.features.library.service.librarian import Librarian
from cutline.features.quotas.records import StoredKind
from cutline.features.quotas.service.storage import delete_stored
from cutline.web.dependencies import AppBackend, CurrentCaller, PathId
from cutline.web.problems import problems
from cutline.web.turns import SlowLane, in_turn
from cutline.web.uploads import FRAMING_BYTES, openapi_form, uploaded_form

MAX_UPLOAD_BYTES = 500_000_000

_by_meaning = SlowLane("meaning", threads=2)


@asynccontextmanager
async def lifespan(app: FastAPI) -> AsyncIterator[None]:
    app.state.librarians = set()
    with closing(Turns(1, "clip")) as app.state.clip_turns:
        yield
        for librarian in list(app.state.librarians):
            librarian.stop()


router = APIRouter(prefix="/v1", tags=["library"], lifespan=lifespan)


class SearchParameters(query.Query):
    cursor: RecordId | None = Field(None, description="The `next_cursor` of the page before.")
    limit: int = Field(DEFAULT_PAGE_SIZE, ge=1, le=MAX_PAGE_SIZE)


@router.get("/search", responses=problems(409))
async def search_library(
    backend: AppBackend, caller: CurrentCaller, asked: Annotated[SearchParameters, Query()]
) -> search.SearchResults:
    """Find clips by what they show and say, best first. Without a query, list them, newest first."""
    run = partial(search.search, backend, caller, asked, cursor=asked.cursor, limit=asked.limit)
    return await (_by_meaning(run) if asked.meaning else to_thread.run_sync(run))


@router.post(
    "/library",
    max_body_size=MAX_UPLOAD_BYTES + FRAMING_BYTES,
    responses=problems(429),
    openapi_extra=openapi_form(labels="Visual labels to choose from, separated by commas."),
)
async def add_clip(request: Request, backend: AppBackend, caller: CurrentCaller) -> EntryView:
    """Add an MP4, MOV or WebM clip, and queue its analyses. The same bytes give the same entry."""
    caller.require(Role.SUBMITTER)
    state = request.app.state

    def add() -> EntryView:
        """Each clip has a media process of its own, so that none waits for another tenant's long one."""
        labels = str(form["labels"]).split(",") if form.get("labels") else ()
        with Librarian(backend, actor="api") as librarian:
            state.librarians.add(librarian)
            try:
                return librarian.add_upload(caller, file.file, name=file.filename or "clip", labels=labels)
            finally:
                state.librarians.discard(librarian)

    async with uploaded_form(request, MAX_UPLOAD_BYTES) as (file, form):
        return await in_turn(state.clip_turns, caller.tenant, add)


@router.get("/library/{clip_id}")
def get_clip(backend: AppBackend, caller: CurrentCaller, clip_id: PathId) -> EntryView:
    """A clip's facts, tags and analyses, by its id or its job's. That job serves its video and poster."""
    return entries.get_entry(backend, caller, clip_id)


@router.delete("/library/{clip_id}", status_code=204, responses=problems(409))
def delete_clip(backend: AppBackend, caller: CurrentCaller, clip_id: PathId) -> None:
    """Delete an added clip, with its tags. Its job's record and trail stay. Needs the operator role."""
    delete_stored(backend, caller, StoredKind.CLIPS, clip_id)


@router.post("/library/{clip_id}/tags", responses=problems(409))
def add_tag(backend: AppBackend, caller: CurrentCaller, clip_id: PathId, tag: NewTag) -> EntryView:
    """Add a tag of your own. Needs the operator role."""
    return entries.add_tag(backend, caller, clip_id, tag)


@router.post("/library/{clip_id}/tags/reject", responses=problems(409))
def reject_tag(backend: AppBackend, caller: CurrentCaller, clip_id: PathId, tag: TagName) -> EntryView:
    """Keep a wrong tag out of searches, also after re-tagging. Needs the operator role."""
    return entries.judge_tag(backend, caller, clip_id, "reject", tag)


@router.post("/library/{clip_id}/tags/restore", responses=problems(409))
def restore_tag(backend: AppBackend, caller: CurrentCaller, clip_id: PathId, tag: TagName) -> EntryView:
    """Take back a rejection. Needs the operator role."""
    return entries.judge_tag(backend, caller, clip_id, "restore", tag)


@router.post("/library/{clip_id}/retag", status_code=202)
def retag_clip(
    backend: AppBackend, caller: CurrentCaller, clip_id: PathId, wanted: Retagging | None = None
) -> EntryView:
    """Queue analyses with today's models. Added and rejected tags stay. Needs the operator role."""
    return entries.retag(backend, caller, clip_id, wanted or Retagging())
