import pytest

from cutline.base.errors import InvalidInput
from tests.support.feeds import faults, prices, read

G = 'xmlns:g="http://base.google.com/ns/1.0"'
ITEMS = [
    {"id": "l", "title": "Tee - Red, L", "price": "25.00 EUR", "item_group_id": "tee"},
    {
        "id": "mug",
        "title": "Mug",
        "price": "9.00 EUR",
        "sale_price": "7.00 EUR",
        "sale_price_effective_date": "2027-03-10T03:00-0800/2027-03-10T05:00-0800",
    },
    {"id": "s", "title": "Tee - Blue, S", "price": "20.00 EUR", "item_group_id": "tee"},
    {
        "id": "cap",
        "title": "Cap",
        "price": "9.00 EUR",
        "sale_price": "7.00 EUR",
        "sale_price_effective_date": "2027-03-01/2027-03-09",
    },
]


def tags(item):
    item = {"image_link": f"https://x.test/{item['id']}.jpg", **item}
    return "".join(f"<g:{name}>{value}</g:{name}>" for name, value in item.items())


def rss(items, extra=""):
    body = "\n".join(f"<item>{extra}{tags(item)}</item>" for item in items)
    return f'<?xml version="1.0"?>\n<rss {G}><channel><title>Shop</title>\n{body}</channel></rss>'


def atom(items):
    body = "".join(f"<entry><id>urn:1</id>{tags(item)}</entry>" for item in items)
    return f'<feed xmlns="http://www.w3.org/2005/Atom" {G}><title>Shop</title>{body}</feed>'


def tsv(items):
    items = [{"image_link": f"https://x.test/{item['id']}.jpg", **item} for item in items]
    names = list(dict.fromkeys(name for item in items for name in item))
    rows = [[name.replace("_", " ") for name in names], *([item.get(n, "") for n in names] for item in items)]
    return "".join("\t".join(row) + "\n" for row in rows)


@pytest.mark.parametrize("write", [rss, atom, tsv])
def test_groups_and_sales(write):
    """All three forms give the same listings, and the feed's own currency wins over the default."""
    feed = read(write(ITEMS), currency="USD")
    assert prices(feed) == {"tee": "from 20.00 EUR", "mug": "7.00 EUR was 9.00", "cap": "9.00 EUR"}
    assert feed.listings[0].title == "Tee"
    assert feed.listings[0].images == ("https://x.test/s.jpg", "https://x.test/l.jpg")


@pytest.mark.parametrize("write", [rss, tsv])
@pytest.mark.parametrize(
    "change",
    [
        {"price": ""},
        {"price": "20.00 USD"},
        {"sale_price": "30.00 EUR"},
        {"sale_price": "5 USD"},
        {"id": "l"},
    ],
)
def test_a_bad_item_withholds_its_group(write, change):
    """The rest of the feed goes on."""
    feed = read(write([*ITEMS[:2], ITEMS[2] | change]))
    assert list(prices(feed)) == ["mug"]
    assert [problem.reference for problem in feed.problems] == ["tee"]


def test_only_an_items_own_tags_count():
    """Shipping is not the price, and the main image leads wherever it stands."""
    extra = (
        "<g:shipping><g:price>4.90 EUR</g:price></g:shipping><g:product_highlight>Soft</g:product_highlight>"
        "<g:additional_image_link><![CDATA[https://x.test/w_9,h_9/2.jpg]]></g:additional_image_link>"
    )
    (listing,) = read(rss(ITEMS[3:], extra)).listings
    assert (str(listing.price), listing.features) == ("9.00", ("Soft",))
    assert listing.images == ("https://x.test/cap.jpg", "https://x.test/w_9,h_9/2.jpg")


def test_two_prices_in_an_item_are_reported_by_line():
    """Blank lines before the declaration are allowed, and counted."""
    feed = read(b"\n\n" + rss(ITEMS[3:], "<g:price>1.00 EUR</g:price>").encode())
    assert faults(feed) == [(5, "cap", "bad_row")]


def test_sold_out_items_are_listed_unless_excluded():
    """Stock comes and goes, so leaving them out is a choice."""
    text = rss([ITEMS[3] | {"availability": "out_of_stock"}])
    assert len(read(text).listings) == 1
    assert faults(read(text, in_stock_only=True)) == [(3, "cap", "sold_out")]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (rss(ITEMS)[:-30], "cut off at line 6"),
        (rss([ITEMS[0] | {"title": "A & B"}]), "line 3"),
        ('<!DOCTYPE rss [<!ENTITY a "b">]><rss>&a;</rss>', "entity"),
        ("<a>" * 50, "nested"),
        ("<rss><item><title>" + "x" * 2_000_000, "over 1,000,000"),
        ("<html><body>Log in</body></html>", "web page"),
        (rss([]), "no products"),
    ],
    ids=range(7),
)
def test_broken_xml_is_refused_whole(text, cause):
    """Part of a feed could lack a product's cheapest variant."""
    with pytest.raises(InvalidInput, match=rf"shop\.csv: .*{cause}"):
        read(text)
