"""Scores every scene of a tenant's library against a description."""

from __future__ import annotations

import threading
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from cutline.base.errors import CutlineError, Unavailable
from cutline.core.backend import Backend
from cutline.core.store.database import Transaction
from cutline.features.library.settings import TAGGING
from cutline.features.library.store import embeddings
from cutline.features.library.store.embeddings import Shard
from cutline.media.processes.pool import MediaPool
from cutline.media.processes.process import Supervision
from cutline.media.processes.tasks import TaskModule
from cutline.media.tagging.records import Description
from cutline.media.tagging.settings import installed

if TYPE_CHECKING:
    from cutline.media.tagging import tasks as tagging
else:
    tagging = TaskModule("cutline.media.tagging.tasks")

IDLE_SECONDS = 600
RECHECK_SECONDS = 30
MAX_DESCRIBING_SECONDS = 600  # The first also downloads the model.
MAX_HELD_BYTES = 400_000_000
ROWS_AT_ONCE = 128  # As floats, they fit the processor's cache.

SCENE = np.dtype([("key", "i8"), ("score", "f4"), ("start", "f4"), ("end", "f4")])


@dataclass(frozen=True)
class _Held:
    """One shard's scenes, with a row of *vectors* for each."""

    scenes: NDArray[Any]
    vectors: NDArray[np.int8]
    lengths: NDArray[np.float32]

    @property
    def bytes(self) -> int:
        return self.scenes.nbytes + self.vectors.nbytes + self.lengths.nbytes


class Meaning:
    """Keeps the model's process and the embeddings that it has read, until nobody has searched for a while.

    Each search asks the database which shards have changed, so it never answers from an old copy. Between
    searches a thread does the same, so that what another process has erased does not stay in this one.
    """

    def __init__(self, backend: Backend) -> None:
        self._settings = TAGGING.of(backend.settings)
        self._database = backend.database
        self._pool = MediaPool(1)
        self._held: dict[Shard, _Held] = {}  # In the order in which they were last used.
        self._held_bytes = 0
        self._lock = threading.Lock()  # Never held during a read, so that no tenant holds up another.
        self._busy_until = 0.0
        self._keeper: threading.Thread | None = None
        self._closed = threading.Event()

    def describe(self, text: str) -> Description:
        if not installed("label"):
            message = "To search by meaning, install Cutline's `tagging` extra on this machine."
            raise CutlineError(message, code="not_installed")
        deadline = time.monotonic() + MAX_DESCRIBING_SECONDS

        def tick() -> None:
            self._note_use()
            if time.monotonic() > deadline:
                raise Unavailable(f"The label model gave no answer in {MAX_DESCRIBING_SECONDS} s.")

        self._note_use()
        return self._pool.call(Supervision(tick=tick), tagging.describe, text, self._settings)

    def scenes(self, tx: Transaction, tenant: str | None, described: Description) -> NDArray[Any]:
        """The scenes that fit well enough, each with its entry's key: best first, then newest first."""
        weights, found = np.array(described.weights, np.float32), [np.empty(0, SCENE)]
        for held in self._current(tx, tenant, described.model):
            products = [block.astype(np.float32) @ weights for block in _blocks(held.vectors)]
            scores = np.round(np.concatenate(products) / held.lengths + described.bias, 3)
            fitting = scores >= self._settings.min_meaning_score
            found.append(held.scenes[fitting])
            found[-1]["score"] = scores[fitting]
        scenes = np.concatenate(found)
        return scenes[np.lexsort((-scenes["key"], -scenes["score"]))]

    def close(self) -> None:
        self._closed.set()
        if keeper := self._keeper:
            keeper.join()
        self._pool.close()

    def _current(self, tx: Transaction, tenant: str | None, model: str) -> Iterator[_Held]:
        shards = set(embeddings.shards(tx, tenant, model))
        with self._lock:
            self._drop([one for one in self._held if tenant in (None, one.tenant) and one not in shards])
            ours = {shard: self._held.pop(shard) for shard in shards & self._held.keys()}
            self._held |= ours
        yield from ours.values()
        for shard, rows in embeddings.read(tx, shards - ours.keys()):
            if held := _load(rows):
                self._hold(shard, held, tenant)
                yield held

    def _hold(self, shard: Shard, held: _Held, searcher: str | None) -> None:
        """The tenant that searched longest ago makes room. A search never pushes out what it uses itself."""
        self._note_use()
        with self._lock:
            while self._held and self._held_bytes + held.bytes > MAX_HELD_BYTES:
                if searcher in (None, (oldest := next(iter(self._held))).tenant):
                    break
                self._drop([oldest])
            if self._held_bytes + held.bytes <= MAX_HELD_BYTES and shard not in self._held:
                self._held[shard] = held
                self._held_bytes += held.bytes

    def _drop(self, shards: Iterable[Shard]) -> None:
        self._held_bytes -= sum(self._held.pop(shard).bytes for shard in shards if shard in self._held)

    def _note_use(self) -> None:
        with self._lock:
            self._busy_until = time.monotonic() + IDLE_SECONDS
            if self._keeper is None:
                self._keeper = threading.Thread(target=self._keep, name="meaning", daemon=True)
                self._keeper.start()

    def _keep(self) -> None:
        while True:
            is_closed = self._closed.wait(RECHECK_SECONDS)
            with self._lock:
                copies = set(self._held)
                if is_closed or time.monotonic() > self._busy_until:
                    self._drop(copies)
                    self._pool.close()
                    self._keeper = None
                    return
            stale = copies - self._stored(copies)
            with self._lock:
                self._drop(stale)

    def _stored(self, copies: set[Shard]) -> set[Shard]:
        """Nothing, if the database cannot say, as during a restore."""
        with suppress(Exception), self._database.read() as tx:
            places = {(shard.tenant, shard.model) for shard in copies}
            return {shard for place in places for shard in embeddings.shards(tx, *place)}
        return set()


def _load(rows: Sequence[Any]) -> _Held | None:
    scenes = np.array([(row.key, 0, start, end) for row in rows for start, end in row.spans], SCENE)
    if not len(scenes):
        return None
    vectors = np.frombuffer(b"".join(row.vectors for row in rows), np.int8).reshape(len(scenes), -1)
    lengths = [np.linalg.norm(block.astype(np.float32), axis=1) for block in _blocks(vectors)]
    return _Held(scenes, vectors, np.concatenate(lengths))


def _blocks(vectors: NDArray[np.int8]) -> Iterator[NDArray[np.int8]]:
    return (vectors[first : first + ROWS_AT_ONCE] for first in range(0, len(vectors), ROWS_AT_ONCE))
