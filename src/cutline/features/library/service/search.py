"""Searching the library."""

from __future__ import annotations

import re
from datetime import datetime

from pydantic import Field

from cutline.base.errors import InvalidInput
from cutline.base.validation import Frozen
from cutline.core.access.caller import Caller
from cutline.core.backend import Backend
from cutline.core.service.pages import DEFAULT_PAGE_SIZE, Page
from cutline.core.store.database import Transaction
from cutline.features.batches.store.listings import fates
from cutline.features.library.query import Query
from cutline.features.library.records import MAX_MATCHES, Found, Position, SceneMatch, Tag
from cutline.features.library.store import alphabets, embeddings, entries, search_index, terms
from cutline.media.tagging.records import Analysis


class Hit(Frozen):
    id: str
    job_id: str = Field(description="The job that published the clip, and that serves its video.")
    name: str
    tenant: str
    reference: str | None
    created_at: datetime
    seconds: float
    aspect: str
    matches: list[Tag | SceneMatch] = Field(description=f"Where the query was found; at most {MAX_MATCHES}.")
    not_analysed: list[Analysis] = Field(description="The analyses that this clip has not had.")
    outdated: str | None = Field(description="Why the video is no longer current, as on its job.")
    review: str | None = Field(description="`pending`, `approved`, `rejected` or `withdrawn`, as on its job.")


class SearchResults(Page[Hit]):
    not_analysed: int = Field(
        description="How many clips the search could not fully look into: they may be missing from `items`."
    )
    not_analysed_by_source: dict[Analysis, int]
    unreadable: list[str] = Field(
        description="Words that a text model is not known to read. Its clips count as `not_analysed`."
    )


def search(
    backend: Backend,
    caller: Caller,
    query: Query,
    *,
    cursor: str | None = None,
    limit: int = DEFAULT_PAGE_SIZE,
) -> SearchResults:
    """The best matches first, and the newest among equals. An empty query lists the library."""
    after, described = _position(cursor), None
    if query.meaning:
        from cutline.features.library.service import by_meaning  # It loads NumPy.

        described = by_meaning.describe(backend, caller, query)
    with backend.database.read() as tx:
        by_model = alphabets.unreadable_by_model(tx, caller.scope, query.sought_on_screen)
        unreadable = list(dict.fromkeys(text for texts in by_model.values() for text in texts))
        unfit: search_index.Unfit = {
            **({"label": embeddings.lacking(caller.scope, described.model)} if described else {}),
            **({"text": alphabets.misread(caller.scope, by_model)} if unreadable else {}),
        }
        if query.not_analysed:
            before = after.key if after else None
            rows = search_index.unanalysed(tx, caller, query, unfit, before=before, limit=limit + 1)
            found = [Found(Position(0, key), entry_id, []) for key, entry_id in rows]
        elif described:
            found = by_meaning.find(backend, tx, caller, query, described, after=after, limit=limit + 1)
        else:
            found = _by_words(tx, caller, query, after=after, limit=limit + 1)
        hits = _hits(tx, query, found[:limit])
        unanalysed, by_source = search_index.count_unanalysed(tx, caller, query, unfit)
    return SearchResults(
        items=hits,
        next_cursor="{}-{}".format(*found[limit - 1].position) if len(found) > limit else None,
        not_analysed=unanalysed,
        not_analysed_by_source=by_source,
        unreadable=unreadable,
    )


def _by_words(
    tx: Transaction, caller: Caller, query: Query, *, after: Position | None, limit: int
) -> list[Found]:
    found: list[Found] = []
    first_rank, before = after or (0, None)
    finder = search_index.Finder(tx, caller, query)
    for rank, condition in list(enumerate(terms.ranks(query, caller.scope)))[first_rank:]:
        if (room := limit - len(found)) > 0:
            rows = finder.find(condition, before=before, limit=room)
            found += [Found(Position(rank, key), entry_id) for key, entry_id in rows]
            before = None
    return found


def _position(cursor: str | None) -> Position | None:
    if not cursor:
        return None
    if not (parts := re.fullmatch(r"([0-9]{1,7})-([0-9]{1,18})", cursor)):
        raise InvalidInput(f"Wanted the next_cursor of an earlier page, got {cursor[:40]!r}.")
    return Position(int(parts[1]), int(parts[2]))


def _hits(tx: Transaction, query: Query, found: list[Found]) -> list[Hit]:
    scenes = {one.entry_id: one.matches for one in found}
    hits = entries.searched_entries(tx, list(scenes))
    known = fates(tx, [entry.job_id for entry in hits])
    matcher = terms.Matcher(query)
    return [
        Hit(
            **vars(entry),
            seconds=entry.facts.seconds,
            aspect=entry.facts.aspect,
            matches=[*scenes[entry.id], *matcher.matches(entry)][:MAX_MATCHES],
            not_analysed=entry.unanalysed,
            outdated=known[entry.job_id].outdated,
            review=entry.standing,
        )
        for entry in hits
    ]
