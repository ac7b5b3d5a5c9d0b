"""Looking at batches, and at what became of each listing."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from pydantic import Field

from cutline.base.errors import InvalidInput
from cutline.base.spreadsheet import csv_lines
from cutline.base.validation import View
from cutline.core.access.caller import Caller
from cutline.core.backend import Backend
from cutline.core.service.pages import DEFAULT_PAGE_SIZE, Page, page_of
from cutline.features.batches.records import Item, ItemState
from cutline.features.batches.service.views import BatchItem, BatchView, shown_state, view_batch, view_items
from cutline.features.batches.store import batches, videos
from cutline.features.batches.store import items as item_store

ITEMS_PER_READ = 500
CSV_FIELDS = (
    *("row", "reference", "title", "price", "currency", "was_price", "price_from", "price_until"),
    *("state", "reason", "message", "job_id", "superseded_by"),
)


class SavedVideo(NamedTuple):
    sha256: str
    file: str


class BatchReport(BatchView):
    items: list[BatchItem]


class Standings(View):
    """The videos of a batch's `succeeded` and `unchanged` listings, by how they stand now."""

    current: int = 0
    pending: int = Field(0, description="Current, and waiting for approval.")
    rejected: int = 0
    withdrawn: int = 0
    outdated: int = 0
    removed: int = Field(0, description="Erased, deleted or expired.")


def get_standings(backend: Backend, caller: Caller, batch_id: str) -> Standings:
    with backend.database.read() as tx:
        batch = batches.get_batch(tx, batch_id, tenant=caller.scope)
        return Standings(**videos.count_standings(tx, batch.id))


def get_batch(backend: Backend, caller: Caller, batch_id: str) -> BatchView:
    with backend.database.read() as tx:
        return view_batch(tx, batches.get_batch(tx, batch_id, tenant=caller.scope))


def list_batches(
    backend: Backend, caller: Caller, *, cursor: str | None = None, limit: int = DEFAULT_PAGE_SIZE
) -> Page[BatchView]:
    """Newest first."""
    with backend.database.read() as tx:
        found = batches.list_batches(tx, caller.scope, before=cursor, limit=limit + 1)
        return page_of([view_batch(tx, batch) for batch in found], limit, lambda batch: batch.id)


def list_items(
    backend: Backend,
    caller: Caller,
    batch_id: str,
    *,
    state: ItemState | None = None,
    cursor: str | None = None,
    limit: int = DEFAULT_PAGE_SIZE,
) -> Page[BatchItem]:
    """In the feed's order."""
    if cursor is not None and not (cursor.isascii() and cursor.isdigit() and len(cursor) < 10):
        raise InvalidInput("The cursor is not one that this list gave.")
    with backend.database.read() as tx:
        batch = batches.get_batch(tx, batch_id, tenant=caller.scope)
        states = [stored for stored in ItemState if shown_state(stored, batch) is state] if state else None
        found = item_store.read_items(tx, batch.id, states=states, after=int(cursor or 0), limit=limit + 1)
        return page_of(
            view_items(tx, backend.settings, caller, batch, found), limit, lambda item: str(item.position)
        )


def each_item(
    backend: Backend, caller: Caller, batch_id: str, state: ItemState | None = None
) -> Iterator[BatchItem]:
    cursor = None
    while True:
        page = list_items(backend, caller, batch_id, state=state, cursor=cursor, limit=ITEMS_PER_READ)
        yield from page.items
        if (cursor := page.next_cursor) is None:
            return


def stored_items(backend: Backend, batch_id: str, at_once: int = ITEMS_PER_READ) -> Iterator[list[Item]]:
    """Some at a time, with no transaction open in between. The caller has checked whose batch it is."""
    after = 0
    while True:
        with backend.database.read() as tx:
            items = item_store.read_items(tx, batch_id, after=after, limit=at_once)
        if not items:
            return
        yield items
        after = items[-1].position


def batch_report(
    backend: Backend, caller: Caller, batch_id: str, state: ItemState | None = None
) -> BatchReport:
    batch = get_batch(backend, caller, batch_id)
    return BatchReport(**dict(batch), items=list(each_item(backend, caller, batch_id, state)))


def results_csv(
    backend: Backend,
    caller: Caller,
    batch_id: str,
    *,
    state: ItemState | None = None,
    files: Mapping[int, SavedVideo] | None = None,
) -> Iterator[str]:
    """A row for each listing, safe to open in a spreadsheet. *files* names saved videos by position."""
    get_batch(backend, caller, batch_id)  # So that a missing batch is refused before the first line.
    rows = (cells(item, batch_id, files) for item in each_item(backend, caller, batch_id, state))
    return csv_lines(header(files), rows)


def header(files: Mapping[int, SavedVideo] | None = None) -> list[str]:
    file = [] if files is None else ["file"]
    return [*CSV_FIELDS, "sha256", *file, "outdated", "warnings", "batch_id", "preset", "review"]


def cells(item: BatchItem, batch_id: str, files: Mapping[int, SavedVideo] | None = None) -> list[object]:
    sha256 = item.output and item.output.sha256
    return [
        *(getattr(item, field) for field in CSV_FIELDS),
        *([sha256] if files is None else files.get(item.position, [sha256, None])),
        item.outdated,
        " ".join(warning.message for warning in item.warnings),
        *(batch_id, item.preset, item.review),
    ]
