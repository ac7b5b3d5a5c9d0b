from decimal import Decimal

import pytest
from babel.numbers import format_currency
from hypothesis import given
from hypothesis import strategies as st

from cutline.feeds.cells import Number
from cutline.feeds.listing import BadValue
from cutline.feeds.money import read_price


@pytest.mark.parametrize(
    ("text", "options", "expected"),
    [
        ("49.9", {}, "49.90 None"),
        ("49,90", {"default": "EUR"}, "49.90 EUR"),
        ("1.299,00 €", {"default": "USD"}, "1299.00 EUR"),
        ("$1,299.00", {"default": "CAD"}, "1299.00 CAD"),
        ("1\u202f299,5 eur", {}, "1299.50 EUR"),
        ("CHF 1’299.50", {}, "1299.50 CHF"),
        ("₹1,23,456", {}, "123456.00 INR"),
        ("12,- €", {}, "12.00 EUR"),
        ("１２.５０", {}, "12.50 None"),
        ("1.25E+01", {}, "12.50 None"),
        ("1,299 JPY", {}, "1299 JPY"),
        ("1299.00", {"default": "JPY"}, "1299 JPY"),
        ("1,299", {"decimal_mark": "."}, "1299.00 None"),
        ("1.250 KWD", {"decimal_mark": "."}, "1.250 KWD"),
        (Number("1.250"), {"default": "KWD"}, "1.250 KWD"),
        ("99 kr.", {"stated": ["DKK"]}, "99.00 DKK"),
        ("£5", {"default": "EGP"}, "5.00 EGP"),
    ],
)
def test_amounts_as_people_write_them(text, options, expected):
    """Marks, grouping and signs are read exactly."""
    assert "{} {}".format(*read_price(text, **options)) == expected


@pytest.mark.parametrize(
    ("text", "options", "cause"),
    [
        ("1,299", {"default": "USD"}, "thousands or decimals"),
        ("1.299 EUR", {}, "thousands or decimals"),
        ("49,90", {"decimal_mark": "."}, "before its decimals"),
        ("$5", {}, "several currencies"),
        ("$5", {"default": "EUR"}, "EUR is not one of them"),
        ("5 EUR", {"stated": ["USD"]}, "two currencies"),
        ("5", {"stated": ["dollars"]}, "ISO 4217"),
        ("19.9999", {}, "never rounded"),
        ("12.50 JPY", {}, "never rounded"),
        (Number("-5"), {}, "from 0"),
        ("1e20", {}, "from 0"),
        ("12 50", {}, "one amount"),
        ("01.05.2027", {}, "one amount"),
        *[
            (text, {}, "wanted an amount")
            for text in ("-5", "(5)", "10-20", "from 5", "5k", "5%", "NaN", ".5")
        ],
    ],
)
def test_doubtful_amounts_are_refused(text, options, cause):
    """Anything with two readings, or none, names its cause."""
    with pytest.raises(BadValue, match=cause):
        read_price(text, **options)


@given(
    st.integers(1, 10**10), st.sampled_from(["en_US", "de_DE", "fr_FR", "de_CH", "en_IN", "pt_BR", "sv_SE"])
)
def test_every_locale_reads_back(cents, locale):
    """A price written for any of these locales is the same price."""
    amount = Decimal(cents).scaleb(-2)
    assert read_price(format_currency(amount, "EUR", locale=locale)) == (amount, "EUR")
