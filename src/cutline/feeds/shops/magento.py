"""Magento's product CSV: configurable and grouped products name the rows that hold their prices."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass, field

from cutline.feeds.cells import count, is_in_stock, keyword, one_line, shown, split_images
from cutline.feeds.listing import BadValue
from cutline.feeds.products import VARIANT_IMAGE, Catalogue, Product, is_shown
from cutline.feeds.table import Row

# Pictures are named by their path under pub/media/catalog/product, such as /m/u/mug.jpg.
_MEDIA_PATH = re.compile(r"^/(?=[^/]/[^/]/)")
_OVERRIDES = ("title", "price", "sale_price", "published")


@dataclass(kw_only=True)
class _Links:
    parents: list[tuple[Product, list[str], bool]] = field(default_factory=list)
    # Those that are "Not Visible Individually".
    unlisted: set[str] = field(default_factory=set)


def gather(rows: Iterable[Row], catalogue: Catalogue) -> None:
    links, priced = _Links(), False
    views: list[Row] = []
    seen: dict[str, int] = {}
    for row in catalogue.sound(rows):
        priced = "price" in row.values
        sku, digest = one_line(row["reference"]), hash(tuple(row.values.items()))
        if not sku:
            catalogue.reject(row, "it has no SKU")
        elif row["store"]:
            values = {name: text for name, text in row.values.items() if text or name == "price"}
            views.append(Row(number=row.number, values=values, currencies=row.currencies))
        elif sku not in seen:
            seen[sku] = digest
            _read_row(row, catalogue, links)
        elif seen[sku] != digest:
            product = catalogue.products[sku]
            product.spoil(row.number, f"its SKU is also in row {product.row}", "duplicate")
    _note_views(views, catalogue, links)
    for parent, names, is_group in links.parents:
        with parent.reading(parent.row):
            _join(parent, names, catalogue, priced=priced, is_group=is_group)
    members = {name for _, names, _ in links.parents for name in names}
    for sku in links.unlisted:
        if sku in members:
            del catalogue.products[sku]
        else:
            catalogue.products[sku].published = False
    _say_where_pictures_are(catalogue)


def _note_views(views: list[Row], catalogue: Catalogue, links: _Links) -> None:
    """A store view's row is read only for a product that has no default row."""
    for row in views:
        if (known := catalogue.products.get(one_line(row["reference"]))) is None:
            _read_row(row, catalogue, links)
        elif any(row[name] for name in _OVERRIDES):
            known.warn(
                "store_view_left_out",
                f"The store view {shown(row['store'])} has its own name, price or status, which is not used.",
            )


def _read_row(row: Row, catalogue: Catalogue, links: _Links) -> None:
    product = catalogue.product(one_line(row["reference"]), row.number)
    product.describe(row)
    kind = keyword(row["type"])
    if keyword(row["visibility"]) in ("notvisibleindividually", "1"):
        links.unlisted.add(product.reference)
    with product.reading(row.number):
        product.published = is_shown(row, catalogue.pricing.calendar)
        hidden = {"no_selection", *split_images(row["hidden_images"])}
        product.images = [
            (0, _MEDIA_PATH.sub("", image)) for image in split_images(row["images"]) if image not in hidden
        ]
        if kind == "configurable":
            links.parents.append((product, re.findall(r"(?:^|[|,])sku=([^|,]+)", row["variants"]), False))
        elif kind == "grouped":
            names = [member.partition("=")[0].strip() for member in row["members"].split(",")]
            links.parents.append((product, list(filter(None, names)), True))
        elif "price" in row.values and (kind == "bundle" or _must_pay_extra(row["extras"])):
            raise BadValue("its price depends on the options that a buyer must choose", code="bad_price")
        else:
            product.add_variant(row, catalogue.pricing, in_stock=is_in_stock(row["availability"]))


def _must_pay_extra(options: str) -> bool:
    """Whether a required custom option has no free choice, or one that lowers the price."""
    cheapest: dict[str, float] = {}
    for choice in options.split("|"):
        parts = dict(part.partition("=")[::2] for part in choice.split(","))
        if parts.get("required") == "1":
            name, price = parts.get("name", ""), count(parts.get("price", "")) or 0
            cheapest[name] = min(price, cheapest.get(name, price))
    return any(cheapest.values())


def _join(parent: Product, names: list[str], catalogue: Catalogue, *, priced: bool, is_group: bool) -> None:
    for name in names:
        member = catalogue.products.get(one_line(name))
        if member is None:
            if priced:
                raise BadValue(f"its variant {shown(name)} is not in the file, and may be the cheapest")
        elif member.published and member is not parent:
            parent.take_price(member, is_part=is_group and len(names) > 1)
            parent.images += [(VARIANT_IMAGE, image) for place, image in member.images if not place]
    if priced and not parent.price_tags:
        raise BadValue("none of its variants is enabled and has a price", code="no_price")


def _say_where_pictures_are(catalogue: Catalogue) -> None:
    images = (image for product in catalogue.products.values() for _, image in product.images)
    if not catalogue.pricing.options.image_base and any("://" not in image for image in images):
        catalogue.warn(
            "image_paths",
            "Magento names pictures by path. Give --image-base https://YOUR-SHOP/media/catalog/product, "
            "or a copy of that folder with --image-root.",
        )
