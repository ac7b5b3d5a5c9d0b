"""Templates, fields, disclaimers and scenes in a batch."""

import pytest

from cutline import InvalidInput
from cutline.features.promo.service.brand_kits import put_kit
from cutline.features.promo.service.templates import add_template, delete_template
from cutline.media.rendering.promo import Brand
from tests.support.batches import feed_text

URL = "http://127.0.0.1:9/a.jpg"
TOO_LONG = "Your capital is at risk and you may get back less than you put in. " * 29
RATES = """\
name: rates
fields:
  rate: {type: percent, required: true}
  badge: {type: text, default: New}
scenes:
  - for_each: pictures
    elements: [{type: text, text: "{badge} {rate}"}]
"""


def feed(headings, *rows):
    lines = (f"m{number},Mug,5 EUR,{URL},{row}\n" for number, row in enumerate(rows))
    return f"sku,title,price,image,{headings}\n" + "".join(lines)


def rendered(shop, text, **options):
    """What each job that the feed leads to was asked for."""
    return {job.reference: job.spec["promo"] for job in shop.complete(shop.create(text, **options))}


def test_columns_give_each_listing_its_fields_and_disclaimer(shop):
    """An empty cell takes the batch's value, both disclaimers are shown, and a bad row spoils only itself."""
    text = feed("Rate,Flash,Disclaimer", "4.25%,Hot,Fixed.", "3,,", "high,,", ",,", f"1,,{TOO_LONG}")
    options = {"fields": {"badge": "Sale"}, "disclaimer": "18+.", "feed": {"columns": {"badge": ["Flash"]}}}

    batch = shop.create(text, template_yaml=RATES, **options)

    assert [
        (job.spec["promo"]["fields"], job.spec["promo"]["disclaimer"]) for job in shop.complete(batch)
    ] == [
        ({"badge": "Hot", "rate": "4.25%"}, "Fixed. 18+."),
        ({"badge": "Sale", "rate": "3"}, "18+."),
    ]
    reasons = [item.reason for item in shop.items(batch).values() if item.state == "invalid"]
    assert reasons == ["invalid_field", "invalid_field", "disclaimer_does_not_fit"]


def test_variants_keep_every_disclaimer(shop):
    """A field has room for one value, and a warning says which."""
    text = feed("group,rate,disclaimer", "g,1,Contains nuts.", "g,2,Contains milk.", "g,1,Contains nuts.")

    [job] = shop.complete(shop.create(text, template_yaml=RATES))

    assert job.spec["promo"]["disclaimer"] == "Contains nuts. Contains milk."
    assert "variant_field" in [warning.code for warning in job.warnings]


@pytest.mark.parametrize(
    ("options", "code"),
    [
        ({"disclaimer": TOO_LONG}, "disclaimer_does_not_fit"),
        ({"template_yaml": RATES}, "invalid_field"),
        ({"fields": {"rate": 1}}, "invalid_field"),
        ({"template": "missing"}, "unknown_template"),
        ({"brand": "missing"}, "unknown_brand"),
    ],
)
def test_what_no_listing_could_show_refuses_the_batch(shop, options, code):
    """Before anything is stored."""
    with pytest.raises(InvalidInput) as refusal:
        shop.create(feed_text({"m1": 5}), **options)

    assert refusal.value.code == code


def test_a_changed_template_kit_or_field_renders_again_and_nothing_else_does(shop):
    """The same document from a file, or under its version, is no change."""
    text, look = feed("rate", "1", "2"), {"template": "rates", "brand": "kiln"}
    shop.call(add_template, RATES)
    shop.call(put_kit, "kiln", Brand(name="Kiln"))
    assert list(rendered(shop, text, **look)) == ["m0", "m1"]
    assert not rendered(shop, text, template="rates@1", brand="kiln")
    assert not rendered(shop, text, template_yaml=RATES, brand={"name": "Kiln"})

    assert list(rendered(shop, text := feed("rate", "1", "3"), **look)) == ["m1"]
    shop.call(add_template, RATES.replace("New", "Hot"))
    assert len(rendered(shop, text, **look)) == 2
    shop.call(put_kit, "kiln", Brand(name="Kiln", disclaimer="18+."))
    assert len(rendered(shop, text, **look)) == 2
    assert len(rendered(shop, text, **look, fields={"badge": "Sale"})) == 2


def test_a_batch_keeps_the_template_that_it_started_with(shop):
    """For the jobs that it has yet to make."""
    shop.call(add_template, RATES)
    batch = shop.create(feed("rate", "1"), template="rates")
    shop.call(delete_template, "rates")

    assert [job.spec["template"]["yaml"] for job in shop.complete(batch)] == [RATES]


def test_scenes_go_with_each_listings_pictures(shop):
    """Words for a picture that a listing lacks are named in a warning."""
    scenes = [{"text": "Front"}, {"text": "Back"}]

    [job] = shop.complete(shop.create(feed_text({"m1": 5}), scenes=scenes))

    assert [scene["text"] for scene in job.spec["promo"]["scenes"]] == ["Front"]
    assert "Back" in next(warning.message for warning in job.warnings if warning.code == "scenes_left_out")
