import csv
import io
import re

import pytest

from tests.support.feeds import faults, prices, read


@pytest.mark.parametrize(
    ("name", "count", "problems", "some"),
    [
        (
            "shopify-gatsby-products.csv",
            98,
            [(170, "mediocre-concrete-pants", "duplicate")],
            {"fantastic-bronze-lamp": "20.03 USD"},
        ),
        (
            "woocommerce-sample-products.csv",
            15,
            [],
            {
                "cc-hoodie": "from 42.00 USD was 45.00",
                "cc-tee": "25.00 USD",
                "cc-belt": "55.00 USD was 65.00",
            },
        ),
        ("google-merchant-rss.xml", 500, [], {"product-1": "49.00 USD"}),
        ("google-merchant.tsv", 1, [(3, "A2", "no_price")], {"A1": "119.99 USD"}),
    ],
)
def test_published_catalogues(corpus, name, count, problems, some):
    """Each sample export gives its products at their prices."""
    feed = read((corpus / "feeds" / name).read_bytes(), currency="USD")
    assert (len(feed.listings), faults(feed)) == (count, problems)
    assert some.items() <= prices(feed).items()


@pytest.mark.parametrize("name", ["shopify-gatsby-products.csv", "woocommerce-sample-products.csv"])
def test_saved_again_by_a_european_excel(corpus, name):
    """Semicolons, decimal commas, capitals and Windows-1252 change nothing."""
    data = (corpus / "feeds" / name).read_bytes()
    header, *rows = csv.reader(io.StringIO(data.decode("utf-8-sig"), newline=""))
    saved = io.StringIO()
    writer = csv.writer(saved, delimiter=";")
    writer.writerow(map(str.upper, header))
    writer.writerows([re.sub(r"^(\d+)\.(\d+)$", r"\1,\2", cell) for cell in row] for row in rows)
    assert read(saved.getvalue().encode("cp1252", "replace")).entries == read(data).entries
