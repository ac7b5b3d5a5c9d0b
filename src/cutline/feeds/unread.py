"""Columns that are not read, though they look as if they change a price or hide a product."""

from __future__ import annotations

import re
import shlex
import unicodedata
from collections.abc import Collection

from cutline.base.money import names_currency
from cutline.feeds.cells import (
    count,
    is_in_stock,
    is_no,
    is_no_date,
    means_published,
    one_line,
    shown,
    simplified,
)
from cutline.feeds.listing import UnreadableFeed
from cutline.feeds.options import FeedOptions


def _words(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"\b({pattern})\b")


_PRICE = _words(
    r"\w*(price|preis|prijs)\w*|\w*pris|prix|precio|prezzo|preco|cena|fiyat\w*|цена|\w*価格|\w*价格?"
)
_SALE = _words(
    r"(on)?sale|special|promo|promotion(al)?|offer|deal|clearance|\w*(angebot|aktion)\w*|oferta|offerta|soldes?"
    r"|promocion|promocao|actie|sale(start|end|from|to|until|date|price)\w*|special(price|from|to)\w*"
)
_DISCOUNT = _words(
    r"\w*(discount|rabat|korting|indirim)\w*|rebate|reduction|reduced|markdown|off|remise|descuento|desconto"
    r"|sconto|nachlass|скидка|割引\w*|折扣"
)
_SURCHARGE = _words("surcharge|upcharge|aufpreis|aufschlag|zuschlag|recargo")
_SHOWN = _words(
    r"(is)?(visible|active|enabled|published?|live|online|listed)|visibility|status|public|show|displayed|state"
    r"|aktiv|sichtbar\w*|veroffentlicht|actif|statut|etat|publie|activo|estado|publicado|ativo|attivo|stato"
    r"|actief|zichtbaar|статус"
)
_HIDDEN = _words(
    r"(is)?(hidden|hide|disabled|inactive|archived|deleted|draft|private|discontinued|unpublished)"
    r"|(is)?(paused|removed|retired|delisted|trashed|expired|unavailable)"
    r"|versteckt|inaktiv|masque|oculto"
)
# These say whether a product is on offer only as a whole heading, and may hold a count or a kind of screen.
_OFFERED = re.compile(
    r"((is|product|item|can be) )?"
    r"((is)?available|for ?sale|display|sell?able|saleable|purchasable|buyable|orderable|verfugbar|lieferbar"
    r"|disponible|disponibile|disponivel|beschikbaar|en vente|en venta)"
    r"( online| now| (for|in|on|to) (\w+ )?(sale|purchase|order|buy|store|shop|(web)?site|web|catalog(ue)?))?"
)
_NOT_OFFERED = re.compile(r"(is )?not (for ?sale|available)")
_LAST_DAY = re.compile(
    r"((date|product|item|listing) (of )?)?"
    r"((deleted?|deletion|archived?|discontinued?|disabled|deactivated|removed|retired|delisted|unpublish(ed)?"
    r"|hidden|hide|trashed|expired) (at|on|date|time|since|from|after)|deleted?at|archivedat"
    r"|(available|visible|published|listed|active|display|show) (until|till|to|end date)"
    r"|expir(y|ation|es?)( (at|on|date))?)( utc| gmt)?"
    r"|date (deleted|archived|discontinued|removed|retired)"
)
_STARTS = _words(r"\w*(start|begin)\w*|from|since|von|ab|debut|desde")
_ENDS = _words(r"\w*(ends?|expir\w*)|enddate|to|until|till|through|date|bis|ende|fin|hasta")
_EARLIER = _words("was|old|original|compare|before|previous|list|regular|strikethrough")
# What a buyer does not pay, what says no amount, and the states of other things than the product.
_NOT_THE_PRICE = _words(
    r"cost|wholesale|purchase|buy(ing)?|supplier|vendor|trade|shipping|delivery|freight|msrp|rrp|uvp|map"
    r"|ek|einkauf\w*|grundpreis|achat|compra|id|code|url|link|text|label|description|disclaimer|image|title"
    r"|auto|maximum|loyalty|ads|advertised"
)
# Words among those that, so placed, leave it the price that a buyer pays.
_STILL_THE_PRICE = _words(
    r"(incl?|inkl|including|includes|excl?|excluding|with|without|plus|before|after|and) (\w+ ){0,2}"
    r"(shipping|delivery|freight)( costs?)?|(shipping|delivery|freight) (incl|included|excl|excluded)"
)
_SALE_COST = _words(r"(sale|special|promo|promotional|offer|deal|clearance|discount|discounted|reduced) cost")
# Currency codes that are also words count only in brackets.
_ALSO_WORDS = {"ALL", "BOB", "CUP", "GEL", "MAD", "MOP", "PEN", "RUB", "SOS", "TOP", "TRY"}
_UNIT_PRICE = _words("unit price|price per")
_NOT_THE_PRODUCT = _words(
    r"stock|inventory|tax|shipping|delivery|order|review|sync|image|attribute|ingredients?|price|condition"
    r"|at|date|url|link|id|origin|home(page)?|only"
)
_HIDING = ("published", "hidden", "hidden_from", "availability")
_NOTHING = re.compile(r"\W*|\D{0,4}0+([.,]0+)?\D{0,4}|n/?a|null|none", re.IGNORECASE)


def _says_not_offered(value: str) -> bool:
    if (number := count(value)) is not None:
        return number <= 0
    return not is_in_stock(value) or (means_published(value) is False and not _NOTHING.fullmatch(value[:60]))


class Unread:
    """Watches such columns. One that is empty, or says "published" throughout, changes nothing."""

    def __init__(self, options: FeedOptions, fields: Collection[str], *, price_is_chosen: bool) -> None:
        self._options = options
        self._fields = fields
        self._price_is_chosen = price_is_chosen
        self._ignored = set(map(simplified, options.ignore_columns))
        self._found: dict[str, tuple[str, int, str]] = {}

    def resembles(self, heading: str) -> str | None:
        """The field that a column so headed may hold, if that would matter."""
        if simplified(heading) in self._ignored:
            return None
        plain = unicodedata.normalize("NFKD", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", heading[:200])).casefold()
        words = " ".join(re.findall(r"[^\W\d_]+", "".join(c for c in plain if not unicodedata.combining(c))))
        words = unicodedata.normalize("NFC", words)
        for whole, name in ((_OFFERED, "offered"), (_NOT_OFFERED, "hidden"), (_LAST_DAY, "hidden_from")):
            if whole.fullmatch(words):
                return None if self._options.include_unpublished else name
        words = _SALE_COST.sub(r"\2 price", _STILL_THE_PRICE.sub("", words))
        field = self._price_field(words, is_percent="%" in heading or "percent" in words)
        if field and self._options.prices and not _NOT_THE_PRICE.search(words):
            return None if self._is_for_another_market(heading) else field
        if self._options.include_unpublished or _NOT_THE_PRODUCT.search(words):
            return None
        return "hidden" if _HIDDEN.search(words) else "published" if _SHOWN.search(words) else None

    def _price_field(self, words: str, *, is_percent: bool) -> str | None:
        is_price, is_sale, is_discount = (kind.search(words) for kind in (_PRICE, _SALE, _DISCOUNT))
        if is_sale or is_discount or ("sale_price" in self._fields and re.search(r"\b(valid|gultig)", words)):
            if _STARTS.search(words):
                return "sale_starts"
            if _ENDS.search(words):
                return "sale_ends"
        if _UNIT_PRICE.search(words) and not (is_sale or is_discount) and "price" in self._fields:
            return None
        if is_price and _EARLIER.search(words):
            return None if self._price_is_chosen else "was_price"
        if is_sale or is_discount:
            if is_price:
                return "sale_price"
            return "discount_percent" if is_percent else "discount_amount" if is_discount else "on_sale"
        return "price" if _SURCHARGE.search(words) or (is_price and not self._price_is_chosen) else None

    def _is_for_another_market(self, heading: str) -> bool:
        found = re.findall(r"([(\[]?)(?<![A-Za-z])([A-Z]{3})\b([)\]]?)", heading[:200])
        codes = {
            code
            for opens, code, closes in found
            if names_currency(code) and ((opens and closes) or code not in _ALSO_WORDS)
        }
        return bool(codes and self._options.currency and self._options.currency not in codes)

    def see(self, heading: str, field: str, value: str, row: int) -> None:
        if heading in self._found or not (value := value.strip()):
            return
        if field == "published":
            matters = means_published(value) is not True
        elif field == "offered":
            is_stock = means_published(value) is None
            field, matters = "availability" if is_stock else "published", _says_not_offered(value)
        elif field == "hidden_from":
            matters = not is_no_date(value)
        elif field == "on_sale" and "sale_price" in self._fields:
            matters = True  # "No" would switch a sale off.
        else:
            matters = not (is_no(value) or _NOTHING.fullmatch(value[:60]))
        if matters:
            self._found[heading] = (field, row, value)

    def check(self) -> None:
        """Stop, once the last row has been seen, so that every such column is named at once."""
        if not self._found:
            return
        lines = ["it has columns that are not read, but may matter."]
        for heading, (field, row, value) in list(self._found.items())[:12]:
            effect = "hide products" if field in _HIDING else "change prices"
            typed = shlex.quote(one_line(heading)[:200])
            lines.append(
                f"{shown(heading)} may {effect} (row {row} has {shown(value)}): "
                f"read it with --column {field}={typed}, or pass it over with --ignore-column {typed}."
            )
        lines.append("In HTTP and Python, the feed's options are `columns` and `ignore_columns`.")
        raise UnreadableFeed("\n".join(lines), code="unread_column")
