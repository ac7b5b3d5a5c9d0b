from datetime import UTC, datetime

import pytest

from tests.support.feeds import faults, prices, read

HEADER = (
    "ID,Type,SKU,Name,Published,Regular price,Sale price,Date sale price starts,Date sale price ends,"
    "Parent,Grouped products,Images"
)
TEE = "1,variable,tee,Tee,1,,,,,,,https://x.test/a.jpg"
LARGE = "2,variation,,Tee - L,1,25,,,,tee,,"


def shop(*rows, **options):
    return read("\n".join([HEADER, *rows, ""]), currency="GBP", **options)


def sale(starts, ends, **options):
    return shop(f"1,simple,cap,Cap,1,18,16,{starts},{ends},,,https://x.test/a.jpg", **options)


def test_variations_price_their_parent():
    """They may come first and name it by ID; disabled and unpriced ones are not for sale."""
    feed = shop(
        '3,"variation, virtual",,Tee - S,1,22,20,,,id:1,,https://x.test/s.jpg',
        TEE,
        LARGE,
        "4,variation,,Tee - XS,0,5,,,,tee,,",
        "5,variation,,Tee - M,1,,,,,tee,,",
    )
    assert prices(feed) == {"tee": "from 20.00 GBP was 22.00"}
    assert feed.listings[0].images == ("https://x.test/a.jpg", "https://x.test/s.jpg")
    assert not feed.problems


@pytest.mark.parametrize(
    "variation",
    [
        "3,variation,,Tee - S,1,n/a,,,,tee,,",
        "3,variaton,,Tee - S,1,5,,,,tee,,",
        "3,variation,,Tee - S,1,5,,,,,,",
        "3,variation,,Tee - S,1,5,50,,,,id:1,,",
    ],
)
def test_a_bad_variation_withholds_its_parent(variation):
    """No price is claimed while a variation is unaccounted for."""
    feed = shop(TEE, LARGE, variation)
    assert not feed.listings
    assert (4, "tee") in [(row, reference) for row, reference, _ in faults(feed)]


def test_a_group_is_from_its_cheapest_member():
    """A group with a member that is missing has no price."""
    feed = shop(
        '8,grouped,set,Set,1,,,,,,"tee, id:7",https://x.test/g.jpg',
        '9,grouped,part,Part,1,,,,,,"tee, gone",https://x.test/g.jpg',
        "7,simple,,Cap,1,18,,,,,,https://x.test/c.jpg",
        TEE,
        LARGE,
    )
    assert prices(feed) == {"set": "from 18.00 GBP", "id:7": "18.00 GBP", "tee": "25.00 GBP"}
    assert faults(feed) == [(3, "part", "bad_value")]


@pytest.mark.parametrize(
    ("starts", "ends", "options", "on"),
    [
        ("2027-03-01 0:00:00", "2027-03-20 23:59:59", {}, True),
        ("2027-04-01", "", {}, False),
        ("", "2027-03-01", {}, False),
        ("", "2027-03-10", {"timezone": "Europe/London"}, True),
        ("01.03.2027", "01.04.2027", {}, True),
        ("1/2/2027", "3/20/2027", {}, True),
        ("", "01/04/2027", {"date_order": "mdy"}, False),
    ],
)
def test_sale_dates(starts, ends, options, on):
    """The sale price holds from the start of its first day to the end of its last."""
    assert prices(sale(starts, ends, **options)) == {"cap": "16.00 GBP was 18.00" if on else "18.00 GBP"}


@pytest.mark.parametrize(
    ("ends", "cause"),
    [
        ("01/04/2027", "--date-order"),
        ("2027-03-10", "--timezone"),
        ("March", "a date such as"),
        ("46456", "date"),
    ],
)
def test_a_sale_that_may_or_may_not_be_on_is_reported(ends, cause):
    """The message says what would settle it."""
    (problem,) = sale("", ends).problems
    assert cause in problem.message


def test_a_listing_knows_when_its_price_lapses():
    """The end of the sale is kept, in UTC."""
    (listing,) = sale("", "2027-03-20", timezone="Europe/Berlin").listings
    assert listing.price_until == datetime(2027, 3, 20, 22, 59, 59, tzinfo=UTC)


def test_the_exporters_escapes_are_undone():
    """Entities, guarding apostrophes and drafts read as the shop shows them."""
    feed = shop(
        "1,simple,a,'+1 <b>Salt</b> &amp; pepper,1,5,9,,,,,https://x.test/a.jpg",
        "2,simple,b,Draft,'-1,5,,,,,,https://x.test/a.jpg",
    )
    assert feed.listings[0].title == "+1 Salt & pepper"
    assert prices(feed) == {"a": "5.00 GBP"}
    assert faults(feed) == [(3, "b", "unpublished")]
