"""What each variant costs today, and the one price that is true of them all."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from decimal import Decimal

from cutline.feeds.cells import shown
from cutline.feeds.listing import BadValue
from cutline.feeds.money import read_price
from cutline.feeds.options import FeedOptions
from cutline.feeds.sales import Calendar, split_period
from cutline.feeds.table import Row


@dataclass(frozen=True, kw_only=True, slots=True)
class Offer:
    """*regular* equals *price* when there is no sale. *until* is when either may next change."""

    price: Decimal
    regular: Decimal
    currency: str | None
    until: datetime | None = None
    in_stock: bool = True
    varies: bool = False

    @property
    def was_price(self) -> Decimal | None:
        return self.regular if self.regular > self.price else None


@dataclass(frozen=True, kw_only=True)
class Pricing:
    """Reads the price cells of a row."""

    options: FeedOptions
    calendar: Calendar
    # WooCommerce charges the regular price when the sale price is no lower; elsewhere that is a mistake.
    ignores_higher_sale: bool = False

    def offer(self, row: Row, *, in_stock: bool) -> Offer:
        if not row["price"]:
            raise BadValue("it has no price", code="no_price")
        price, currency = self._read(row, "price", self.options.currency)
        regular, until = price, None
        if row["sale_price"]:
            period = row["sale_period"]
            dates = split_period(period) if period else (row["sale_starts"], row["sale_ends"])
            on_sale, until = self.calendar.sale(*dates)
            if on_sale:
                price = self._sale_price(row, regular, currency)
        if row["was_price"] and price == regular:
            regular = max(price, self._read_in(row, "was_price", currency))
        if not price:
            raise BadValue("its price is 0, which shops use for a price that is not set", code="no_price")
        return Offer(price=price, regular=regular, currency=currency, until=until, in_stock=in_stock)

    def _sale_price(self, row: Row, regular: Decimal, currency: str | None) -> Decimal:
        sale = self._read_in(row, "sale_price", currency)
        if sale > regular and not self.ignores_higher_sale:
            raise BadValue(
                f"the sale price {shown(row['sale_price'])} is above the price {shown(row['price'])}",
                code="bad_price",
            )
        return min(sale, regular)

    def _read_in(self, row: Row, field: str, currency: str | None) -> Decimal:
        amount, own = self._read(row, field, currency)
        if own != currency:
            raise BadValue(
                f"the {field.replace('_', ' ')} is in {own}, but the price is in {currency or 'no currency'}",
                code="bad_price",
            )
        return amount

    def _read(self, row: Row, field: str, default: str | None) -> tuple[Decimal, str | None]:
        stated = (row["currency"], row.currencies.get(field, ""))
        try:
            return read_price(
                row[field], stated=stated, default=default, decimal_mark=self.options.decimal_mark
            )
        except BadValue as error:
            raise BadValue(f"{field.replace('_', ' ')}: {error.message}", code="bad_price") from None


def lowest(offers: Sequence[Offer]) -> Offer:
    """The cheapest offer that can be bought; a sold-out variant sets the price only if all are sold out."""
    if len(offers) == 1:
        return offers[0]
    currencies = {offer.currency or "no currency" for offer in offers}
    if len(currencies) > 1:
        raise BadValue(f"its variants are priced in {' and '.join(sorted(currencies))}", code="bad_price")
    buyable = [offer for offer in offers if offer.in_stock] or offers
    cheapest = min(buyable, key=lambda offer: (offer.price, offer.regular))
    # "Was" must hold for the product as well as the variant: no variant may have cost less than it.
    was_holds = cheapest.regular == min(offer.regular for offer in buyable)
    return replace(
        cheapest,
        regular=cheapest.regular if was_holds else cheapest.price,
        until=min((offer.until for offer in offers if offer.until), default=None),
        varies=any(offer.price > cheapest.price or offer.varies for offer in offers),
    )
