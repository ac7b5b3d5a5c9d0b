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

Unfit = Mapping[Analysis, sa.Subquery]
"""The `entry_id`s of the clips that have had an analysis, but by a model that cannot serve this search."""

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)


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


def find(
    tx: Transaction, caller: Caller, query: Query, condition: Condition, *, before: int | None, limit: int
) -> list[tuple[int, str]]:
    """The keys and entry ids that meet *condition* and the *query*'s filters, newest first."""
    key = rows.c.key if tx.is_postgresql else search_words.c.rowid
    window = _within(key, query, before)
    select = sa.select(key, rows.c.entry_id).where(*window, *_filters(tx, caller, query))
    if tx.is_postgresql:
        keys = sa.select(key).where(*window, *([rows.c.tenant == caller.scope] if caller.scope else []))
        found = _find_in_postgresql(tx, select, keys, condition, limit)
    else:
        joined = search_words.join(rows, rows.c.key == key)
        matching = search_words.c.library_fts_words.op("MATCH")(_fts5_query(condition))
        found = list(tx.execute(select.select_from(joined).where(matching).order_by(key.desc()).limit(limit)))
    return [(row[0], row[1]) for row in found]


def among(
    tx: Transaction, caller: Caller, query: Query, condition: Condition, keys: Sequence[int]
) -> dict[int, str]:
    """As `find`, for a few *keys*, whose text is quicker to read than the index."""
    position = sa.func.strpos if tx.is_postgresql else sa.func.instr

    def has(groups: Iterable[AnyOf]) -> sa.ColumnElement[bool]:
        each = (sa.or_(*(position(rows.c.body, as_text([run])) > 0 for run in runs)) for runs in groups)
        return sa.and_(sa.true(), *each)

    tests = [has(condition.wanted), *(~has(groups) for groups in condition.unwanted)]
    tests += [rows.c.key.in_(keys), *_within(rows.c.key, query, None), *_filters(tx, caller, query)]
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
    keys = sa.select(rows.c.key).where(*_within(rows.c.key, query, before), *_filters(tx, caller, query))
    for chosen in chain.from_iterable(combinations(unfit, count) for count in range(len(unfit) + 1)):
        tests = [
            # With NOT IN, PostgreSQL reads a long list again for each row.
            rows.c.entry_id.in_(sa.select(clips))
            if analysis in chosen
            else ~sa.exists().where(clips.c.entry_id == rows.c.entry_id)
            for analysis, clips in unfit.items()
        ]
        yield _bits(chosen), keys.where(*tests, *([] if chosen else [rows.c.unanalysed.in_(lacking)]))


def _bits(analyses: Iterable[Analysis]) -> int:
    return sum(1 << ANALYSES.index(analysis) for analysis in analyses)


def _within(key: sa.ColumnElement[int], query: Query, before: int | None) -> list[sa.ColumnElement[bool]]:
    # FTS5 uses only one upper bound.
    ends = [end for end in (before, query.until and key_at(query.until) + 1) if end is not None]
    return [*([key < min(ends)] if ends else []), *([key >= key_at(query.since)] if query.since else [])]


def _filters(tx: Transaction, caller: Caller, query: Query) -> list[sa.ColumnElement[bool]]:
    shown = visible_to(caller, library.c.job_id)
    if query.without:
        shown &= sa.func.coalesce(standing(library.c.job_id), "").not_in(query.without)
    if "outdated" in query.without:
        shown &= ~is_outdated(library.c.job_id, tx.now)
    of_entry = sa.select(shown).where(library.c.id == rows.c.entry_id).correlate(rows).scalar_subquery()
    return [
        *([] if shown.compare(sa.and_(sa.true())) else [of_entry]),
        *([rows.c.tenant == caller.scope] if caller.scope else []),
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


def _find_in_postgresql(
    tx: Transaction, select: sa.Select[Any], keys: sa.Select[Any], condition: Condition, limit: int
) -> list[Any]:
    """Look through the newest rows, where a common word fills the page, then ask the index for older ones.

    Left to choose, the planner reads the whole table for a rare word, or every match of a common one.
    """
    tests = [_tsquery_matches([*condition.wanted, ((condition.scope,),)])] if condition.wanted else []
    tests += [test for runs in condition.wanted for test in _in_order(runs)]
    tests += [
        ~sa.and_(_tsquery_matches(group), *(test for runs in group for test in _in_order(runs)))
        for group in condition.unwanted
    ]
    key, found = rows.c.key, list[Any]()
    select, keys = select.where(*tests).order_by(key.desc()), keys.order_by(key.desc())
    stretch = RECENT_ROWS if condition.wanted else None
    passed, below = 0, None
    while True:
        _plan(tx, by_words=False)
        edge = tx.scalar(keys.offset(passed + stretch).limit(1)) if stretch else None
        if edge is not None:
            bounds = [key > edge, *([] if below is None else [key <= below])]
        else:  # Adding 0 hides the key's index, which cannot narrow the search any more.
            bounds = [] if below is None else [key + 0 <= below]
        if passed:
            _plan(tx, by_words=True)
        found += tx.execute(select.where(*bounds).limit(limit - len(found)))
        if stretch is None or edge is None or len(found) == limit:
            _plan(tx, by_words=False)
            return found
        passed, below = passed + stretch, edge
        # At the rate so far, with a margin, this many more rows fill the page.
        enough = passed + 3 * passed * (limit - len(found)) // (2 * len(found)) if found else LONGEST_STRETCH
        stretch = enough if enough < LONGEST_STRETCH else None


def _plan(tx: Transaction, *, by_words: bool) -> None:
    choices = {
        "enable_indexscan": "off" if by_words else "on",
        "enable_seqscan": "off" if by_words else "on",
        "jit": "off",
        "max_parallel_workers_per_gather": "0",
        "plan_cache_mode": "force_custom_plan",
    }
    tx.execute(sa.select(*(sa.func.set_config(name, value, True) for name, value in choices.items())))
