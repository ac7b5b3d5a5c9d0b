"""Which format a row of headings belongs to, and which columns hold each field."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

from cutline.feeds.cells import shown
from cutline.feeds.listing import UnreadableFeed
from cutline.feeds.money import names_currency
from cutline.feeds.options import FeedOptions

# Headings by format and field, without case, spaces or punctuation. Where several are present, the
# first is used; a field in LISTS takes them all, numbered or not.
HEADINGS = {
    "shopify": {
        "reference": "handle urlhandle",
        "title": "title",
        "price": "variantprice price",
        "was_price": "variantcompareatprice compareatprice",
        "currency": "currency",
        "images": "imagesrc productimageurl",
        "image_position": "imageposition",
        "variant_image": "variantimage variantimageurl",
        "published": "published publishedononlinestore",
        "status": "status",
        "sku": "variantsku sku",
        "options": "option1value option2value option3value",
        "tracker": "variantinventorytracker inventorytracker",
        "quantity": "variantinventoryqty variantinventoryquantity inventoryquantity",
        "when_sold_out": "variantinventorypolicy continuesellingwhenoutofstock",
        "features": "features feature",
    },
    "woocommerce": {
        "id": "id",
        "type": "type",
        "reference": "sku",
        "title": "name",
        "published": "published",
        "availability": "instock",
        "price": "regularprice",
        "sale_price": "saleprice",
        "sale_starts": "datesalepricestarts",
        "sale_ends": "datesalepriceends",
        "currency": "currency",
        "images": "images",
        "group": "parent",
        "members": "groupedproducts",
        "features": "features feature",
    },
    "google": {
        "reference": "id",
        "title": "title",
        "price": "price",
        "sale_price": "saleprice",
        "sale_period": "salepriceeffectivedate",
        "currency": "currency",
        "images": "imagelink additionalimagelink",
        "group": "itemgroupid",
        "group_title": "itemgrouptitle",
        "availability": "availability",
        "subscription": "subscriptioncost",
        "features": "producthighlight",
    },
    "plain": {
        "reference": "reference sku id productid listingid itemid ref handle artikelnummer",
        "title": "title name productname producttitle itemname product titel titre nom nombre titulo",
        "price": "price regularprice sellingprice priceamount preis prix precio prezzo prijs",
        "sale_price": "saleprice salesprice specialprice offerprice discountprice discountedprice promoprice "
        "angebotspreis",
        "was_price": "wasprice compareatprice oldprice originalprice",
        "sale_starts": "salestarts salestart salestartdate salepricestartdate datesalepricestarts "
        "specialpricefromdate specialfromdate",
        "sale_ends": "saleends saleend saleenddate salepriceenddate datesalepriceends specialpricetodate "
        "specialtodate",
        "sale_period": "salepriceeffectivedate",
        "currency": "currency currencycode pricecurrency wahrung devise moneda",
        "images": "mainimage image images imageurl imageurls imagesurl imagelink imagesrc photo photos "
        "photourl photourls picture pictures pictureurl additionalimages additionalimagelink bild bilder",
        "group": "group itemgroupid parentsku",
        "published": "published",
        "availability": "availability instock",
        "features": "features feature",
    },
}
LISTS = ("images", "features", "options")
PRICES = ("price", "sale_price", "was_price")
_SALE_DATE = re.compile("(sale|special|promo|offer|discount).*(start|end|from|until|date|expir)")
_WITH_UNIT = re.compile(r"(.+?)(?: ?[(\[](?:in )?(.{1,4})[)\]]|[ _](?:in )?([A-Za-z]{3}|[^\w\s]))")


@dataclass(frozen=True, kw_only=True)
class Layout:
    """Where a table keeps each field. *currencies* holds those named in headings, as in `Price (EUR)`."""

    format: str
    headings: Sequence[str]
    places: dict[str, list[int]]
    currencies: dict[str, str]

    def columns(self) -> dict[str, list[str]]:
        return {field: [self.headings[i].strip() for i in places] for field, places in self.places.items()}


def simplified(heading: str) -> str:
    plain = unicodedata.normalize("NFKD", heading[:200]).casefold().strip().removeprefix("g:")
    return "".join(filter(str.isalnum, plain))


@lru_cache(maxsize=4096)
def _name_and_currency(heading: str) -> tuple[str, str]:
    match = _WITH_UNIT.fullmatch(unicodedata.normalize("NFKC", heading).strip())
    if match and names_currency(match[2] or match[3]):
        name = simplified(match[1])
        if any(name in fields.get(field, "").split() for fields in HEADINGS.values() for field in PRICES):
            return name, match[2] or match[3]
    # Google spells out an attribute's parts in brackets.
    return simplified(re.sub(r"\(.*:.*\)", "", heading)), ""


def _format_of(names: set[str]) -> str:
    if names & {"handle", "urlhandle"} and names & {"imagesrc", "productimageurl", "variantprice"}:
        return "shopify"
    if {"type", "name", "regularprice"} <= names or {"type", "name", "visibilityincatalog"} <= names:
        return "woocommerce"
    return "google" if {"id", "title", "imagelink"} <= names else "plain"


def find_layout(headings: Sequence[str], options: FeedOptions) -> Layout:
    """Match *headings* to fields, whether or not the needed ones are there; see `lacking`."""
    parsed = [_name_and_currency(heading[:200]) for heading in headings]
    names = [name for name, _ in parsed]
    feed_format = options.format or _format_of(set(names))
    mapped = _mapped(headings, feed_format, options)
    taken = {i for found in mapped.values() for i in found}
    places = {}
    for field, spellings in HEADINGS[feed_format].items():
        found = []
        for spelling in spellings.split():
            matches = [
                i
                for i, name in enumerate(names)
                if i not in taken and spelling in (name, field in LISTS and re.sub(r"\d", "", name))
            ]
            if field in LISTS:
                found += sorted(matches, key=lambda i: int(re.sub(r"\D", "", names[i]) or 0))
            elif not found or field in PRICES:
                found += matches
        if found := mapped.get(field, found):
            places[field] = found
    if not options.prices:
        places = {field: found for field, found in places.items() if field not in PRICES}
    if options.currency:
        _prefer_currency(places, [currency.upper() for _, currency in parsed], options.currency)
    currencies = {field: parsed[places[field][0]][1] for field in PRICES if field in places}
    return Layout(format=feed_format, headings=headings, places=places, currencies=currencies)


def _prefer_currency(places: dict[str, list[int]], currencies: list[str], wanted: str) -> None:
    for field in PRICES:
        if matching := [i for i in places.get(field, ()) if currencies[i] == wanted]:
            places[field] = matching


def _mapped(headings: Sequence[str], feed_format: str, options: FeedOptions) -> dict[str, list[int]]:
    names = [simplified(heading) for heading in headings] if options.columns else []
    mapped: dict[str, list[int]] = {}
    for field, wanted in options.columns.items():
        field = {"image": "images", "id": "reference"}.get(field, field)
        if not any(field in fields for fields in HEADINGS.values()):
            known = ", ".join(HEADINGS[feed_format])
            raise UnreadableFeed(f"wanted a column for one of {known}, got one for {shown(field)}")
        mapped[field] = []
        for heading in wanted:
            exact = [i for i, text in enumerate(headings) if text.strip() == heading.strip()]
            mapped[field] += exact or [i for i, name in enumerate(names) if name == simplified(heading)]
    return mapped


def lacking(layout: Layout) -> list[str]:
    """The fields without which these cannot be the headings of a feed."""
    return [field for field in ("title", "images") if field not in layout.places]


def check_unambiguous(layout: Layout, options: FeedOptions) -> None:
    """Refuse headings that leave it open which column is meant."""
    columns = layout.columns()
    for field, headings in columns.items():
        if len(headings) > 1 and field not in LISTS:
            raise UnreadableFeed(
                f"the {field} could be in {' or '.join(map(shown, headings))}; "
                f"remove one, or choose with --column {field}=HEADING"
            )
        if field not in HEADINGS[layout.format]:
            raise UnreadableFeed(f"a {layout.format} feed has no field {field!r}; try --format plain")
    has_dates = "sale_period" in columns or {"sale_starts", "sale_ends"} <= columns.keys()
    if "sale_price" in columns and not has_dates:
        used = {place for places in layout.places.values() for place in places}
        for place, heading in enumerate(layout.headings):
            if place not in used and _SALE_DATE.search(simplified(heading)):
                raise UnreadableFeed(
                    f"{shown(heading)} may say when a sale holds; name it with --column sale_starts=HEADING "
                    "or --column sale_ends=HEADING, or remove it"
                )
    if options.prices and "price" not in columns:
        for heading in layout.headings:
            if "price" in simplified(heading):
                raise UnreadableFeed(
                    f"no column is clearly the price, though one is headed {shown(heading)}; "
                    "choose with --column price=HEADING, or leave prices out with --no-prices"
                )


def check_mapped(headings: Sequence[str], options: FeedOptions) -> None:
    """Refuse a mapping that names a column which is not there."""
    names = {simplified(heading) for heading in headings}
    for field, wanted in options.columns.items():
        for heading in wanted:
            if simplified(heading) not in names:
                raise UnreadableFeed(
                    f"wanted a column headed {shown(heading)} for the {field}, got {listed(headings)}"
                )


def listed(headings: Sequence[str]) -> str:
    named = [shown(heading) for heading in headings if heading.strip()]
    return ", ".join(named[:12]) + (", ..." if len(named) > 12 else "")
