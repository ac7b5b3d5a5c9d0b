import pytest

from tests.support.feeds import faults, prices, read

OLD = "Handle,Title,Option1 Value,Variant Price,Variant Compare At Price,Image Src,Image Position,Status"
NEW = "URL handle,Title,Option1 value,Price,Compare-at price,Product image URL,Image position,Status"


def shop(*rows, header=OLD, **options):
    return read("\n".join([header, *rows, ""]), currency="EUR", **options)


@pytest.mark.parametrize("header", [OLD, NEW, OLD.lower()])
def test_rows_fold_into_one_listing(header):
    """Variants give a from price, and images follow their positions, wherever the rows lie."""
    feed = shop(
        "tee,Tee,L,25.00,30.00,https://x.test/b.jpg,2,active",
        "mug,Mug,Default Title,9.50,0.00,https://x.test/m.jpg,1,active",
        "tee,,S,20.00,24.00,https://x.test/c.jpg,10,",
        "tee,,,,,https://x.test/a.jpg,1,",
        header=header,
    )
    assert feed.format == "shopify"
    assert prices(feed) == {"tee": "from 20.00 EUR was 24.00", "mug": "9.50 EUR"}
    assert [image[-5:] for image in feed.listings[0].images] == ["a.jpg", "b.jpg", "c.jpg"]


def test_was_price_is_left_out_unless_true_of_the_product():
    """A product that could be had for 22 was never "from 30"."""
    feed = shop("tee,Tee,S,20,30,https://x.test/a.jpg,,", "tee,,L,22,,,,")
    assert prices(feed) == {"tee": "from 20.00 EUR"}


@pytest.mark.parametrize(
    "variant",
    ["tee,,S,ten,,,,", "tee,,S,,,,,", "tee,,S,0.00,,,,", "tee,,S,9,50,,,,", 'tee,,"S,9,,,,', ",,S,9,,,,"],
)
def test_a_bad_variant_withholds_its_product(variant):
    """The unreadable row may have been the cheapest, so no price is claimed; other products go on."""
    feed = shop("tee,Tee,L,25,,https://x.test/a.jpg,,", variant, "mug,Mug,One,9,,https://x.test/m.jpg,,")
    assert prices(feed) == {"mug": "9.00 EUR"}
    assert (3, "tee") in [(row, reference) for row, reference, _ in faults(feed)]


@pytest.mark.parametrize("second", ["tee,Other tee,S,5,,,,", "tee,Tee,L,5,,,,"])
def test_two_products_under_one_handle_are_not_merged(second):
    """Another title, or the same variant at another price, is reported."""
    assert faults(shop("tee,Tee,L,25,,https://x.test/a.jpg,,", second)) == [(3, "tee", "duplicate")]


def test_drafts_are_skipped_unless_asked_for():
    """A draft is no fault, and gets no video by default."""
    row = "tee,Tee,L,25,,https://x.test/a.jpg,,Draft"
    assert [problem.skipped for problem in shop(row).problems] == [True]
    assert prices(shop(row, include_unpublished=True)) == {"tee": "25.00 EUR"}


@pytest.mark.parametrize(("policy", "expected"), [("deny", "25.00 EUR"), ("continue", "from 5.00 EUR")])
def test_a_sold_out_variant_does_not_set_the_price(policy, expected):
    """The advertised price is one that can be paid."""
    header = (
        "Handle,Title,Variant Price,Image Src,Inventory tracker,Inventory quantity,Variant Inventory Policy"
    )
    feed = shop(
        "tee,Tee,25,https://x.test/a.jpg,shopify,3,deny", f"tee,,5,,shopify,0,{policy}", header=header
    )
    assert prices(feed) == {"tee": expected}


def test_no_currency_is_assumed():
    """Shopify's export names none, and market columns are not the price."""
    feed = read("Handle,Title,Price / Canada,Variant Price,Image Src\ntee,Tee,40,25,https://x.test/a.jpg\n")
    assert prices(feed) == {"tee": "25.00 None"}


def test_a_handle_is_tidied_as_shopify_tidies_it():
    """Case, width and stray punctuation do not split a product."""
    feed = shop("Tee.,Tee,L,25,,https://x.test/a.jpg,,", "ｔｅｅ,,S,20,,,,")
    assert prices(feed) == {"tee": "from 20.00 EUR"}


def test_a_mistyped_handle_withholds_the_product_above():
    """The stray row may be its cheapest variant."""
    feed = shop("soft-tee,Tee,L,25,,https://x.test/a.jpg,,", "soft-te,,S,20,,,,")
    assert faults(feed) == [(3, "soft-tee", "bad_row"), (3, "soft-te", "no_title")]
