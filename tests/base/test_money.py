from decimal import Decimal

import pytest
from babel import Locale
from babel.numbers import format_currency, get_territory_currencies
from hypothesis import given
from hypothesis import strategies as st

from cutline.base.money import Ambiguous, Number, read_amount, read_price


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
        ("199,90 TL", {"stated": ["TRY"]}, "199.90 TRY"),
        ("1 299 руб.", {"default": "RUB"}, "1299.00 RUB"),
        ("49,90 lei", {"default": "RON"}, "49.90 RON"),
        ("1 299:-", {"default": "SEK"}, "1299.00 SEK"),
        ("Rs. 1,23,456/-", {"default": "INR"}, "123456.00 INR"),
        ("Fr. 12.–", {"default": "CHF"}, "12.00 CHF"),
        ("12€50", {}, "12.50 EUR"),
        ("19,90 € TTC", {}, "19.90 EUR"),
        ("1,980円(税込)", {}, "1980 JPY"),
        ("150.000đ", {}, "150000 VND"),
        ("S/. 49.90", {}, "49.90 PEN"),
        ("Q49.90", {"default": "GTQ"}, "49.90 GTQ"),
        ("\u200f١٢٫٥٠٠ د.ك.\u200f", {"default": "KWD"}, "12.500 KWD"),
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
        ("1e+20", {}, "from 0"),
        ("199 TL", {"stated": ["EUR"]}, "two currencies"),
        ("5K", {"default": "MMK"}, "wanted an amount"),
        ("19,90 € HT", {}, "wanted an amount"),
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
    with pytest.raises(ValueError, match=cause):
        read_price(text, **options)


@given(
    st.integers(1, 10**10), st.sampled_from(["en_US", "de_DE", "fr_FR", "de_CH", "en_IN", "pt_BR", "sv_SE"])
)
def test_every_locale_reads_back(cents, locale):
    """A price written for any of these locales is the same price."""
    amount = Decimal(cents).scaleb(-2)
    assert read_price(format_currency(amount, "EUR", locale=locale)) == (amount, "EUR")


@pytest.mark.parametrize(
    "name",
    [
        "ar_EG",
        "ar_SA",
        "bn_BD",
        "cs_CZ",
        "da_DK",
        "el_GR",
        "en_KE",
        "en_ZA",
        "es_CL",
        "es_CR",
        "es_PY",
        "fa_IR",
        "fr_CA",
        "he_IL",
        "hi_IN",
        "hu_HU",
        "id_ID",
        "is_IS",
        "ja_JP",
        "ka_GE",
        "ko_KR",
        "mk_MK",
        "ne_NP",
        "pl_PL",
        "ro_RO",
        "sq_AL",
        "th_TH",
        "tr_TR",
        "uk_UA",
        "uz_UZ",
        "vi_VN",
        "zh_TW",
    ],
)
def test_each_country_reads_back(name):
    """With its own sign, digits and marks."""
    locale = Locale.parse(name)
    currency = get_territory_currencies(locale.territory)[0]
    text = format_currency(1234567, currency, locale=locale, numbering_system="default")
    assert read_price(text, default=currency) == (1234567, currency)


def test_a_request_is_read_by_the_same_rules():
    """But a number is never in doubt, nor are the three decimals that Cutline stores for dinars."""
    assert read_amount("1.299,00 €", "EUR") == read_amount(1299.0, "EUR") == 1299
    assert read_amount("1.250", "KWD") == read_amount(Decimal("1.250"), "USD") == Decimal("1.25")
    with pytest.raises(Ambiguous):
        read_amount("1.250", "EUR")
    with pytest.raises(ValueError, match="two currencies"):
        read_amount("£5", "EUR")
