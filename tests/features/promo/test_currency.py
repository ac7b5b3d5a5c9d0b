"""The currency of a price that is given without one, on the command line or in Python."""

import pytest

from cutline import InvalidInput


def test_a_price_names_its_own_currency(embedded, photos):
    """Dollars are the default only where it names none. A sign that several currencies use is refused."""
    cases = {"24.90": "USD", "$24.90": "USD", "24,90 €": "EUR", "GBP 24.90": "GBP", "24,90 TL": "TRY"}
    with embedded.client() as cutline:

        def request(**words):
            return cutline.submit(photos, preset="tiny", queue=True, **words).request

        for price, currency in cases.items():
            asked = request(price=price)
            assert (asked["price"], asked["currency"]) == ("24.90", currency)
        assert request(price="29", was_price="39 €")["currency"] == "EUR"
        assert request(price="199 kr", currency="SEK")["currency"] == "SEK"
        with pytest.raises(InvalidInput, match="needs a valid currency"):
            request(price="199 kr")
        with pytest.raises(InvalidInput, match="two currencies"):
            request(price="24,90 €", currency="USD")
        with pytest.raises(InvalidInput, match="wanted an amount"):
            request(price="5 apples")
