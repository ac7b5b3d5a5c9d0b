"""Listings that a catalogue knows and a feed lacks. Some are there under another reference."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from cutline.base.parts import in_parts
from cutline.base.units import plural
from cutline.core.store.database import Transaction
from cutline.features.batches.service.clashes import are_alike
from cutline.features.batches.store import listings
from cutline.feeds.cells import shown
from cutline.feeds.listing import Listing, Problem

REFERENCES_NAMED = 20
# Shops that count their products from 1 all have the same ids.
_COUNTED_ID = re.compile(r"id:\d{1,8}")


@dataclass(kw_only=True)
class Absence:
    """*marks* are what else the listing is known by, and *successor* is the row that has taken its place."""

    reference: str
    title: str | None
    marks: set[str]
    successor: Listing | Problem | None = None


def known_references(tx: Transaction, tenant: str, key_of: Callable[[str, str], str]) -> dict[str, str]:
    """The listed references that *key_of* has keys for, each with the key of its latest statement."""
    presets = listings.presets_used(tx, tenant)
    known: dict[str, str] = {}
    for key, reference in listings.listed_now(tx, tenant):
        if reference not in known and any(key_of(reference, preset) == key for preset in presets):
            known[reference] = key
    return known


def absences(tx: Transaction, keys: Mapping[str, str]) -> Iterator[Absence]:
    """For references, each with its key."""
    for some in in_parts(keys, listings.KEYS_PER_READ):
        listed = listings.last_listed(tx, [keys[reference] for reference in some])
        yield from (_absence(reference, listed.get(keys[reference], {})) for reference in some)


def _absence(reference: str, listing: Mapping[str, Any]) -> Absence:
    # Where no aliases were stored, the reference may be either.
    aliases = listing.get("aliases", [f"sku:{reference}", f"id:{reference}"])
    marks = _marks(aliases, reference, listing.get("images", ()))
    return Absence(reference=reference, title=listing.get("promo", {}).get("title"), marks=marks)


def find_successors(
    absent: Sequence[Absence], rows: Iterable[tuple[Listing | Problem, Sequence[str]]], known: Collection[str]
) -> None:
    """Match *absent* listings to *rows*, each with its pictures.

    A shop id is proof, and so is the SKU that was the reference. Any other mark may be shared, as a
    placeholder is. It counts only if the rows that have it are all new, and as many as those that had it.
    """
    holders = defaultdict(list)
    for absence in absent:
        for mark in absence.marks:
            holders[mark].append(absence)
    takers = defaultdict(list)
    for row, images in rows:
        for mark in _marks(row.aliases, row.title, images) & holders.keys():
            takers[mark].append(row)
    for mark, found in sorted(takers.items()):
        has_moved = len(found) >= len(holders[mark]) and not any(row.reference in known for row in found)
        for place, absence in enumerate(holders[mark]):
            row = found[min(place, len(found) - 1)]
            if _COUNTED_ID.fullmatch(mark):
                is_it = bool(absence.title and row.title and are_alike(absence.title, row.title, mark[3:]))
            else:
                is_it = has_moved or mark.startswith("id:") or mark == f"sku:{absence.reference}"
            absence.successor = absence.successor or (row if is_it else None)


def _marks(aliases: Iterable[str], title: str | None, images: Sequence[str]) -> set[str]:
    return {*aliases, *([f"title:{title}"] if title else ()), *(f"picture:{image}" for image in images[:1])}


def withdrawal(absence: Absence) -> Problem:
    """It stands in the batch as a row that hides the listing would."""
    row = absence.successor
    return Problem(
        row=row.row if row else 0,
        reference=absence.reference,
        title=absence.title,
        code="renamed" if row else "missing",
        message=f"it is now {shown(row.reference or '')}" if row else "It is no longer in the feed.",
    )


def warnings_about(absent: Sequence[Absence], *, withdraw: bool, is_whole: bool) -> Iterator[str]:
    if moves := [(one.reference, one.successor.reference or "") for one in absent if one.successor]:
        named = _some([f"{shown(old)} is now {shown(new)}" for old, new in moves])
        yield f"This feed withdraws {plural(len(moves), 'listing')} whose reference changed: {named}."
    missing = [shown(one.reference) for one in absent if not one.successor]
    lacks = f"This feed lacks {plural(len(missing), 'known listing')}: {_some(missing)}."
    if missing and withdraw:
        yield f"{lacks} It withdraws them."
    elif missing and is_whole:
        yield (
            f"{lacks} Their videos stay current. If the feed is the whole catalogue, withdraw them with "
            "--withdraw-missing (the option `withdraw_missing`)."
        )


def _some(names: Sequence[str]) -> str:
    more = f" and {len(names) - REFERENCES_NAMED:,} more" if len(names) > REFERENCES_NAMED else ""
    return ", ".join(names[:REFERENCES_NAMED]) + more
