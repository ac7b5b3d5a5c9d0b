"""Promos, presets, brand kits and the words that follow from them."""

import subprocess
import sys
from decimal import Decimal

import pytest
from pydantic import ValidationError

from cutline.base.errors import InvalidInput
from cutline.base.fit import Fit
from cutline.media.rendering import layout
from cutline.media.rendering.brand_kit import load_brand_kit
from cutline.media.rendering.presets import check_request, preset_names, resolve_preset
from cutline.media.rendering.promo import Brand, Promo
from cutline.media.rendering.templates.catalog import BUILT_IN, load_template
from cutline.media.rendering.wording import choose_wording

VERTICAL = resolve_preset("vertical", {})


@pytest.mark.parametrize(
    ("fields", "shown"),
    [
        ({"price": "49.9", "currency": "eur"}, "€49.90"),
        ({"price": "49,90", "currency": "EUR", "locale": "de-DE"}, "49,90\xa0€"),
        ({"price": 1299.5, "currency": "USD"}, "$1,299.50"),
        ({"price": Decimal("1.2E+3"), "currency": "JPY"}, "¥1,200"),
        ({"price": "1.250", "currency": "KWD"}, "KWD1.250"),
        ({"price": "49.9000", "currency": "USD"}, "$49.90"),
        ({"price": "0", "currency": "USD"}, "$0.00"),
        ({"price": "125000", "currency": "INR", "locale": "en_IN"}, "₹1,25,000.00"),
        ({"price": "5", "currency": "USD", "price_from": True}, "from $5.00"),
        ({"price": "5", "currency": "EUR", "price_from": True, "locale": "de"}, "ab 5,00\xa0€"),
        ({"price": "5", "currency": "EUR", "price_from": True, "locale": "mt"}, "€5.00+"),
    ],
)
def test_price_is_written_for_the_locale(fields, shown):
    """A price keeps its exact value, also through JSON, and takes the locale's form."""
    promo = Promo(**fields)
    assert choose_wording(promo, VERTICAL, load_template("showcase")).values["price"] == shown
    assert Promo.model_validate_json(promo.model_dump_json()) == promo


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"price": "49.9951"}, "rounded"),
        ({"price": "10.5", "currency": "JPY"}, "rounded"),
        ({"price": "1.000"}, "thousands or decimals"),
        ({"price": "1,299"}, "thousands separator"),
        *(({"price": text}, "wanted an amount") for text in ("-5", "NaN", "1e3", "5 apples", "1_0", True)),
        ({"price": Decimal("1E+999999999")}, "wanted an amount"),
        ({"price": "5", "currency": None}, "needs a valid currency"),
        ({"currency": "EURO"}, "ISO 4217"),
        ({"price": "5", "was_price": "5"}, "above the price"),
        ({"was_price": "5"}, "need a price"),
        ({"locale": "xx_YY"}, "wanted a locale"),
        ({"locale": "../../x"}, "wanted a locale"),
        ({"title": "a\x00b"}, r"U\+0000"),
        ({"title": "a\ud800"}, "unicode|U.D800"),
        ({"title": "a" * 501}, "500"),
        ({"seconds": float("nan")}, "seconds"),
        ({"brand": {"color": "blue"}}, "#00BDF2"),
        ({"brand": {"logo": "../logo.png"}}, "pattern"),
        ({"colour": "red"}, "Extra"),
    ],
)
def test_doubtful_request_is_refused(fields, cause):
    """Nothing is guessed or rounded, and the message names the cause."""
    with pytest.raises(ValidationError, match=cause):
        Promo(**{"currency": "USD", **fields})


def test_typed_text_is_tidied():
    """Line breaks, blanks and decomposed accents give the same request as clean text."""
    typed = Promo(title=" Cafe\u0301\r\n mug ", price=" ", features=["", " Big "], brand={"color": "0bf"})
    assert typed == Promo(title="Café mug", features=["Big"], brand=Brand(color="#00BBFF"))


def test_every_preset_takes_the_default_request():
    """Fifty pictures in the default length suit every destination."""
    names = preset_names({})
    assert set(names) >= {"etsy", "ebay", "amazon", "amazon-ads", "shopify", "tiktok", "reels", "shorts"}
    for name in names:
        check_request(Promo(), resolve_preset(name, {}), 50)


@pytest.mark.parametrize(
    ("seconds", "pictures", "cause"),
    [(20, 1, "5 to 15 seconds, got 20"), (5, 30, "6 seconds"), (5, 0, "none")],
)
def test_impossible_request_is_refused(seconds, pictures, cause):
    """A length outside the preset's range, or too short for the pictures, is refused before any work."""
    with pytest.raises(InvalidInput, match=cause):
        check_request(Promo(seconds=seconds), resolve_preset("etsy", {}), pictures)


def test_settings_override_presets():
    """A table changes only what it names, and a fault in it names the table."""
    reels = resolve_preset("reels", {"reels": {"safe": {"bottom": 0.2}}})
    assert (reels.height, reels.safe.top, reels.safe.bottom) == (1920, 0.14, 0.2)
    with pytest.raises(InvalidInput, match=r"presets\.mine.*height"):
        resolve_preset("mine", {"mine": {"width": 500}})
    with pytest.raises(InvalidInput, match="wanted one of vertical"):
        resolve_preset("verticle", {})


def test_pictures_are_asked_for_no_larger_than_shown():
    """Only fullscreen crops, and it leaves room for its zoom."""
    assert layout.picture_fit(Promo(), VERTICAL) == Fit(width=988, height=1350)
    assert layout.picture_fit(Promo(template="fullscreen"), VERTICAL) == Fit(
        width=1242, height=2208, crop=True
    )


def test_template_version_follows_a_users_document_but_not_an_upgrade():
    """Feeds stored the first three with the release, and render again when a version changes."""
    versions = [layout.template_version(name) for name in BUILT_IN]
    assert versions[:3] == ["512bc44ccdc8", "b46f69aede52", "209cb3d88bad"]
    versions += [layout.template_version("mine", text) for text in ("one", "another")]
    assert len(set(versions)) == len(BUILT_IN) + 2


@pytest.mark.parametrize(
    ("price", "was", "locale", "shown"),
    [
        ("70.01", "100", "en_US", "\u221229%"),
        ("70", "100", "de_DE", "\u221230\xa0%"),
        ("99.5", "100", "en_US", ""),
    ],
)
def test_discount_is_rounded_down(price, was, locale, shown):
    """An advert may not overstate it, and under one percent is no discount."""
    promo = Promo(price=price, was_price=was, currency="EUR", locale=locale)
    assert choose_wording(promo, VERTICAL, load_template("sale")).values["discount"] == shown


def test_brand_kit_finds_files_beside_it(tmp_path):
    """A kit saved by Notepad reads like a clean one, with paths taken from its own folder."""
    (tmp_path / "logo.png").touch()
    kit = tmp_path / "brand.toml"
    kit.write_bytes('\ufeffname = "Café"\r\ncolor = "#00bdf2"\r\nlogo = "logo.png"\r\n'.encode())
    assert load_brand_kit(kit) == (Brand(name="Café", color="#00BDF2"), {"logo": tmp_path / "logo.png"})


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b'logo = "gone.png"', "gone.png is not a file"),
        (b'logo = "~nobody-here/a\\u0000.png"', "is not a file"),
        (b"", "is empty"),
        (b"logo = 3", "file name"),
        (b"color = #fff", "not valid TOML"),
        (b'colour = "#fff"', "colour"),
        ('name = "a"'.encode("utf-16"), "UTF-8"),
        (b"#" * 70_000, "over 64,000 bytes"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_brand_kit_names_file_and_cause(tmp_path, content, cause):
    """The message is enough to mend the kit."""
    (tmp_path / "brand.toml").write_bytes(content)
    with pytest.raises(InvalidInput, match=rf"brand\.toml.*{cause}"):
        load_brand_kit(tmp_path / "brand.toml")


def test_request_modules_load_no_media_library():
    """The command line and the API can check a request without the cost of importing one."""
    script = (
        "import sys; from cutline.media.rendering import brand_kit, layout, presets, promo, shots;"
        "reels = presets.resolve_preset('reels', {});"
        "layout.check_layout(promo.Promo(template='story'), reels, [shots.Shot()]);"
        "print(sorted({'numpy', 'cv2', 'PIL', 'av', 'pyvips'} & set(sys.modules)))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "[]\n"
