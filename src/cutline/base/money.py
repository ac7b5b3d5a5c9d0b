"""Amounts as people and shops write them. What could mean two things is refused, never guessed.

Babel loads on first use.
"""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable, Sequence
from contextlib import suppress
from decimal import Decimal
from functools import cache, lru_cache

MAX_AMOUNT = Decimal(10**12)
# A dash may stand for "and no cents", as in Germany's 12,- or Sweden's 12:- or India's 12/-.
_PRICE = re.compile(
    r"(\D{0,24}?) ?([0-9](?:[0-9.,' ]*[0-9])?(?:[eE][+-][0-9]{1,2})?)"
    r"(?:[.,:/][-\u2013\u2014]{1,2})? ?(\D{0,24})"
)
_SIGN_FOR_DECIMAL_MARK = re.compile(r"([0-9][0-9 ]*?) ?([€$]) ?([0-9]{2})")
_TAX_INCLUDED = re.compile(
    r" ?\(?(TTC|税込み?|in[ck]l?\.? (VAT|GST|tax|MwSt|USt|btw|moms)\.?|IVA incl(\.|\w+))\)?$", re.IGNORECASE
)
_MARKS = str.maketrans("\u2019\u066c\u060c\u066b", "'',,")
_EXPONENT = re.compile(r"[0-9]([.,][0-9]+)?[eE][+-][0-9]+")
_THOUSANDS_OR_DECIMALS = re.compile(r"[1-9][0-9]{0,2}[.,][0-9]{3}")
# Groups of three, or India's groups of two before the last.
_GROUPED = re.compile(r"[1-9][0-9]{0,2}([.,' ])(?:[0-9]{3}\1)*[0-9]{3}|[1-9][0-9]?(?:,[0-9]{2})+,[0-9]{3}")
# What people write for each currency. A sign that stands for several needs the currency stated elsewhere.
# Once it is, the signs and names that Babel knows for it are understood too.
_WRITTEN = {
    "USD CAD AUD NZD SGD HKD TWD MXN ARS CLP COP BRL UYU DOP JMD TTD BBD BSD BZD BMD FJD NAD XCD": "$",
    "JPY CNY": "¥",
    "SEK NOK DKK ISK": "KR",
    "INR PKR LKR NPR": "RS",
    "CHF XOF XAF": "FR",
    "CNY TWD": "元",
    "RUB BYN": "РУБ \u0420",
    "RON MDL": "LEI",
    "AED MAD": "DH DHS",
    "XOF XAF": "CFA FCFA",
    "CAD NIO": "C$",
    "AUD": "A$ AU$",
    "BDT": "৳ TK",
    "BGN": "ЛВ",
    "BRL": "R$",
    "CAD": "CA$",
    "CHF": "SFR",
    "CNY": "RMB",
    "CZK": "KČ",
    "EGP": "LE E£",
    "EUR": "€ EURO EUROS",
    "GBP": "£",
    "HKD": "HK$",
    "HUF": "FT",
    "IDR": "RP",
    "ILS": '₪ NIS ש"ח ש״ח',
    "INR": "₹",
    "JPY": "円",
    "KES": "KSH",
    "KRW": "₩ 원",
    "KZT": "₸ ТГ",
    "MXN": "MX$",
    "MYR": "RM",
    "NGN": "₦",
    "NZD": "NZ$",
    "PEN": "S/",
    "PHP": "₱",
    "PLN": "ZŁ ZL",
    "RSD": "DIN ДИН",
    "RUB": "₽",
    "SAR": "SR",
    "SGD": "S$",
    "THB": "฿ บาท",
    "TRY": "₺ TL",
    "TWD": "NT$",
    "UAH": "₴ ГРН",
    "USD": "US$ U$S",
    "VND": "₫ Đ VNĐ",
    "ZAR": "R",
}
_SIGNS = {sign: frozenset(codes.split()) for codes, signs in _WRITTEN.items() for sign in signs.split()}


class Number(str):
    """A value that was given as a number, so its point can only be a decimal point."""

    currency = ""  # The sign or code that a spreadsheet shows it with.


class Ambiguous(ValueError):
    """The amount has two readings. The argument of `read_price` that *option* stands for would settle it."""

    def __init__(self, message: str, option: str) -> None:
        super().__init__(message)
        self.option = option


def read_price(
    text: str, *, stated: Sequence[str] = (), default: str | None = None, decimal_mark: str | None = None
) -> tuple[Decimal, str | None]:
    """Return the amount in *text*, with exactly the decimals of its currency, and that currency.

    *stated* holds currencies given elsewhere, such as in a column or a heading. They must agree with any in
    *text*. *default* applies only where they leave the currency open.

    Raises:
        ValueError: It is no amount, could mean two amounts, or would have to be rounded.
    """
    if isinstance(text, Number):
        currency = _currency([text.currency, *stated], default, text)
        return _exact(Decimal(text), currency, text), currency
    if len(text.strip().splitlines()) > 1:
        raise ValueError(f"wanted one amount, got several: {text[:60]!r}")
    match = _PRICE.fullmatch(_plain(text))
    before, digits, after = match.groups() if match else ("", "", "")
    known = _known_currencies(*stated, default)
    # K is the sign of a few currencies, but 5k is more often 5,000.
    if not digits or after in ("k", "K") or not all(_candidates(s, known) for s in (before, after) if s):
        raise ValueError(f"wanted an amount such as 49.90 or 49.90 EUR, got {text[:60]!r}")
    currency = _currency([before, after, *stated], default, text)
    # Arabic script has a mark of its own for decimals.
    amount = _amount(digits, currency, "," if "\u066b" in text else decimal_mark)
    return _exact(amount, currency, text), currency


def read_amount(value: object, currency: str) -> Decimal:
    """The same for a price that a request gives, as text or as a number, beside its *currency*."""
    text = str(value).strip()
    is_number = isinstance(value, int | float | Decimal) and not isinstance(value, bool)
    # Written out in full, 1E+999999999 would fill the memory.
    if is_number and Decimal(text).is_finite() and abs(Decimal(text).adjusted()) < 20:
        text = Number(text)
    elif decimals_of(currency) >= 3 and re.fullmatch(r"[0-9]+\.[0-9]{3}", text):
        text = Number(text)  # As Cutline itself writes dinars.
    return read_price(text, stated=[currency], default=currency)[0]


def currency_of(prices: Iterable[object], default: str) -> str | None:
    """The currency that *prices* are written with, or else *default*. None if their sign leaves it open."""
    matches = (_PRICE.fullmatch(_plain(price)) for price in prices if isinstance(price, str))
    signs = [sign for match in matches if match for sign in (match[1], match[3]) if sign]
    try:
        return _currency(signs, default, "") if signs else default
    except Ambiguous:
        return None
    except ValueError:  # Reading the amount says what is wrong.
        return default


def read_currency(code: str) -> str:
    """Return *code* as an ISO 4217 code, or raise ValueError."""
    if code.strip().upper() not in _codes():
        raise ValueError(f"wanted an ISO 4217 currency code such as USD or EUR, got {code!r}")
    return code.strip().upper()


def names_currency(text: str) -> bool:
    return bool(_candidates(text, ()))


@cache
def decimals_of(currency: str | None) -> int:
    from babel.numbers import get_currency_precision

    return get_currency_precision(currency) if currency else 2


def _plain(text: str) -> str:
    """Western digits and marks, single spaces, and no invisible signs of direction."""
    if len(text) > 120:
        return ""
    if not text.isascii():
        letters = (c for c in unicodedata.normalize("NFKC", text) if unicodedata.category(c) != "Cf")
        text = "".join(str(unicodedata.decimal(c, c)) for c in letters).translate(_MARKS)
    text = _TAX_INCLUDED.sub("", " ".join(text.split()))
    match = _SIGN_FOR_DECIMAL_MARK.fullmatch(text)
    return match.expand(r"\1,\3\2") if match else text


@cache
def _codes() -> frozenset[str]:
    from babel.numbers import list_currencies

    return frozenset(list_currencies())


def _spelling(sign: str) -> str:
    sign = _plain(sign).upper().replace(" ", "")
    return sign.removesuffix(".") if sign[:1].isalpha() else sign


@lru_cache(maxsize=256)
def _known_currencies(*signs: str | None) -> tuple[str, ...]:
    codes = (code.strip().upper() for code in signs if code)
    return tuple(code for code in codes if code in _codes())


@lru_cache(maxsize=256)
def _candidates(sign: str, known: tuple[str, ...]) -> frozenset[str]:
    """The currencies that *sign* can stand for, where the *known* ones are in question."""
    sign = _spelling(sign)
    if sign in _codes():
        return frozenset([sign])
    usual = _SIGNS.get(sign, frozenset())
    if sign == "€" or usual.intersection(known):
        return usual
    return frozenset(code for code in known if sign in _local_signs(code)) or usual


@cache
def _local_signs(currency: str) -> frozenset[str]:
    """Its signs and names in the countries that use it."""
    from babel import Locale, UnknownLocaleError
    from babel.core import get_global
    from babel.numbers import get_territory_currencies

    signs = {"£"} if currency in ("EGP", "GIP", "FKP", "SHP", "LBP", "SYP", "SSP") else set()
    for country, languages in get_global("territory_languages").items():
        if currency in get_territory_currencies(country):
            for language in languages:
                with suppress(UnknownLocaleError, ValueError):
                    locale = Locale.parse(f"{language}_{country}")
                    signs |= {locale.currency_symbols.get(currency, ""), locale.currencies.get(currency, "")}
    return frozenset(filter(None, map(_spelling, signs)))


def _currency(signs: list[str], default: str | None, text: str) -> str | None:
    signs = list(filter(None, signs))
    known = _known_currencies(*signs, default)
    possible: frozenset[str] | None = None
    for sign in signs:
        candidates = _candidates(sign, known)
        if not candidates:
            raise ValueError(f"wanted an ISO 4217 currency code such as USD or EUR, got {sign[:60]!r}")
        possible = candidates if possible is None else possible & candidates
        if not possible:
            raise ValueError(f"{text[:60]!r} is marked with two currencies: {' and '.join(signs)}")
    if possible is None or default in possible:
        return default
    if len(possible) > 1:
        doubt = f"the sign in {text[:60]!r} is used by several currencies"
        raise Ambiguous(f"{doubt}, and {default} is not one of them" if default else doubt, "--currency")
    return next(iter(possible))


def _amount(digits: str, currency: str | None, decimal_mark: str | None) -> Decimal:
    if digits.isdigit() or _EXPONENT.fullmatch(digits):
        return Decimal(digits.replace(",", "."))
    mark = decimal_mark or _decimal_mark(digits, currency)
    whole, _, fraction = digits.partition(mark) if mark else (digits, "", "")
    if not (whole.isdigit() or _GROUPED.fullmatch(whole)) or (fraction and not fraction.isdigit()):
        wanted = f"an amount with {decimal_mark!r} before its decimals" if decimal_mark else "one amount"
        raise ValueError(f"wanted {wanted}, got {digits!r}")
    return Decimal(f"{re.sub(r'[^0-9]', '', whole)}.{fraction}")


def _decimal_mark(digits: str, currency: str | None) -> str | None:
    if _THOUSANDS_OR_DECIMALS.fullmatch(digits):
        if decimals_of(currency) == 0:
            return None
        raise Ambiguous(
            f"the mark in {digits!r} could divide thousands or decimals; write no thousands separator",
            "--decimal-mark",
        )
    marks = [character for character in digits if character in ".,"]
    return marks[-1] if marks and marks.count(marks[-1]) == 1 else None


def _exact(amount: Decimal, currency: str | None, text: str) -> Decimal:
    if not 0 <= amount < MAX_AMOUNT:
        raise ValueError(f"wanted an amount from 0 to {MAX_AMOUNT:,}, got {text[:60]!r}")
    decimals = decimals_of(currency)
    exact = abs(amount).quantize(Decimal(1).scaleb(-decimals))
    if exact != amount:
        raise ValueError(f"{text[:60]!r} has more than {decimals} decimals, and prices are never rounded")
    return exact
