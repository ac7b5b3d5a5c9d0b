"""Columns of a feed of unknown make that may change what a video says."""

import re

import pytest

from cutline.feeds.listing import UnreadableFeed
from tests.support.feeds import faults, prices, read

FEED = "sku,title,price,image,{}\na,Mug,20 EUR,a.jpg,{}\n"


@pytest.mark.parametrize(
    ("heading", "value", "field", "price"),
    [
        ("Discount %", "15", "discount_percent", "17.00 EUR was 20.00"),
        ("Rabatt", "15 %", "discount_amount", "17.00 EUR was 20.00"),
        ("Discount per unit", "2", "discount_amount", "18.00 EUR was 20.00"),
        ("discountAmount", "2.50", "discount_amount", "17.50 EUR was 20.00"),
        ("Aktionspreis", "15", "sale_price", "15.00 EUR was 20.00"),
        ("Price incl. VAT", "24 EUR", "price", "24.00 EUR"),
        ("Previous price", "24", "was_price", "20.00 EUR was 24.00"),
        ("is_active", "0", "published", None),
        ("Status", "Draft", "published", None),
        ("Hidden", "yes", "hidden", None),
        ("Available", "no", "published", None),
        ("Is Available", "FALSE", "published", None),
        ("Available online", "0", "published", None),
        ("For sale", "no", "published", None),
        ("Not for sale", "yes", "hidden", None),
        ("Display", "no", "published", None),
        ("Paused", "yes", "hidden", None),
        ("Deleted at", "2027-03-01 10:00:00", "hidden_from", None),
        ("Archived date", "01.03.2027", "hidden_from", None),
        ("Available until", "2027-01-31", "hidden_from", None),
        ("Sale cost", "15", "sale_price", "15.00 EUR was 20.00"),
        ("TOP OFFER PRICE", "15", "sale_price", "15.00 EUR was 20.00"),
        ("SALE PRICE ALL STORES", "15", "sale_price", "15.00 EUR was 20.00"),
        ("Sale Price (incl. shipping)", "15", "sale_price", "15.00 EUR was 20.00"),
        ("Offer price with free delivery", "15", "sale_price", "15.00 EUR was 20.00"),
    ],
)
def test_it_stops_the_run_until_it_is_mapped_or_ignored(heading, value, field, price):
    """The mapping that the message offers gives the right result."""
    text = FEED.format(heading, value)
    with pytest.raises(
        UnreadableFeed, match=f"(?s){re.escape(heading)}.*row 2.*--column {field}=.*--ignore-column"
    ) as stop:
        read(text, currency="EUR")
    assert stop.value.code == "unread_column"
    assert prices(read(text, columns={field: [heading]})).get("a") == price
    assert prices(read(text, ignore_columns=[heading])) == {"a": "20.00 EUR"}


@pytest.mark.parametrize(
    ("heading", "value"),
    [
        ("Discount", ""),
        ("Discount", "0%"),
        ("Status", "active"),
        ("Hidden", "no"),
        ("Cost price", "3"),
        ("Surprise", "3"),
        ("Price per unit", "3"),
        ("Wholesale", "3"),
        ("Stock status", "low"),
        ("Total sales", "40"),
        ("unit_pricing_measure", "1 kg"),
        ("Published at", "2027-01-01"),
        ("Available", "2"),
        ("Available", "in stock"),
        ("For sale", "yes"),
        ("Gift wrap available", "no"),
        ("Display", "OLED"),
        ("Deleted at", "NULL"),
        ("Deleted at", "0000-00-00 00:00:00"),
        ("Shipping price", "3"),
        ("Cost of sale", "3"),
        ("TOP OFFER PRICE USD", "3"),
        ("Sale price incl. VAT (TOP)", "3"),
    ],
)
def test_a_column_that_changes_nothing_stops_nothing(heading, value):
    """By its heading, or by what it holds."""
    assert prices(read(FEED.format(heading, value), currency="EUR")) == {"a": "20.00 EUR"}


@pytest.mark.parametrize(
    "text",
    [
        '{"name": "Mug", "price": 20, "image": "a.jpg", "offer": {"discount": 5}, "visible": false}',
        "<rss><item><id>a</id><title>Mug</title><discount>5</discount><visible>0</visible></item></rss>",
    ],
)
def test_every_such_column_is_named_at_once(text):
    """In JSON Lines and XML too."""
    with pytest.raises(UnreadableFeed, match=r"(?s)discount' may change prices.*'visible' may hide"):
        read(text)


def test_a_switch_beside_a_sale_price_matters_when_it_is_off():
    """And a discount that contradicts the sale price is reported."""
    text = FEED.format("sale price,On sale", "15,no")
    with pytest.raises(UnreadableFeed, match="--column on_sale="):
        read(text)
    assert prices(read(text, columns={"on_sale": ["On sale"]})) == {"a": "20.00 EUR"}
    both = read(FEED.format("sale price,Off", "15,50%"), columns={"discount_percent": ["Off"]})
    assert faults(both) == [(2, "a", "bad_price")]


@pytest.mark.parametrize("is_xml", [False, True])
def test_google_items_that_have_expired_or_are_paused_are_skipped(is_xml):
    """A day alone means its start, in UTC. A video of an item that is still to expire holds until then."""
    rows = [
        ("past", "2027-03-10", ""),
        ("soon", "2027-03-11T00:30-0800", ""),
        ("all", "", "all"),
        ("ads", "", "ads"),
    ]
    names = ("id", "expiration_date", "pause", "title", "price", "image_link")
    cells = [(*row, "Mug", "20 EUR", "a.jpg") for row in rows]
    items = ("".join(f"<{tag}>{cell}</{tag}>" for tag, cell in zip(names, row, strict=True)) for row in cells)
    xml = "<rss>" + "".join(f"<item>{item}</item>" for item in items) + "</rss>"

    feed = read(xml if is_xml else "\n".join(map(",".join, [names, *cells])))

    assert [fault[1:] for fault in faults(feed)] == [("past", "unpublished"), ("all", "unpublished")]
    assert [(one.reference, str(one.price_until)) for one in feed.listings] == [
        ("soon", "2027-03-11 08:30:00+00:00"),
        ("ads", "None"),
    ]
