"""Tells a feed of another shop, which happens to use the same ids, from a new export of the same shop."""

from __future__ import annotations

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from cutline.base.errors import Conflict
from cutline.base.parts import in_parts
from cutline.base.units import plural
from cutline.core.backend import Backend
from cutline.features.batches.store.listings import KEYS_PER_READ, last_listed
from cutline.feeds.cells import shown

EXAMPLES = 3
# Titles are alike if this share of the shorter one's runs of three letters is in the other.
ALIKE_FROM = 0.5


@dataclass(frozen=True, kw_only=True)
class Product:
    listing_key: str
    reference: str
    title: str
    images: Collection[str]


def require_same_shop(backend: Backend, products: Iterable[Product], catalogue: str) -> None:
    """Refuse a feed in which half or more of the known ids have both another title and other pictures.

    Raises:
        Conflict: With the code `catalogue_clash`.
    """
    known = 0
    renamed: list[tuple[Product, str, set[str]]] = []
    uses: Counter[str] = Counter()
    for product, earlier in _with_earlier(backend, iter(products)):
        known += 1
        pictures = _addresses(product.images)
        uses.update(pictures)
        if not are_alike(product.title, title := earlier["promo"]["title"], product.reference):
            renamed.append((product, title, pictures & _addresses(earlier["images"])))
    # A placeholder that several listings show says nothing about any of them.
    others = [(product, title) for product, title, kept in renamed if all(uses[one] > 1 for one in kept)]
    if others and 2 * len(others) >= known:
        examples = "; ".join(
            f"{shown(product.reference)} was {shown(title)} and is now {shown(product.title)}"
            for product, title in others[:EXAMPLES]
        )
        raise Conflict(
            f"This feed gives {len(others):,} of {plural(known, 'known id')} of the catalogue "
            f"{shown(catalogue)} to other products: {examples}. Nothing was changed. If it is another "
            "shop's, give it a name of its own with --catalogue (the option `catalogue`). If these "
            "listings are meant to replace the earlier ones, add --same-shop (`same_shop`).",
            code="catalogue_clash",
        )


def _with_earlier(
    backend: Backend, products: Iterator[Product]
) -> Iterator[tuple[Product, Mapping[str, Any]]]:
    for some in in_parts(products, KEYS_PER_READ):
        with backend.database.read() as tx:
            listed = last_listed(tx, [product.listing_key for product in some])
        for product in some:
            if (earlier := listed.get(product.listing_key)) and earlier["promo"].get("title"):
                yield product, earlier


def _addresses(images: Collection[str]) -> set[str]:
    """Also without their queries, in which shops put a version or a signature."""
    return {*images, *(image.partition("?")[0] for image in images)}


def are_alike(title: str, other: str, reference: str) -> bool:
    if title == other:
        return True
    ours, theirs = _trigrams(title, reference), _trigrams(other, reference)
    return len(ours & theirs) >= ALIKE_FROM * min(len(ours), len(theirs))


def _trigrams(title: str, reference: str) -> set[str]:
    """Letters rather than words, since not every script has spaces. The id in a title proves nothing."""
    words = re.findall(r"\w+", unicodedata.normalize("NFKC", title).casefold())
    padded = [f" {word} " for word in words if word != reference.casefold()]
    return {word[start : start + 3] for word in padded for start in range(len(word) - 2)}
