"""Two feeds that use the same ids."""

import pytest

from cutline.base.errors import Conflict
from cutline.features.batches.service import results
from cutline.features.batches.service.dry_run import dry_run

KITCHEN = {"Stoneware mug": "mug.jpg", "Linen apron": "apron.jpg", "備前焼の湯呑み": "cup.jpg?v=1"}
GARDEN = {"Garden hose": "hose.jpg", "Steel rake": "rake.jpg", "剪定ばさみ": "shears.jpg"}


def feed(products):
    rows = (
        f"{number},{title},5 EUR,http://127.0.0.1:9/{picture}\n"
        for number, (title, picture) in enumerate(products.items(), 1)
    )
    return "sku,title,price,image\n" + "".join(rows)


def test_another_shops_feed_is_stopped_before_it_changes_anything(shop):
    """So is its dry run. With a catalogue of its own it stands beside the first."""
    first = shop.create(feed(KITCHEN))
    shop.complete(first)
    with pytest.raises(Conflict, match=r"'1' was 'Stoneware mug' and is now 'Garden hose'.*--catalogue"):
        shop.create(feed(GARDEN))
    with pytest.raises(Conflict, match="--same-shop"):
        shop.call(dry_run, *shop.request(feed(GARDEN)))
    assert len(shop.call(results.list_batches).items) == 1
    shop.complete(shop.create(feed(GARDEN), catalogue="garden"))
    assert [item.outdated for item in shop.items(first).values()] == [None] * 3


def test_the_same_shop_may_say_so(shop):
    """Once is enough, and the first feed's key still finds its batch."""
    first = shop.create(feed(KITCHEN), key="k")
    shop.complete(first)
    shop.complete(shop.create(feed(GARDEN), same_shop=True))
    assert [item.outdated for item in shop.items(first).values()] == ["superseded"] * 3
    assert shop.counts(shop.create(feed(GARDEN))) == {"unchanged": 3}
    assert shop.create(feed(KITCHEN), key="k") == first


@pytest.mark.parametrize(
    "products",
    [
        {"Becher": "mug.jpg", "Schürze": "apron.jpg", "Teeschale": "cup.jpg?v=2"},
        {"SALE: stoneware mugs": "1.jpg", "Apron in linen": "2.jpg", "備前焼の湯呑み（大）": "3.jpg"},
        {"Garden hose": "hose.jpg", "Linen apron": "apron.jpg", "備前焼の湯呑み": "cup.jpg"},
    ],
    ids=["new titles", "new pictures and reworded titles", "one id used again"],
)
def test_a_shops_own_changes_are_no_clash(shop, products):
    """Most listings keep a picture or much of their title."""
    shop.create(feed(KITCHEN))
    assert shop.counts(shop.create(feed(products))) == {"pending": 3}


def test_a_shared_placeholder_does_not_make_products_the_same(shop):
    """Both shops have their platform's picture for a missing photo."""
    shop.create(feed(dict.fromkeys(KITCHEN, "none.jpg")))
    with pytest.raises(Conflict, match="3 of 3 known ids"):
        shop.create(feed(dict.fromkeys(GARDEN, "none.jpg")))
