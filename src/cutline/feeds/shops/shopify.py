"""Shopify's product CSV: rows share a handle, and each adds a variant, an image or both."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable
from decimal import Decimal
from difflib import SequenceMatcher

from cutline.feeds.cells import ROUNDED_BY_SPREADSHEET, count, keyword, one_line, shown, without_html
from cutline.feeds.listing import BadValue
from cutline.feeds.products import VARIANT_IMAGE, Catalogue, Product, is_shown
from cutline.feeds.table import Row

_ALIKE = 0.8
_UNNUMBERED = 1e9


def gather(rows: Iterable[Row], catalogue: Catalogue) -> None:
    variants: dict[tuple[str, str], tuple[int, Decimal]] = {}
    previous: Product | None = None
    strays: list[tuple[Product, Product]] = []
    priced = False
    for row in catalogue.sound(rows):
        priced = "price" in row.values
        handle = _handle(row["reference"] or row["title"])
        if not handle:
            catalogue.reject(row, "it has no handle and no title")
            if previous and row["options"] and row["price"]:
                previous.spoil(row.number, "this may be one of its variants, but it has no handle", "bad_row")
            continue
        product = catalogue.product(handle, row.number)
        if previous and _may_continue(previous, product, row):
            strays.append((product, previous))
        previous = product
        with product.reading(row.number):
            _describe(product, row, catalogue)
            if row["price"] or row["options"] or row["sku"] or row["was_price"]:
                product.add_variant(row, catalogue.pricing, in_stock=_in_stock(row))
                if priced and row["options"]:
                    _check_repeat(product, row, variants)
    _check_complete(catalogue, strays, priced=priced)


def _handle(text: str) -> str:
    """As Shopify does, make a handle of what was typed, or of the title."""
    plain = unicodedata.normalize("NFKC", one_line(text))
    if ROUNDED_BY_SPREADSHEET.fullmatch(plain):
        return plain
    return re.sub(r"[ !-,./:-@]+", "-", plain.lower()).strip("-")


def _may_continue(previous: Product, product: Product, row: Row) -> bool:
    """Whether *row* looks like a variant of the product above it, under a mistyped handle."""
    if product.row != row.number or row["title"] or row["status"] or row["published"] or not row["options"]:
        return False
    above, own = (re.sub(r"\d", "", entry.reference[:100]) for entry in (previous, product))
    return above != own and SequenceMatcher(None, above, own).ratio() >= _ALIKE


def _check_complete(catalogue: Catalogue, strays: list[tuple[Product, Product]], *, priced: bool) -> None:
    for stray, above in strays:
        if not stray.title:
            cause = f"this may be one of its variants, but its handle is {shown(stray.reference)}"
            above.spoil(stray.row, cause, "bad_row")
    for product in catalogue.products.values():
        catalogue.spoil_if_suspect(product, product.reference)
        if priced and not product.price_tags:
            product.spoil(product.row, "it has no price", "no_price")


def _describe(product: Product, row: Row, catalogue: Catalogue) -> None:
    if title := one_line(without_html(row["title"])):
        if product.title and title != product.title:
            raise BadValue(
                f"its handle is used for both {shown(product.title)} and {shown(title)}", code="duplicate"
            )
        if not product.title:
            product.describe(row)
            product.published = is_shown(row, catalogue.pricing.calendar)
    product.add_images(row["images"], _position(row["image_position"]))
    product.add_images(row["variant_image"], VARIANT_IMAGE)


def _position(text: str) -> float:
    if not text:
        return _UNNUMBERED
    if (position := count(text)) is None:
        raise BadValue(f"wanted an image position such as 1, got {shown(text)}")
    return position


def _in_stock(row: Row) -> bool:
    if not row["tracker"] or keyword(row["when_sold_out"]) in ("continue", "true"):
        return True
    # Shops with several locations export no quantity.
    quantity = count(row["quantity"])
    return quantity is None or quantity > 0


def _check_repeat(product: Product, row: Row, variants: dict[tuple[str, str], tuple[int, Decimal]]) -> None:
    """One variant with two prices means two products under one handle, or an old row left in."""
    price = product.price_tags[-1].price
    first_row, first_price = variants.setdefault((product.reference, row["options"]), (row.number, price))
    if first_price != price:
        options = shown(" / ".join(row["options"].strip().split("\n")))
        raise BadValue(
            f"the variant {options} is also in row {first_row}, at another price", code="duplicate"
        )
