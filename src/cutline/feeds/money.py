"""Amounts as people and shops write them. What could mean two things is refused, never guessed."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Sequence
from decimal import Decimal
from functools import cache

from babel.numbers import get_currency_precision, list_currencies

from cutline.feeds.cells import Number, shown
from cutline.feeds.listing import BadValue

MAX_AMOUNT = Decimal(10**12)
_PRICE = re.compile(
    r"(\D{0,8}?) ?([0-9](?:[0-9.,' ]*[0-9])?(?:[eE][+-]?[0-9]{1,2})?)(?:[.,]-{1,2})? ?(\D{0,8})"
)
_EXPONENT = re.compile(r"[0-9]([.,][0-9]+)?[eE][+-]?[0-9]+")
_THOUSANDS_OR_DECIMALS = re.compile(r"[1-9][0-9]{0,2}[.,][0-9]{3}")
# Groups of three, or India's groups of two before the last.
_GROUPED = re.compile(r"[1-9][0-9]{0,2}([.,' ])(?:[0-9]{3}\1)*[0-9]{3}|[1-9][0-9]?(?:,[0-9]{2})+,[0-9]{3}")
_DOLLARS = "USD CAD AUD NZD SGD HKD TWD MXN ARS CLP COP BRL UYU DOP JMD TTD BBD BSD BZD BMD FJD NAD XCD"
# The currencies that each sign can stand for. A sign with several needs the currency stated elsewhere.
_SIGNS = {
    "$": _DOLLARS,
    "¥": "JPY CNY",
    "KR": "SEK NOK DKK ISK",
    "RS": "INR PKR LKR NPR",
    "FR": "CHF XOF XAF",
    "€": "EUR",
    "EURO": "EUR",
    "£": "GBP",
    "₹": "INR",
    "₩": "KRW",
    "₪": "ILS",
    "₺": "TRY",
    "₽": "RUB",
    "₴": "UAH",
    "₫": "VND",
    "฿": "THB",
    "₱": "PHP",
    "₦": "NGN",
    "ZŁ": "PLN",
    "KČ": "CZK",
    "FT": "HUF",
    "円": "JPY",
    "元": "CNY TWD",
    "원": "KRW",
    "RP": "IDR",
    "RM": "MYR",
    "R": "ZAR",
    "R$": "BRL",
    "US$": "USD",
    "CA$": "CAD",
    "A$": "AUD",
    "AU$": "AUD",
    "NZ$": "NZD",
    "HK$": "HKD",
    "MX$": "MXN",
}
_OTHER_POUNDS = ("EGP", "GIP", "FKP", "SHP", "LBP", "SYP", "SSP")


def read_price(
    text: str, *, stated: Sequence[str] = (), default: str | None = None, decimal_mark: str | None = None
) -> tuple[Decimal, str | None]:
    """Return the amount in *text* and its currency.

    *stated* holds currencies that the file gives elsewhere, in a column or a heading. They must agree with
    any in *text*. *default* applies only where the file leaves the currency open.
    """
    if isinstance(text, Number):
        amount, currency = Decimal(text), _currency([text.currency, *stated], default, text)
    elif len(text.strip().splitlines()) > 1:
        raise BadValue(f"wanted one amount, got several: {shown(text)}")
    else:
        plain = " ".join(unicodedata.normalize("NFKC", text[:80]).replace("\u2019", "'").split())
        match = _PRICE.fullmatch(plain)
        if not match or not all(_candidates(sign) for sign in (match[1], match[3]) if sign):
            raise BadValue(f"wanted an amount such as 49.90 or 49.90 EUR, got {shown(text)}")
        currency = _currency([match[1], match[3], *stated], default, text)
        amount = _amount(match[2], currency, decimal_mark)
    return _exact(amount, currency, text), currency


def names_currency(text: str) -> bool:
    return bool(_candidates(text))


@cache
def _codes() -> frozenset[str]:
    return frozenset(list_currencies())


def _candidates(sign: str) -> list[str]:
    sign = unicodedata.normalize("NFKC", sign).strip().upper()
    if sign[:1].isalpha():
        sign = sign.removesuffix(".")
    return [sign] if sign in _codes() else _SIGNS.get(sign, "").split()


def _currency(signs: list[str], default: str | None, text: str) -> str | None:
    possible: set[str] | None = None
    for sign in filter(None, signs):
        candidates = set(_candidates(sign))
        if not candidates:
            raise BadValue(f"wanted an ISO 4217 currency code such as USD or EUR, got {shown(sign)}")
        if sign == "£":
            candidates = {code for code in (default, *signs) if code in _OTHER_POUNDS} or candidates
        possible = candidates if possible is None else possible & candidates
        if not possible:
            raise BadValue(
                f"{shown(text)} is marked with two currencies: {' and '.join(filter(None, signs))}"
            )
    if possible is None or default in possible:
        return default
    if len(possible) > 1:
        raise BadValue(
            f"the sign in {shown(text)} is used by several currencies"
            + (f", and {default} is not one of them" if default else "; say which with --currency")
        )
    return possible.pop()


def _amount(digits: str, currency: str | None, decimal_mark: str | None) -> Decimal:
    if digits.isdigit() or _EXPONENT.fullmatch(digits):
        return Decimal(digits.replace(",", "."))
    mark = decimal_mark or _decimal_mark(digits, currency)
    whole, _, fraction = digits.partition(mark) if mark else (digits, "", "")
    if not (whole.isdigit() or _GROUPED.fullmatch(whole)) or (fraction and not fraction.isdigit()):
        wanted = f"an amount with {decimal_mark!r} before its decimals" if decimal_mark else "one amount"
        raise BadValue(f"wanted {wanted}, got {shown(digits)}")
    return Decimal(f"{re.sub(r'[^0-9]', '', whole)}.{fraction}")


def _decimal_mark(digits: str, currency: str | None) -> str | None:
    if _THOUSANDS_OR_DECIMALS.fullmatch(digits):
        if currency and _decimals(currency) == 0:
            return None
        raise BadValue(
            f"the mark in {digits!r} could divide thousands or decimals; "
            "say which mark comes before decimals with --decimal-mark"
        )
    marks = [character for character in digits if character in ".,"]
    return marks[-1] if marks and marks.count(marks[-1]) == 1 else None


@cache
def _decimals(currency: str) -> int:
    return get_currency_precision(currency)


def _exact(amount: Decimal, currency: str | None, text: str) -> Decimal:
    if not 0 <= amount < MAX_AMOUNT:
        raise BadValue(f"wanted an amount from 0 to {MAX_AMOUNT:,}, got {shown(text)}")
    decimals = _decimals(currency) if currency else 2
    exact = amount.quantize(Decimal(1).scaleb(-decimals))
    if exact != amount:
        raise BadValue(f"{shown(text)} has more than {decimals} decimals, and prices are never rounded")
    return exact
