"""The full-text index: FTS5 on SQLite, a GIN index of `tsvector` on PostgreSQL.

A row's key is the microsecond at which its entry was added. So key order is newest first, a range of
dates is a range of keys, and a search stops as soon as it has a page.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import UTC, datetime, timedelta
from itertools import chain, combinations, pairwise
from typing import Any

import sqlalchemy as sa

from cutline.core.access.caller import Caller
from cutline.core.store.database import Database, Transaction
from cutline.core.store.tables.base import unindexed
from cutline.core.store.visibility import standing, visible_to
from cutline.features.batches.store.listings import is_outdated
from cutline.features.library.query import Query
from cutline.features.library.records import Entry
from cutline.features.library.store.terms import AnyOf, Condition, Run, as_text, document
from cutline.features.library.tables import library, search_words
from cutline.features.library.tables import search_rows as rows
from cutline.media.tagging.records import ANALYSES, Analysis

RECENT_ROWS = 1000
LONGEST_STRETCH = 50_000
SCRUB_PAGES = 200

Unfit = Mapping[Analysis, sa.Subquery | None]
"""The `entry_id`s of the clips whose analysis is by a model that cannot serve this search; None for all."""

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)

_PLAN_PLAINLY = sa.text(
    "SELECT set_config('jit', 'off', true), set_config('max_parallel_workers_per_gather', '0', true),"
    " set_config('plan_cache_mode', 'force_custom_plan', true), set_config('enable_seqscan', 'off', true)"
)
_INDEX_SCANS = sa.text("SELECT set_config('enable_indexscan', :allowed, true)")


class _Tsquery(sa.types.UserDefinedType[str]):
    cache_ok = True

    def get_col_spec(self, **kw: Any) -> str:
        return "tsquery"


def key_at(moment: datetime) -> int:
    return (moment - _EPOCH) // _MICROSECOND


def row_of(entry: Entry, *, postgresql: bool) -> dict[str, Any]:
    """The values for `insert_rows`."""
    runs = document(entry)
    row = {
        "key": key_at(entry.created_at),
        "entry_id": entry.id,
        "tenant": entry.tenant,
        "aspect": entry.facts.aspect,
        "seconds": entry.facts.seconds,
        "unanalysed": _bits(entry.unanalysed),
        "body": as_text(runs),
    }
    if postgresql:
        row["lexemes"] = " ".join({lexeme for run in runs for lexeme in (*run, *_pairs(run))})
    return row


def insert_rows(tx: Transaction) -> Any:
    """An INSERT that skips a row whose key is taken."""
    insert = tx.upsert(rows).values(_terms(tx))
    return insert.on_conflict_do_nothing(index_elements=["key"])


def add(tx: Transaction, entry: Entry) -> None:
    row = row_of(entry, postgresql=tx.is_postgresql)
    while tx.scalar(insert_rows(tx).returning(rows.c.key), row) is None:
        row["key"] += 1


def refresh(tx: Transaction, entry: Entry) -> None:
    row = row_of(entry, postgresql=tx.is_postgresql)
    changed: dict[str, Any] = {name: row[name] for name in ("unanalysed", "body", "lexemes") if name in row}
    tx.execute(sa.update(rows).where(rows.c.entry_id == entry.id).values(_terms(tx)), changed)


def scrub(database: Database) -> None:
    """Drop the words of deleted entries, which FTS5 otherwise keeps until it happens to merge its segments.

    It rewrites the index, in short transactions, so call it once after a batch of erasures.
    """
    changes = sa.select(sa.func.total_changes())
    pages = -SCRUB_PAGES  # Negative starts a merge of all segments, and positive goes on with it.
    while database.engine.dialect.name == "sqlite":
        with database.write() as tx:
            before = tx.scalar(changes)
            tx.execute(sa.insert(search_words).values(library_fts_words="merge", rank=pages))
            if tx.scalar(changes) - before < 2:  # How FTS5 says that there was nothing to do.
                return
        pages = SCRUB_PAGES


class Finder:
    """Finds the entries that meet a condition and the *query*'s filters. A search asks it for each rank."""

    def __init__(self, tx: Transaction, caller: Caller, query: Query) -> None:
        self._tx, self._query, self._scope = tx, query, caller.scope
        self._filters = _filters(tx, caller, query)
        self._edges: dict[tuple[int | None, int], int | None] = {}
        if tx.is_postgresql:
            tx.execute(_PLAN_PLAINLY)

    def find(self, condition: Condition, *, before: int | None, limit: int) -> list[tuple[int, str]]:
        """Their keys and ids, newest first."""
        if not all(condition.wanted):
            return []
        if self._tx.is_postgresql:
            return self._in_postgresql(condition, before, limit)
        key = search_words.c.rowid
        matching = search_words.c.library_fts_words.op("MATCH")(_fts5_query(condition))
        return self._read(key, before, limit, rows.c.key == key, matching, *_of(self._scope))

    def _in_postgresql(self, condition: Condition, before: int | None, limit: int) -> list[tuple[int, str]]:
        """Look through the newest rows, where a common word fills the page, then ask the index for the rest.

        Left to choose, the planner reads the whole table for a rare word, or every match of a common one.
        """
        key, tests, ours = rows.c.key, _tests(condition), _of(self._scope)
        passed, edge = RECENT_ROWS, self._edge(before, RECENT_ROWS) if condition.wanted else None
        found = self._read(key, before, limit, *tests, *ours, *([] if edge is None else [key > edge]))
        while (below := edge) is not None and (room := limit - len(found)) > 0:
            # At the rate so far, with a margin, this many more rows fill the page.
            more = passed + 3 * passed * room // (2 * len(found)) if found else LONGEST_STRETCH
            passed += more
            if more < LONGEST_STRETCH and (edge := self._edge(before, passed)) is not None:
                self._tx.execute(_INDEX_SCANS, {"allowed": "off"})
                found += self._read(key, before, room, *tests, *ours, key > edge, key <= below)
                self._tx.execute(_INDEX_SCANS, {"allowed": "on"})
            else:  # With the key and the tenant hidden from their indexes, only that of words is left.
                ours = _of(self._scope, unindexed(rows.c.tenant))
                return found + self._read(key + 0, below + 1, room, *tests, *ours)
        return found

    def _read(
        self, key: sa.ColumnElement[int], before: int | None, limit: int, *tests: sa.ColumnElement[bool]
    ) -> list[tuple[int, str]]:
        select = sa.select(rows.c.key, rows.c.entry_id).order_by(key.desc()).limit(limit)
        select = select.where(*_within(key, self._query, before), *tests, *self._filters)
        return [(row[0], row[1]) for row in self._tx.execute(select).all()]

    def _edge(self, before: int | None, passed: int) -> int | None:
        """The key that follows so many of the tenant's newest."""
        if (before, passed) not in self._edges:
            keys = sa.select(rows.c.key).where(*_within(rows.c.key, self._query, before), *_of(self._scope))
            edge = self._tx.scalar(keys.order_by(rows.c.key.desc()).offset(passed).limit(1))
            self._edges[before, passed] = edge
        return self._edges[before, passed]


def among(
    tx: Transaction, caller: Caller, query: Query, condition: Condition, keys: Sequence[int]
) -> dict[int, str]:
    """As `Finder.find`, for a few *keys*, whose text is quicker to read than the index."""
    position = sa.func.strpos if tx.is_postgresql else sa.func.instr

    def has(groups: Iterable[AnyOf]) -> sa.ColumnElement[bool]:
        each = (sa.or_(*(position(rows.c.body, as_text([run])) > 0 for run in runs)) for runs in groups)
        return sa.and_(sa.true(), *each)

    tests = [has(condition.wanted), *(~has(groups) for groups in condition.unwanted)]
    tests += [rows.c.key.in_(keys), *_within(rows.c.key, query, None), *_of(caller.scope)]
    tests += _filters(tx, caller, query)
    return {row[0]: row[1] for row in tx.execute(sa.select(rows.c.key, rows.c.entry_id).where(*tests))}


def unanalysed(
    tx: Transaction, caller: Caller, query: Query, unfit: Unfit, *, before: int | None, limit: int
) -> list[tuple[int, str]]:
    """The clips that `count_unanalysed` counts, newest first."""
    gaps = (gap.add_columns(rows.c.entry_id) for _, gap in _gaps(tx, caller, query, unfit, before))
    return [(row[0], row[1]) for row in tx.execute(sa.union_all(*gaps).order_by(sa.desc("key")).limit(limit))]


def count_unanalysed(
    tx: Transaction, caller: Caller, query: Query, unfit: Unfit
) -> tuple[int, dict[Analysis, int]]:
    """How many clips within the *query*'s filters lack an analysis that it needs: in all, and by analysis."""
    counts: Counter[int] = Counter()
    for also, gap in _gaps(tx, caller, query, unfit, None):
        counting = gap.with_only_columns(rows.c.unanalysed, sa.func.count()).group_by(rows.c.unanalysed)
        for bits, count in tx.execute(counting):
            counts[bits | also] += count
    by_analysis = {
        analysis: sum(count for bits, count in counts.items() if bits & _bits([analysis]))
        for analysis in query.needs
    }
    return counts.total(), by_analysis


def _gaps(
    tx: Transaction, caller: Caller, query: Query, unfit: Unfit, before: int | None
) -> Iterator[tuple[int, sa.Select[Any]]]:
    """Sets of keys, no two of which share one, each with the bits of the analyses that are *unfit* there."""
    lacking = [bits for bits in range(2 ** len(ANALYSES)) if bits & _bits(query.needs)]
    keys = sa.select(rows.c.key).where(*_within(rows.c.key, query, before), *_of(caller.scope))
    keys = keys.where(*_filters(tx, caller, query))
    some = {analysis: clips for analysis, clips in unfit.items() if clips is not None}
    for chosen in chain.from_iterable(combinations(some, count) for count in range(len(some) + 1)):
        tests = [
            # With NOT IN, PostgreSQL reads a long list again for each row.
            rows.c.entry_id.in_(sa.select(clips))
            if analysis in chosen
            else ~sa.exists().where(clips.c.entry_id == rows.c.entry_id)
            for analysis, clips in some.items()
        ]
        bits = _bits([*chosen, *unfit.keys() - some.keys()])
        yield bits, keys.where(*tests, *([] if bits else [rows.c.unanalysed.in_(lacking)]))


def _bits(analyses: Iterable[Analysis]) -> int:
    return sum(1 << ANALYSES.index(analysis) for analysis in analyses)


def _within(key: sa.ColumnElement[int], query: Query, before: int | None) -> list[sa.ColumnElement[bool]]:
    # FTS5 uses only one upper bound.
    ends = [end for end in (before, query.until and key_at(query.until) + 1) if end is not None]
    return [*([key < min(ends)] if ends else []), *([key >= key_at(query.since)] if query.since else [])]


def _of(tenant: str | None, column: sa.ColumnElement[str] = rows.c.tenant) -> list[sa.ColumnElement[bool]]:
    return [column == tenant] if tenant else []


def _filters(tx: Transaction, caller: Caller, query: Query) -> list[sa.ColumnElement[bool]]:
    """All but the tenant, the dates and the words."""
    shown = visible_to(caller, library.c.job_id)
    if query.without:
        shown &= sa.func.coalesce(standing(library.c.job_id), "").not_in(query.without)
    if "outdated" in query.without:
        shown &= ~is_outdated(library.c.job_id, tx.now)
    of_entry = sa.select(shown).where(library.c.id == rows.c.entry_id).correlate(rows).scalar_subquery()
    return [
        *([] if shown.compare(sa.and_(sa.true())) else [of_entry]),
        *([rows.c.aspect == query.aspect] if query.aspect else []),
        *([rows.c.seconds >= query.min_seconds] if query.min_seconds is not None else []),
        *([rows.c.seconds <= query.max_seconds] if query.max_seconds is not None else []),
    ]


def _fts5_query(condition: Condition) -> str:
    def any_of(runs: AnyOf) -> str:
        return "(" + " OR ".join(f'"{" ".join(run)}"' for run in runs) + ")"

    groups = [(*condition.wanted, ((condition.scope,),)), *condition.unwanted]
    return " NOT ".join(f"({' AND '.join(map(any_of, group))})" for group in groups)


def _terms(tx: Transaction) -> dict[str, Any]:
    lexemes = sa.func.string_to_array(sa.bindparam("lexemes", type_=sa.Text), " ")
    return {"terms": sa.func.array_to_tsvector(lexemes)} if tx.is_postgresql else {}


def _pairs(run: Run) -> list[str]:
    """A `tsvector` drops positions past 16,383, and its index holds none, so phrases go by pairs of terms."""
    return [f"{first}~{second}" for first, second in pairwise(run)]


def _tsquery_matches(groups: Iterable[AnyOf]) -> sa.ColumnElement[bool]:
    def any_of(runs: AnyOf) -> str:
        return "(" + " | ".join(" & ".join(f"'{part}'" for part in _pairs(run) or run) for run in runs) + ")"

    text = sa.literal(" & ".join(map(any_of, groups)), sa.Text)
    return rows.c.terms.bool_op("@@")(sa.cast(text, _Tsquery()))


def _in_order(runs: AnyOf) -> list[sa.ColumnElement[bool]]:
    """Pairs can all be there without the phrase, so one of three terms or more is checked in the text."""
    if all(len(run) < 3 for run in runs):
        return []
    return [sa.or_(*(sa.func.strpos(rows.c.body, as_text([run])) > 0 for run in runs))]


def _tests(condition: Condition) -> list[sa.ColumnElement[bool]]:
    def has(groups: Sequence[AnyOf]) -> sa.ColumnElement[bool]:
        return sa.and_(_tsquery_matches(groups), *(test for runs in groups for test in _in_order(runs)))

    wanted = [has([*condition.wanted, ((condition.scope,),)])] if condition.wanted else []
    return [*wanted, *(~has(groups) for groups in condition.unwanted)]
