"""Files in which a careless reader would find a wrong price."""

import io

import openpyxl
import pytest

from cutline.feeds.listing import UnreadableFeed
from tests.support.feeds import faults, prices, read

IMAGE = "https://shop.example/a.jpg"


@pytest.mark.parametrize(
    "text",
    [f'sku,name,image,price\na,Mug,{IMAGE},"99\n129"\n', f"sku,name,image,price,\na,Mug,{IMAGE},1,299.00\n"],
    ids=["two amounts in a cell", "an unquoted comma"],
)
def test_a_doubtful_amount_is_a_bad_row(text):
    """Neither 99129 nor 1."""
    feed = read(text.encode(), currency="EUR")

    assert (prices(feed), [row for row, *_ in faults(feed)]) == ({}, [2])


def test_a_sale_date_is_read_or_asked_about():
    """An ended sale is never shown because its column has an unusual name."""
    text = f"sku,name,image,price,sale price,{{}}\na,Mug,{IMAGE},20,5,2025-01-07\n"

    assert prices(read(text.format("special_price_to_date"), currency="EUR")) == {"a": "20.00 EUR"}
    with pytest.raises(UnreadableFeed, match="--column sale_ends"):
        read(text.format("Sale until"), currency="EUR")


def test_joined_files_must_have_the_same_headings():
    """Or the second part's prices would get the first part's currency."""
    with pytest.raises(UnreadableFeed, match="row 3"):
        read(f"sku,name,image,Price (EUR)\na,Mug,{IMAGE},5\nsku,name,image,Price (GBP)\nb,Cup,{IMAGE},6\n")


@pytest.mark.parametrize(
    ("number_format", "shown"),
    [
        ("[$£-809]#,##0.00", "49.90 GBP"),
        ('#,##0.00\\ "CHF"', "49.90 CHF"),
        ("_-* #,##0.00\\ _£_-", "49.90 EUR"),
        ("[$-409]0.00", "49.90 EUR"),
    ],
)
def test_a_workbook_cell_has_the_currency_that_it_shows(number_format, shown):
    """As it would if the sheet were saved as CSV."""
    book, file = openpyxl.Workbook(), io.BytesIO()
    book.active.append(["sku", "name", "image", "price"])
    book.active.append(["a", "Mug", IMAGE, 49.9])
    book.active["D2"].number_format = number_format
    book.save(file)

    assert prices(read(file.getvalue(), currency="EUR")) == {"a": shown}


def test_odd_but_valid_files_are_read():
    """Inches in Windows-1252, and XML with a blank line after its byte order mark."""
    inches = f"sku,name,image\na,Washer ½”×¾”,{IMAGE}\n".encode("cp1252")
    xml = (
        '\ufeff\n<?xml version="1.0"?><rss xmlns:g="http://base.google.com/ns/1.0"><channel><item><g:id>a</g:id>'
        "<g:price>5 EUR</g:price>"
        f"<g:title>Mug</g:title><g:image_link>{IMAGE}</g:image_link></item></channel></rss>"
    )

    assert [read(data).listings[0].title for data in (inches, xml.encode())] == ["Washer ½”×¾”", "Mug"]
