"""Prices, written the way a locale writes them. Babel loads on first use."""

from __future__ import annotations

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

    return format_currency(amount, currency, locale=locale)
