"""A page of the clips whose scenes best fit a description."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from cutline.base.errors import Conflict
from cutline.core.access.caller import Caller
from cutline.core.backend import Backend
from cutline.core.store.database import Transaction
from cutline.features.library.query import Query
from cutline.features.library.records import MAX_MATCHES, Found, Position, SceneMatch
from cutline.features.library.service.meaning import Meaning
from cutline.features.library.settings import TAGGING
from cutline.features.library.store import embeddings, search_index, terms
from cutline.media.tagging.records import Description

CANDIDATES_AT_ONCE = 500
_RANK_ORIGIN = 500_000  # A cursor's rank counts down from here, in thousandths of a score.


def describe(backend: Backend, caller: Caller, query: Query) -> Description:
    """Where labels are off, a search that can find nothing must not download and load their model."""
    if "label" not in TAGGING.of(backend.settings).analyses:
        with backend.database.read() as tx:
            if not embeddings.has_any(tx, caller.scope):
                message = "A search by meaning needs the `label` analysis, which tagging.analyses leaves out."
                raise Conflict(message, code="labels_off")
    return backend.resource(Meaning).describe(query.q)


def find(
    backend: Backend,
    tx: Transaction,
    caller: Caller,
    query: Query,
    described: Description,
    *,
    after: Position | None,
    limit: int,
) -> list[Found]:
    scenes = backend.resource(Meaning).scenes(tx, caller.scope, described)
    best = scenes[np.sort(np.unique(scenes["key"], return_index=True)[1])]
    ranks, keys = _RANK_ORIGIN - np.round(best["score"] * 1000).astype(int), best["key"]
    if after:
        later = (ranks > after.rank) | ((ranks == after.rank) & (keys < after.key))
        ranks, keys = ranks[later], keys[later]
    allowed = _allowed(tx, caller, query, keys, limit)
    chosen = np.flatnonzero(np.isin(keys, list(allowed)))[:limit]
    scenes = scenes[np.isin(scenes["key"], keys[chosen])]
    return [
        Found(Position(rank, key), allowed[key], _matches(scenes[scenes["key"] == key], query, described))
        for rank, key in zip(ranks[chosen].tolist(), keys[chosen].tolist(), strict=True)
    ]


def _allowed(tx: Transaction, caller: Caller, query: Query, keys: NDArray[Any], limit: int) -> dict[int, str]:
    """The entry ids of enough of *keys* that pass the query's filters.

    The best few usually fill the page. If the filters leave far too few of them, all that they leave is read.
    """
    condition = terms.filters(query, caller.scope)
    # The index finds the entries with a term quickly, and those without one slowly.
    least_share = 1 / 20 if condition.wanted else 1 / 200
    allowed: dict[int, str] = {}
    tried = 0
    while len(allowed) < limit and tried < len(keys):
        if tried >= CANDIDATES_AT_ONCE and len(allowed) < tried * least_share:
            return dict(search_index.Finder(tx, caller, query).find(condition, before=None, limit=2**31))
        some = keys[tried : tried + (CANDIDATES_AT_ONCE if tried else limit)]
        allowed |= search_index.among(tx, caller, query, condition, some.tolist())
        tried += len(some)
    return allowed


def _matches(scenes: NDArray[Any], query: Query, described: Description) -> list[SceneMatch]:
    return [
        SceneMatch(
            text=query.q,
            model=described.model,
            score=round(score, 3),
            start=round(start, 2),
            end=round(end, 2),
        )
        for _, score, start, end in scenes[:MAX_MATCHES].tolist()
    ]
