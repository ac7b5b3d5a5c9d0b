"""Finds out whether the pictures of an otherwise unchanged listing have changed behind their addresses."""

from __future__ import annotations

import hashlib
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import timedelta
from pathlib import Path
from typing import Any

from cutline.backend import Backend
from cutline.errors import CutlineError, TooLarge
from cutline.jobs.batches import Batch, BatchState, Item, ItemState, Spent
from cutline.maintenance.batches.ceilings import allowances
from cutline.store import assets
from cutline.store.batching import batch_items, batches
from cutline.store.batching.batch_items import CurrentVideo
from cutline.store.batching.batch_ledger import Ledger

ITEMS_PER_TURN = 24
REQUESTS_AT_ONCE = 6
CLAIM = timedelta(seconds=60)
WORKER_TURN_SECONDS = 2
WATCH_SECONDS = 0.25
MAX_ETAG_CHARACTERS = 200


class _Stopped(Exception):
    """The batch, or this process, no longer wants the answer."""


@dataclass(kw_only=True)
class _Check:
    item: Item
    video: CurrentVideo | None
    source_ids: Sequence[str]
    same: bool | None = None
    bytes: int = 0
    etags: dict[str, str] = field(default_factory=dict)


def check_for_workers(backend: Backend) -> None:
    """Take turns among the running batches, for a short while."""
    give_up = time.monotonic() + WORKER_TURN_SECONDS
    while time.monotonic() < give_up:
        with backend.database.read() as tx:
            waiting = [batch for batch in batches.running_for_workers(tx) if batch.counts.get("checking")]
        if not sum(check_pictures(backend, batch.id) for batch in waiting):
            return


def check_pictures(backend: Backend, batch_id: str, stopping: Callable[[], bool] = lambda: False) -> int:
    """Settle some items as unchanged or pending, and return how many were taken.

    A picture that cannot be fetched counts as changed, so that a job reports the cause.
    """
    with backend.database.write() as tx:
        ledger = Ledger(tx, batch_id)
        if ledger.batch.state is not BatchState.RUNNING:
            return 0
        limits = allowances(ledger, ledger.settle(), backend.settings.batches)
        left = [limit.free for limit in limits if limit.unit == "bytes"]
        if min(left, default=1) <= 0:
            return 0
        items = batch_items.claim_checks(tx, batch_id, until=tx.now + CLAIM, limit=ITEMS_PER_TURN)
    if not items:
        return 0
    checks = _prepare(backend, items)
    comparer = _Comparer(backend, ledger.batch, checks, stopping, min(left, default=float("inf")))
    with ThreadPoolExecutor(REQUESTS_AT_ONCE) as threads:
        list(threads.map(comparer.compare, checks))
    with backend.database.write() as tx:
        _record(Ledger(tx, batch_id), checks)
    return len(items)


def _prepare(backend: Backend, items: Sequence[Item]) -> list[_Check]:
    checks = []
    with backend.database.read() as tx:
        videos = batch_items.current_videos(tx, [item.listing_key for item in items if item.listing_key])
        for item in items:
            video = videos.get(item.listing_key or "")
            sources = assets.recorded_sources(tx, video.job_id) if video else {}
            source_ids = [sources[position].source_id for position in sorted(sources)]
            checks.append(_Check(item=item, video=video, source_ids=source_ids))
    return checks


def _record(ledger: Ledger, checks: Sequence[_Check]) -> None:
    tx = ledger.tx
    by_position = {check.item.position: check for check in checks}
    moves: list[tuple[Item, ItemState, dict[str, Any]]] = []
    for item in batch_items.items_at(tx, ledger.batch.id, by_position):
        check = by_position[item.position]
        if item.state is not ItemState.CHECKING:
            continue
        if check.same and check.video:
            moves.append((item, ItemState.UNCHANGED, {"job_id": check.video.job_id}))
            if check.etags != (check.video.etags or {}):
                batch_items.remember_etags(tx, check.video.job_id, check.etags)
        else:
            state = ItemState.CHECKING if check.same is None else ItemState.PENDING
            moves.append((item, state, {"checking_until": None}))
    ledger.move_items(moves)
    ledger.spend(Spent(bytes=sum(check.bytes for check in checks)))


class _Comparer:
    def __init__(
        self,
        backend: Backend,
        batch: Batch,
        checks: Sequence[_Check],
        stopping: Callable[[], bool],
        bytes_left: float,
    ) -> None:
        self._backend = backend
        self._batch = batch
        self._checks = checks
        self._stopping = stopping
        self._bytes_left = bytes_left
        self._watch_at = time.monotonic() + WATCH_SECONDS
        self._halted = False

    def compare(self, check: _Check) -> None:
        item, video = check.item, check.video
        if not video or video.fingerprint != item.fingerprint or len(check.source_ids) != len(item.images):
            check.same = False
            return
        with suppress(_Stopped):
            try:
                pairs = zip(item.images, check.source_ids, strict=True)
                check.same = all(self._is_same(check, *pair, video.etags or {}) for pair in pairs)
            except (CutlineError, OSError):
                check.same = False

    def _is_same(self, check: _Check, image: str, source_id: str, etags: Mapping[str, str]) -> bool:
        self._tick()
        if image.startswith("/"):
            with Path(image).open("rb") as file:
                return self._digest(check, iter(lambda: file.read(1 << 18), b"")) == source_id

        from cutline.fetching.http import stream

        settings, known = self._backend.settings, etags.get(source_id)
        with stream(
            "GET",
            image,
            allow=settings.allow_list,
            seconds=settings.fetch_seconds,
            tick=self._tick,
            headers={"If-None-Match": known} if known else None,
        ) as response:
            if known and response.status == 304:
                check.etags[source_id] = known
                return True
            # A weak tag does not vouch for the bytes.
            etag = response.headers.get("ETag", "")
            if etag.startswith('"') and etag.isascii() and len(etag) <= MAX_ETAG_CHARACTERS:
                check.etags[source_id] = etag
            return response.status in (200, 203) and self._digest(check, response.chunks) == source_id

    def _digest(self, check: _Check, chunks: Iterator[bytes]) -> str:
        digest = hashlib.sha256()
        for chunk in chunks:
            check.bytes += len(chunk)
            if check.bytes > self._batch.budget.max_source_bytes:
                raise TooLarge("The pictures are over a job's budget.")
            digest.update(chunk)
            self._tick()
        return digest.hexdigest()

    def _tick(self) -> None:
        if time.monotonic() >= self._watch_at:
            self._watch_at = time.monotonic() + WATCH_SECONDS
            with self._backend.database.read() as tx:
                self._halted = batches.get_batch(tx, self._batch.id).state is not BatchState.RUNNING
        if self._halted or self._stopping() or sum(check.bytes for check in self._checks) >= self._bytes_left:
            raise _Stopped
