"""Turns entries and queries into terms, which is all that either database's index sees.

A term is one letter for its role and then a word. Filters are terms too, so that the index alone
narrows a search.
"""

from __future__ import annotations

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import chain

from cutline.base.words import Words, contains, singular_and_plural, spellings, words
from cutline.features.library.query import Query
from cutline.features.library.records import MAX_MATCHES, Entry, Passage, Source, Tag
from cutline.features.library.store.forms import labels_called, other_forms
from cutline.media.tagging.records import Analysis

Run = tuple[str, ...]
"""Terms that stand next to each other."""

AnyOf = tuple[Run, ...]

SURE_CONFIDENCE = 0.5
MAX_TERM_CHARACTERS = 40

_ROLES = {
    Source.PERSON: "h",
    Source.LABEL: "l",
    Source.TEXT: "x",
    Source.SPEECH: "s",
    Source.OVERLAY: "o",
    Source.TITLE: "t",
    Source.REFERENCE: "r",
    Source.PROMPT: "p",
    Source.FACTS: "f",
}
_UNSURE_LABEL, _WHOLE_TAG, _TENANT, _ASPECT, _UNANALYSED = "k", "g", "n", "a", "u"
_EVERY_ENTRY, _BREAK = "e", "z"
_ABOUT = "hltr"  # These say what the clip is about; the others only mention things.
_HINTS = "kf"
_TAG_SOURCES = (Source.LABEL, Source.PERSON)

_fact_words = lru_cache(maxsize=1024)(words)  # Most clips have the same few.


@dataclass(frozen=True, kw_only=True)
class Condition:
    """An entry must have a run of each of *wanted*, and not of each in any one group of *unwanted*.

    *scope* is the term of the tenant, or of every entry.
    """

    scope: str
    wanted: tuple[AnyOf, ...]
    unwanted: tuple[tuple[AnyOf, ...], ...] = ()


def document(entry: Entry) -> list[Run]:
    """The runs of terms by which *entry* is found."""
    runs: list[Run] = [(_EVERY_ENTRY,), (_tenant(entry.tenant),), _aspect(entry.facts.aspect)]
    runs += [_unanalysed(analysis) for analysis in entry.unanalysed]
    for passage in entry.passages():
        is_unsure = passage.source is Source.LABEL and passage.confidence < SURE_CONFIDENCE
        for form in _forms(passage):
            runs.append(_run(_UNSURE_LABEL if is_unsure else _ROLES[passage.source], form))
            if passage.source in _TAG_SOURCES:
                runs.append(_run(_WHOLE_TAG, form))
    return list(dict.fromkeys(filter(None, runs)))


def as_text(runs: Iterable[Run]) -> str:
    """With a space around every term, and a break between runs so that no phrase spans two."""
    return f" {f' {_BREAK} '.join(' '.join(run) for run in runs)} "


def filters(query: Query, tenant: str | None) -> Condition:
    """All that *query* asks of an entry's terms, apart from its words."""
    wanted: list[AnyOf] = [(_aspect(query.aspect),)] if query.aspect else []
    wanted += [(_run(_WHOLE_TAG, words(tag)),) for tag in query.tag]
    unwanted = [_any_of(_roles(query.missing_sources), words(phrase)) for phrase in query.missing]
    if query.missing:
        unwanted += [(_unanalysed(needed),) for needed in query.needs if needed in query.missing_sources]
    scope = _tenant(tenant) if tenant else _EVERY_ENTRY
    return Condition(scope=scope, wanted=tuple(wanted), unwanted=tuple((runs,) for runs in unwanted))


def ranks(query: Query, tenant: str | None) -> list[Condition]:
    """The conditions of each rank, best first. No entry meets two.

    The whole query in a title, reference, added tag or sure label ranks first; then the whole query
    anywhere that counts as a mention; then its words apart, or in an unsure label or a fact; then their
    other forms. Unlike a score, this lets a database stop after one page, and depends on no other tenant's
    entries.
    """
    if query.q.strip() and not query.phrases:
        return []
    roles, whole = _roles(query.sources), words(query.q)
    about = [role for role in roles if role in _ABOUT]
    mentions = [role for role in roles if role not in _ABOUT + _HINTS]
    exact = tuple(_any_of(roles, phrase) for phrase in query.phrases)
    loose = tuple(
        (*runs, *(() if is_quoted else _other_runs(roles, phrase)))
        for runs, (phrase, is_quoted) in zip(exact, query.phrases.items(), strict=True)
    )
    levels = [*((_any_of(best, whole),) for best in (about, mentions) if best and whole), exact]
    base = filters(query, tenant)
    conditions = [
        replace(base, wanted=base.wanted + level, unwanted=(*base.unwanted, *levels[:place]))
        for place, level in enumerate(levels)
    ]
    if loose != exact:
        conditions.append(replace(base, wanted=base.wanted + loose, unwanted=(*base.unwanted, exact)))
    return [_narrowed(condition) for condition in conditions]


def _narrowed(condition: Condition) -> Condition:
    """Without the runs that rule an entry out by themselves, whose many matches would be read in vain.

    That can leave a group of *wanted* empty, and then no entry meets the condition.
    """
    barred = {run for groups in condition.unwanted if len(groups) == 1 for run in groups[0]}
    wanted = tuple(tuple(run for run in runs if run not in barred) for runs in condition.wanted)
    return replace(condition, wanted=wanted)


class Matcher:
    """Works out which passages made each entry a hit for the *query*."""

    def __init__(self, query: Query) -> None:
        self._query = query
        self._tags = [words(tag) for tag in query.tag]
        unquoted = [phrase for phrase, is_quoted in query.phrases.items() if not is_quoted]
        self._others = {
            source: [other for phrase in unquoted for other in _others(_ROLES[source], phrase)]
            for source in query.sources
        }
        sought = chain(query.phrases, self._tags, *self._others.values())
        self._last_words = set() if query.not_analysed else {phrase[-1] for phrase in sought}
        self._counted: dict[tuple[str, Source], tuple[int, int]] = {}  # Facts and labels recur on a page.

    def matches(self, entry: Entry) -> list[Tag]:
        """Those with most of the query as typed first, then by time."""
        scored = []
        for passage in entry.passages() if self._last_words else ():
            if (counts := self._counted.get(key := passage[:2])) is None:
                counts = self._counted[key] = self._counts(passage.source, _forms(passage))
            if any(counts):
                scored.append(((-counts[0], -counts[1], passage.start is None, passage.start or 0), passage))
        return [passage.as_tag() for _, passage in sorted(scored, key=lambda pair: pair[0])[:MAX_MATCHES]]

    def _counts(self, source: Source, forms: list[Words]) -> tuple[int, int]:
        """How many parts of the query are there as typed, and how many in another form."""
        if self._last_words.isdisjoint(chain(*forms)):
            return 0, 0
        count = sum(tag in forms for tag in self._tags) if source in _TAG_SOURCES else 0
        if source not in self._others:
            return count, 0
        if source is Source.FACTS:
            return sum(phrase in forms for phrase in self._query.phrases), 0
        present = set(chain(*forms))

        def held(phrases: Iterable[Words]) -> int:
            return sum(any(contains(form, one) for form in forms) for one in phrases if one[-1] in present)

        return count + held(self._query.phrases), held(self._others[source])


@lru_cache(maxsize=1024)
def _others(role: str, phrase: Words) -> list[Words]:
    """What else an unquoted word finds in this role. Facts and references are codes, with one spelling."""
    if role in (_ROLES[Source.FACTS], _ROLES[Source.REFERENCE]):
        return []
    *rest, last = phrase
    is_tag = role in _roles(_TAG_SOURCES) and not rest
    return [*((*rest, form) for form in other_forms(last)), *(labels_called(last) if is_tag else ())]


def _other_runs(roles: Iterable[str], phrase: Words) -> AnyOf:
    return tuple(_run(role, other) for role in roles for other in _others(role, phrase))


def _forms(passage: Passage) -> list[Words]:
    if passage.source is Source.FACTS:
        return [_fact_words(passage.text)]
    return _label_forms(passage.text) if passage.source is Source.LABEL else spellings(passage.text)


@lru_cache(maxsize=4096)  # Labels come from a vocabulary, so every page of hits has the same ones.
def _label_forms(label: str) -> list[Words]:
    return [form for spelling in spellings(label) for form in singular_and_plural(spelling)]


def _roles(sources: Iterable[Source]) -> list[str]:
    roles = [_ROLES[source] for source in sources]
    return [*roles, _UNSURE_LABEL] if _ROLES[Source.LABEL] in roles else roles


def _any_of(roles: Iterable[str], phrase: Words) -> AnyOf:
    return tuple(_run(role, phrase) for role in roles)


def _run(role: str, phrase: Words) -> Run:
    # A fact or a tag filter matches only as a whole: `16` must not find every 9:16 clip.
    is_whole = role in (_ROLES[Source.FACTS], _WHOLE_TAG, _ASPECT)
    return tuple(_term(role, word) for word in (["_".join(phrase)] if is_whole else phrase))


def _term(role: str, word: str) -> str:
    return role + (word if len(word) <= MAX_TERM_CHARACTERS else _digest(word))


def _digest(text: str) -> str:
    return f"_{hashlib.blake2b(text.encode(), digest_size=12).hexdigest()}"


def _tenant(tenant: str) -> str:
    return _TENANT + _digest(tenant)


def _aspect(aspect: str) -> Run:
    return _run(_ASPECT, words(aspect))


def _unanalysed(analysis: Analysis) -> Run:
    return (_UNANALYSED + analysis,)
