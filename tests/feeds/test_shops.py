"""Exports with each shop's own headings and habits."""

from datetime import UTC, datetime
from typing import get_args

import pytest

from cutline.feeds.listing import UnreadableFeed
from cutline.feeds.options import FeedFormat
from cutline.feeds.shops.known import SHOPS
from tests.support.feeds import faults, prices, read, warnings

U = "https://x.test/"
ETSY = "TITLE,DESCRIPTION,PRICE,CURRENCY_CODE,QUANTITY,IMAGE1,IMAGE2,VARIATION 1 VALUES,SKU\n"
SQUARESPACE = f"""\
Product ID [Non Editable],Title,SKU,Price,Sale Price,On Sale,Stock,Visible,Hosted Image URLs
p1,Tote,S1,25.00,15.00,No,3,Yes,{U}a.jpg {U}b.jpg
p2,Cap,S2,12.00,0.00,No,Unlimited,Yes,{U}c.jpg
,,S2b,14.00,9.00,Yes,Unlimited,,
,,S2c,5.00,0.00,No,0,,
p3,Scarf,S3,30.00,,No,1,No,{U}d.jpg
p4,Belt,,30.00,20.00,Yes,1,Yes,{U}e.jpg
"""
WIX = """\
handleId,fieldType,name,productImageUrl,sku,price,surcharge,visible,discountMode,discountValue,inventory
h1,Product,Beanie,ab_1~mv2.jpg;ab_2~mv2.jpeg,,20.0,,true,PERCENT,10.0,InStock
h1,Variant,,,K,,-5.0,false,,,5
h1,Variant,,,L,,,true,,,5
h1,Variant,,,M,,2.5,true,,,InStock
h2,Product,Pin,ab_3~mv2.png,PIN,12.0,,true,AMOUNT,2.5,40
h3,Product,Card,ab_4~mv2.png,,0.0,,true,PERCENT,0.0,InStock
h3,Variant,,,,,13.0,true,,,InStock
h4,Product,Old,ab_5~mv2.png,,9.0,,false,PERCENT,0.0,InStock
"""
BIGCOMMERCE = f"""\
Item,ID,Name,SKU,Inventory Tracking,Current Stock,Price,Retail Price,Sale Price,Is Visible,Variant Image URL,\
Internal Image URL (Export),Image URL (Import),Image is Thumbnail,Image Sort Order
Product,1,Tee,TEE,variant,0,30.00,50.00,0.00,TRUE,,,,,
Variant,2,,TEE-S,,4,,,,,{U}s.jpg,,,,
Variant,3,,TEE-M,,0,20.00,,,,,,,,
Variant,1,,TEE-L,,2,32.00,,,,,,,,
Image,7,,,,,,,,,,{U}side.jpg,,FALSE,1
Image,8,,,,,,,,,,{U}back.jpg,,FALSE,0
Image,9,,,,,,,,,,{U}front.jpg,,TRUE,2
Video,4,,,,,,,,,,,,,
Product,2,Zine,,none,0,8.00,0.00,6.00,TRUE,,,,,
Image,10,,,,,,,,,,{U}z.jpg,,TRUE,0
Product,3,Gone,G,none,0,8.00,0.00,0.00,FALSE,,,,,
"""
MAGENTO = """\
sku,store_view_code,product_type,name,product_online,visibility,price,special_price,special_price_to_date,\
base_image,additional_images,is_in_stock,configurable_variations,associated_skus
t-s,,simple,Tee-S,1,Not Visible Individually,20.000000,15.000000,12/31/27,/t/s/ts.jpg,,1,,
t-m,,simple,Tee-M,1,Not Visible Individually,22.000000,,,no_selection,,1,,
t-x,,simple,Tee-X,2,Not Visible Individually,2.000000,,,/t/x/tx.jpg,,1,,
t,,configurable,Tee,1,"Catalog, Search",99,,,/t/e/tee.jpg,"/b/a/back.jpg,/t/e/tee.jpg",1,\
"sku=t-s,size=S|sku=t-m,size=M|sku=t-x,size=X",
m,,simple,Mug,1,"Catalog, Search",9.000000,5.000000,1/13/27,/m/u/mug.jpg,,1,,
m,de,simple,Becher,,,,,,,,,,
g,,grouped,Set,1,Catalog,,,,/s/e/set.jpg,,1,,"m=1.0000,t-m=1.0000"
b,,bundle,Kit,1,Catalog,14,,,/k/i/kit.jpg,,1,,
off,,simple,Off,2,Catalog,5,,,/o/f/off.jpg,,1,,
"""
PRESTASHOP = "Product ID;Image;Name;Reference;Price (tax excl.);Price (tax incl.);Quantity;Status\n"
GOOGLE = "id\ttitle\tprice\timage_link\t{}\na\t{}\t{}\thttps://x.test/a.jpg\t{}\n"


def pictures(listing):
    return [image.removeprefix(U) for image in listing.images]


def test_every_shop_can_be_named():
    """The option and the table list the same makes."""
    assert {shop.name for shop in SHOPS} == set(get_args(FeedFormat))


def test_etsy_listings_need_no_sku():
    """Each has a reference of its own, which does not depend on the order of the rows."""
    rows = [
        f"Baker&#39;s apron,x,34.00,USD,1,{U}a.jpg,,,AP-1",
        f"Wreath,x,34.00,USD,1,{U}b.jpg,,,",
        f'Tee,x,19.00,USD,9,{U}c.jpg,,"S,M","{"TEE-1," * 50}"',
        f"Print,x,5.00,USD,1,{U}d.jpg,,,SAME",
        f"Print,x,6.00,USD,1,{U}e.jpg,,,SAME",
    ]
    feed = read(ETSY + "\n".join([*rows, rows[1], ""]))
    assert (feed.format, feed.listings[0].title, feed.problems) == ("etsy", "Baker's apron", [])
    assert [name[:7] for name in prices(feed)] == ["AP-1", "Wreath", "Tee", "Print #", "Print #"]
    assert prices(read(ETSY + "\n".join([*reversed(rows), ""]))) == prices(feed)
    assert warnings(feed) == {"Tee": ["variant_prices_unknown"]}


def test_squarespace_sales_have_a_switch():
    """Untitled rows are variants, and a sold-out one sets no price."""
    feed = read(SQUARESPACE, currency="EUR")
    assert prices(feed) == {"S1": "25.00 EUR", "S2": "from 9.00 EUR", "p4": "20.00 EUR was 30.00"}
    assert faults(feed) == [(6, "S3", "unpublished")]
    assert pictures(feed.listings[0]) == ["a.jpg", "b.jpg"]
    assert warnings(feed) == {"S2": ["was_price_left_out"]}


def test_a_broken_variant_row_withholds_its_product():
    """It may have been the cheapest."""
    feed = read(SQUARESPACE.replace("14.00,9.00", "14,00,9.00"), currency="EUR")
    assert (list(prices(feed)), faults(feed)[0]) == (["S1", "p4"], (4, "S2", "bad_row"))


@pytest.mark.parametrize("stray", [",,M,5.00,,", ",,,45.00,,"], ids=["another's variant", "a total"])
def test_a_row_out_of_place_is_no_variant(stray):
    """As after a sheet was sorted."""
    header = "Product ID [Non Editable],Title,Option Value 1,Price,On Sale,Hosted Image URLs"
    feed = read(f"{header}\nq,Mug,,9.00,No,{U}m.jpg\np,Tee,S,20.00,No,{U}a.jpg\n,,M,25.00,No,\n{stray}\n")
    assert [(row, name) for row, name, _ in faults(feed)] == [(5, "p")]
    assert list(prices(feed)) == ["q"]


@pytest.mark.parametrize("order", [list, reversed])
def test_wix_surcharges_and_discounts(order):
    """A discount applies to the price with its surcharge, wherever the rows stand."""
    header, *rows = WIX.splitlines()
    feed = read("\n".join([header, *order(rows), ""]), currency="EUR")
    assert prices(feed) == {"h1": "from 18.00 EUR was 20.00", "PIN": "9.50 EUR was 12.00", "h3": "13.00 EUR"}
    assert [problem.code for problem in feed.problems] == ["unpublished"]
    beanie = next(listing for listing in feed.listings if listing.title == "Beanie")
    assert beanie.images[1] == "https://static.wixstatic.com/media/ab_2~mv2.jpeg"


def test_wixs_newer_catalogue():
    """Variants have whole prices, and each picture has a row."""
    feed = read(
        """
        handle,fieldType,name,visible,media,price,strikethroughPrice,inventory,sku
        n,PRODUCT,Napkins,TRUE,,,,,
        n,VARIANT,,,,32.00,40.00,6,N1
        n,VARIANT,,,,12.00,,OUT_OF_STOCK,N2
        n,MEDIA,,,f_1~mv2.jpg,,,,
        n,MEDIA,,,f_2.mp4,,,,
        """,
        currency="EUR",
    )
    assert (prices(feed), len(feed.listings[0].images)) == ({"n": "32.00 EUR was 40.00"}, 1)
    assert warnings(feed) == {"n": ["video_left_out"]}


def test_bigcommerce_rows_belong_to_the_product_above():
    """The thumbnail leads, 0.00 is no sale, and a recommended price is no earlier price."""
    feed = read(BIGCOMMERCE, currency="EUR")
    assert prices(feed) == {"TEE": "from 30.00 EUR", "2": "6.00 EUR was 8.00"}
    assert pictures(feed.listings[0]) == ["front.jpg", "back.jpg", "side.jpg", "s.jpg"]
    assert faults(feed) == [(12, "G", "unpublished")]
    on_sale = read(BIGCOMMERCE.replace("50.00,0.00", "50.00,25.00"), currency="EUR")
    assert faults(on_sale)[0] == (4, "TEE", "bad_price")


def test_bigcommerces_older_export():
    """Pictures are numbered columns, and a price that rules change is not shown."""
    feed = read(
        f"""
        Item Type,Product ID,Product Name,Product Code/SKU,Price,Sale Price,Product Visible?,\
Product Image URL - 1,Product Image Is Thumbnail - 1,Product Image URL - 2,Product Image Is Thumbnail - 2
        Product,1,Mug,M,9.00,0.00,Y,{U}a.jpg,,{U}b.jpg,Y
        Product,2,Tee,T,20.00,0.00,Y,{U}c.jpg,Y,,
          SKU,5,[S]Size=L,T-L,,,,,,,
          Rule,6,,T-L,[ADD]5.00,,Y,,,,
        """,
        currency="EUR",
    )
    assert (prices(feed), faults(feed)) == ({"1": "9.00 EUR"}, [(5, "2", "bad_price")])
    assert pictures(feed.listings[0]) == ["b.jpg", "a.jpg"]


def test_bigcommerces_default_template():
    """It describes all the pictures in one cell."""
    cell = "|".join(
        f"Product Image File: {name}, Product Image URL: {U}{name}" for name in ("a.jpg", "b.jpg")
    )
    feed = read(f'Product ID,Name,Sale Price,Calculated Price,Product Images\n1,Mug,0.00,9.00,"{cell}"\n')
    assert (prices(feed), pictures(feed.listings[0])) == ({"1": "9.00 None"}, ["a.jpg", "b.jpg"])


def test_magento_parents_take_their_childrens_prices():
    """The base image leads; disabled products, ended sales and store views count for nothing."""
    feed = read(MAGENTO, currency="EUR", image_base=U)
    assert prices(feed) == {"t": "from 15.00 EUR was 20.00", "m": "9.00 EUR", "g": "from 9.00 EUR"}
    assert pictures(feed.listings[0]) == ["t/e/tee.jpg", "b/a/back.jpg", "t/s/ts.jpg"]
    assert faults(feed) == [(9, "b", "bad_price"), (10, "off", "unpublished")]
    assert (warnings(feed), feed.warnings) == ({"m": ["store_view_left_out"]}, ())
    assert "--image-base" in read(MAGENTO).warnings[0].message


def test_a_magento_child_that_is_missing_withholds_its_parent():
    """An export may have been filtered."""
    assert (5, "t", "bad_value") in faults(read(MAGENTO.replace("t-s,,", "other,,")))


@pytest.mark.parametrize(("statuses", "listed"), [("01", ["A", "2"]), ("10", ["A"]), ("11", ["A", "2"])])
def test_prestashops_status_may_only_mean_sold_out(statuses, listed):
    """Then it hides nothing, and the user is told. The price is the one with tax."""
    rows = "1;{2}a.jpg;Mug;A;10.000000;12;5;{0}\n2;{2}b.jpg;Cup;;5.000000;6;0;{1}\n".format(*statuses, U)
    feed = read(PRESTASHOP + rows + "Total;;;;15;18;5;1\n", currency="EUR")
    assert (list(prices(feed)), prices(feed)["A"]) == (listed, "12.00 EUR")
    assert bool(feed.warnings) == (statuses == "01")


def test_prestashops_import_layout():
    """On sale is only a badge there, and a price without tax is used only on request."""
    text = f"""
        Product ID;Active (0/1);Name *;Price tax included;On sale (0/1);Discount amount;Discount percent;\
Discount to (yyyy-mm-dd);Visibility;Image URLs (x,y,z...)
        1;1;Mug;19.99;0;;15;2027-04-01;both;{U}a.jpg,{U}b.jpg
        2;1;Cup;10;1;2;50;0000-00-00;;{U}c.jpg
        3;1;Jug;10;1;2;;2020-01-01;;{U}c.jpg
        4;1;Pot;10;0;;;;none;{U}c.jpg
        """
    feed = read(text, currency="EUR", timezone="UTC")
    assert prices(feed) == {"1": "16.99 EUR was 19.99", "2": "8.00 EUR was 10.00", "3": "10.00 EUR"}
    assert feed.listings[0].price_until == datetime(2027, 4, 1, tzinfo=UTC)
    with pytest.raises(UnreadableFeed, match="--column price="):
        read(text.replace("included", "excluded"))


def test_prestashops_features():
    """Their positions are not drawn."""
    feed = read(
        "Active (0/1);Name *;Image URLs (x,y,z...);Feature(Name:Value:Position)\n"
        "1;Mug;a.jpg;Height:9 cm:1,Made of:Clay:2:0\n"
    )
    assert feed.listings[0].features == ("Height: 9 cm", "Made of: Clay")


@pytest.mark.parametrize(("heading", "value"), [("status", "archived"), ("visibility", "staging")])
def test_metas_hidden_variants_set_no_price(heading, value):
    """Its template has a row of notes above the headings."""
    feed = read(
        f"""
        # Required | An id,# Optional,# Required,# Required,# Optional,# Required,# Optional
        id,item_group_id,title,price,{heading},image[0].url,image[1].url
        v1,g,Scarf,5.00 USD,{value},{U}a.jpg,
        v2,g,Scarf,9.99 USD,,{U}b.jpg,{U}c.jpg
        """
    )
    assert (feed.format, prices(feed)) == ("meta", {"g": "9.99 USD"})
    assert pictures(feed.listings[0]) == ["b.jpg", "c.jpg"]


@pytest.mark.parametrize(
    ("cell", "features"),
    [
        ('"Warm","Light, soft"', ("Warm", "Light, soft")),
        ('"Light, soft",Warm', ("Light, soft", "Warm")),
        ('"""Warm"",""Light, soft"""', ("Warm", "Light, soft")),
        ("Light, soft", ("Light, soft",)),
    ],
)
def test_googles_highlights(cell, features):
    """Quotes divide them, whether or not the cell is quoted too."""
    assert read(GOOGLE.format("product_highlight", "Hat", "5 EUR", cell)).listings[0].features == features


@pytest.mark.parametrize(
    ("price", "plan", "is_shown"),
    [
        ("99 EUR", "24:30 EUR", False),
        ("719.99 EUR", "24:30 EUR", True),
        ("799 EUR", "24:30 EUR:99 EUR", True),
        ("99 EUR", "24:30 EUR:99 EUR", False),
        ("280 BRL", "6:50 BRL", True),
    ],
)
def test_a_down_payment_is_never_the_price(price, plan, is_shown):
    """Unless the user says that it is the whole price."""
    text = GOOGLE.format("installment", "Phone", price, plan)
    assert bool(read(text).listings) == is_shown
    assert read(text, ignore_columns=["installment"]).listings


def test_googles_attributes_with_parts():
    """In text and in XML."""
    title = 'trained_algorithmic_media:"Shoes: blue"'
    text = f"id\tstructured_title\tprice\timage_link\na\t{title}\t5 EUR\t{U}a.jpg\n"
    item = (
        "<item><id>{}</id><structured_title><content>Shoes: blue</content><digital_source_type>default"
        "</digital_source_type></structured_title><price>{} EUR</price><image_link>a.jpg</image_link>"
        "<installment><amount>5 EUR</amount><months>10</months></installment></item>"
    )
    xml = read(f"<rss>{item.format('a', 50)}{item.format('b', 9)}</rss>")
    assert [listing.title for listing in read(text).listings + xml.listings] == ["Shoes: blue"] * 2
    assert faults(xml) == [(1, "b", "bad_price")]


def test_a_shopify_market_has_its_own_earlier_price():
    """Or none, and may leave a product out."""
    text = """
        Handle,Title,Variant Price,Variant Compare At Price,Image Src,Included / Germany,Price / Germany,\
Compare At Price / Germany
        a,A,10,20,a.jpg,true,9,12
        b,B,10,20,b.jpg,true,9,
        c,C,10,20,c.jpg,false,9,
        """
    feed = read(text, currency="EUR", columns={"price": ["Price / Germany"]})
    assert prices(feed) == {"a": "9.00 EUR was 12.00", "b": "9.00 EUR"}
