"""What each variant costs today, and the one price that is true of them all."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from decimal import ROUND_HALF_UP, Decimal

from cutline.base.money import Ambiguous, read_price
from cutline.feeds.cells import is_no, is_yes, keyword, shown
from cutline.feeds.listing import BadValue
from cutline.feeds.options import FeedOptions
from cutline.feeds.sales import Calendar, split_period
from cutline.feeds.table import Row

_DISCOUNTS = ("discount", "discount_percent", "discount_amount")
_NO_DISCOUNT = re.compile(r"-|\D{0,4}0+([.,]0+)?\D{0,4}")
_PERCENT = re.compile(r"-?([0-9]{1,3}(?:[.,][0-9]{1,15})?)\s?%?")


@dataclass(frozen=True, kw_only=True, slots=True)
class PriceTag:
    """*regular* equals *price* when there is no sale. *until* is when either may next change."""

    price: Decimal
    regular: Decimal
    currency: str | None
    until: datetime | None = None
    in_stock: bool = True
    varies: bool = False
    # A sale price that the shop passes over, since it is above the price.
    ignored_sale: Decimal | None = None

    @property
    def was_price(self) -> Decimal | None:
        return self.regular if self.regular > self.price else None


@dataclass(frozen=True, kw_only=True)
class Pricing:
    """Reads the price cells of a row."""

    options: FeedOptions
    calendar: Calendar
    ignores_higher_sale: bool = False

    def read(self, row: Row, *, in_stock: bool) -> PriceTag:
        if not row["price"]:
            raise BadValue("it has no price", code="no_price")
        price, currency = self._amount(row, "price", self.options.currency)
        if row["surcharge"]:
            price += self._surcharge(row, currency)
        regular, until, sale = price, None, None
        if _has_sale(row):
            period = row["sale_period"]
            dates = split_period(period) if period else (row["sale_starts"], row["sale_ends"])
            on_sale, until = self.calendar.sale(*dates)
            if on_sale:
                sale = self._sale_price(row, regular, currency)
                price = min(sale, regular)
        if row["was_price"] and price == regular:
            regular = max(price, self._amount_in(row, "was_price", currency))
        if price < 0:
            raise BadValue("its discount is more than its price", code="bad_price")
        if not price:
            raise BadValue("its price is 0, which shops use for a price that is not set", code="no_price")
        if (leaves := self.calendar.first_moment(row["hidden_from"])) and leaves > self.calendar.now:
            until = min(until or leaves, leaves)
        ignored = sale if sale and sale > price else None
        return PriceTag(
            price=price,
            regular=regular,
            currency=currency,
            until=until,
            in_stock=in_stock,
            ignored_sale=ignored,
        )

    def _surcharge(self, row: Row, currency: str | None) -> Decimal:
        text = row["surcharge"].lstrip("'")
        unsigned = replace(row, values=row.values | {"surcharge": type(row["surcharge"])(text.lstrip("+-"))})
        return self._amount_in(unsigned, "surcharge", currency) * (-1 if text.startswith("-") else 1)

    def _sale_price(self, row: Row, regular: Decimal, currency: str | None) -> Decimal:
        """A row may say its sale in several ways, which must agree."""
        sales = {self._discounted(row, field, regular, currency) for field in _discounts(row)}
        if row["sale_price"]:
            stated = self._amount_in(row, "sale_price", currency)
            # A percentage beside a sale price is often rounded for show.
            sales = {stated, *(sale for sale in sales if abs(sale - stated) > regular / 100)}
        if len(sales) > 1:
            both = " and ".join(map(str, sorted(sales)))
            raise BadValue(f"its discount and sale price disagree: {both}", code="bad_price")
        sale = sales.pop()
        if sale > regular and not self.ignores_higher_sale:
            raise BadValue(
                f"the sale price {shown(row['sale_price'])} is above the price {shown(row['price'])}",
                code="bad_price",
            )
        return sale

    def _discounted(self, row: Row, field: str, regular: Decimal, currency: str | None) -> Decimal:
        text = row[field]
        mode = keyword(row["discount_mode"]) if field == "discount" else field.removeprefix("discount_")
        if mode == "amount" and "%" not in text:
            return regular - self._amount_in(row, field, currency)
        if mode not in ("amount", "percent"):
            raise BadValue(
                f"wanted a discount mode of PERCENT or AMOUNT, got {shown(mode)}", code="bad_price"
            )
        match = _PERCENT.fullmatch(text)
        percent = Decimal(match[1].replace(",", ".")) if match else None
        # Without its sign, 0.2 may mean a fifth.
        if percent is None or (percent < 1 and "%" not in text):
            raise BadValue(f"wanted a discount such as 20%, got {shown(text)}", code="bad_price")
        return (regular * (100 - percent) / 100).quantize(regular, ROUND_HALF_UP)

    def _amount_in(self, row: Row, field: str, currency: str | None) -> Decimal:
        amount, own = self._amount(row, field, currency)
        if own != currency:
            raise BadValue(
                f"the {field.replace('_', ' ')} is in {own}, but the price is in {currency or 'no currency'}",
                code="bad_price",
            )
        return amount

    def _amount(self, row: Row, field: str, default: str | None) -> tuple[Decimal, str | None]:
        stated = (row["currency"], row.currencies.get(field, ""))
        try:
            return read_price(
                row[field], stated=stated, default=default, decimal_mark=self.options.decimal_mark
            )
        except ValueError as error:
            hint = f", or give {error.option}" if isinstance(error, Ambiguous) else ""
            raise BadValue(f"{field.replace('_', ' ')}: {error}{hint}", code="bad_price") from None


def _discounts(row: Row) -> list[str]:
    return [field for field in _DISCOUNTS if row[field] and not _NO_DISCOUNT.fullmatch(row[field])]


def _has_sale(row: Row) -> bool:
    """Where there is a switch, a sale price counts only while it is on."""
    if "on_sale" in row.values and not is_yes(switch := row["on_sale"]):
        if switch and not is_no(switch):
            raise BadValue(
                f"wanted yes or no for whether it is on sale, got {shown(switch)}", code="bad_price"
            )
        return False
    return bool(row["sale_price"] or _discounts(row))


def lowest(price_tags: Sequence[PriceTag]) -> PriceTag:
    """The cheapest that can be bought; a sold-out variant sets the price only if all are sold out."""
    if len(price_tags) == 1:
        return price_tags[0]
    currencies = {price_tag.currency or "no currency" for price_tag in price_tags}
    if len(currencies) > 1:
        raise BadValue(f"its variants are priced in {' and '.join(sorted(currencies))}", code="bad_price")
    buyable = [price_tag for price_tag in price_tags if price_tag.in_stock] or price_tags
    cheapest = min(buyable, key=lambda price_tag: (price_tag.price, price_tag.regular))
    # "Was" must hold for the product as well as the variant: no variant may have cost less than it.
    was_holds = cheapest.regular == min(price_tag.regular for price_tag in buyable)
    return replace(
        cheapest,
        regular=cheapest.regular if was_holds else cheapest.price,
        until=min((price_tag.until for price_tag in price_tags if price_tag.until), default=None),
        varies=any(price_tag.price > cheapest.price or price_tag.varies for price_tag in price_tags),
    )
