"""Prices and figures, written the way a locale writes them. Babel loads on first use."""

from __future__ import annotations

import re
from decimal import Decimal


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

    return format_currency(amount.normalize(), currency, locale=locale, decimal_quantization=False)


def format_number(number: Decimal, locale: str) -> str:
    """With as many decimals as it was given: a rate of 3.90 is not written 3.9."""
    from babel import Locale

    return _with_its_decimals(number, Locale.parse(locale).decimal_formats[None].pattern, locale)


def format_percent(percent: Decimal, locale: str) -> str:
    from babel import Locale

    return _with_its_decimals(percent, Locale.parse(locale).percent_formats[None].pattern, locale)


def _with_its_decimals(number: Decimal, pattern: str, locale: str) -> str:
    from babel.numbers import format_decimal

    decimals = "0" * len(str(number).partition(".")[2])
    pattern = re.sub(r"0(\.#+)?(?![0#,])", f"0.{decimals}".rstrip("."), pattern)
    return format_decimal(number / 100 if "%" in pattern else number, pattern, locale=locale)
