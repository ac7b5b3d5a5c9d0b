"""Prices: read exactly as given, and written the way a locale writes them. Babel loads on first use."""

from __future__ import annotations

import re
from decimal import Decimal

_AMOUNT = re.compile(r"[0-9]{1,12}(\.[0-9]{1,6}|,[0-9]{1,2})?")
_THOUSANDS_OR_DECIMALS = re.compile(r"[1-9][0-9]{0,2}\.[0-9]{3}")


def read_amount(value: object, currency: str) -> Decimal:
    """Return *value* with exactly the decimals that *currency* has.

    Raises:
        ValueError: It is no plain amount, could mean two amounts, or would have to be rounded.
    """
    from babel.numbers import get_currency_precision

    text = (f"{value:f}" if _is_modest_decimal(value) else str(value)).strip()
    if not _AMOUNT.fullmatch(text):
        raise ValueError(
            f"wanted an amount such as 1299.50, with no symbol or thousands separator, got {text[:40]!r}"
        )
    decimals = get_currency_precision(currency)
    if isinstance(value, str) and decimals < 3 and _THOUSANDS_OR_DECIMALS.fullmatch(text):
        raise ValueError(
            f"the point in {text!r} could mark thousands or decimals: "
            f"write {text.replace('.', '')}, or give at most {decimals} decimals"
        )
    amount = Decimal(text.replace(",", "."))
    exact = amount.quantize(Decimal(1).scaleb(-decimals))
    if exact != amount:
        raise ValueError(f"{currency} has {decimals} decimals, so {text} would have to be rounded")
    return exact


def _is_modest_decimal(value: object) -> bool:
    # Written out in full, 1E+999999999 would fill the memory.
    return isinstance(value, Decimal) and abs(value.adjusted()) < 20


def read_currency(code: str) -> str:
    """Return *code* as an ISO 4217 code, or raise ValueError."""
    from babel.numbers import is_currency

    if not is_currency(code.strip().upper()):
        raise ValueError(f"wanted an ISO 4217 currency code such as USD or EUR, got {code!r}")
    return code.strip().upper()


def read_locale(name: str) -> str:
    """Return *name* as Babel spells it (`de-de` gives `de_DE`), or raise ValueError."""
    from babel import Locale, UnknownLocaleError

    try:
        return str(Locale.parse(name.strip().replace("-", "_")))
    except (ValueError, UnknownLocaleError):
        raise ValueError(f"wanted a locale such as en_US or de_DE, got {name!r}") from None


def format_price(amount: Decimal, currency: str, locale: str) -> str:
    """Write *amount* with the symbol, grouping and decimal mark of *locale*."""
    from babel.numbers import format_currency

    return format_currency(amount, currency, locale=locale)
