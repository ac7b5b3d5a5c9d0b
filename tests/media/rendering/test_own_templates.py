"""What a user's template can do to a price, and what is refused before a job starts."""

import pytest

from cutline.base.errors import InvalidInput
from cutline.media.rendering.layout import check_layout
from cutline.media.rendering.promo import Brand, Promo
from cutline.media.rendering.shots import Shot
from cutline.media.rendering.templates.reading import parse_template
from cutline.media.rendering.templates.svg import check_logo
from tests.support.rendering import picture, resolved, small, texts

PROMO = Promo(price="1249.90", currency="USD", seconds=4)
SQUARE = "<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 9 9'><rect width='9' height='9' {}/></svg>"


def template(*elements):
    return f"name: mine\nscenes: [{{elements: [{', '.join(elements)}]}}]"


def shown(folder, *elements):
    pictures = [picture(folder / "a.png")]
    return resolved(PROMO, small("square"), pictures, template=template(*elements)).shown


@pytest.mark.parametrize(
    "over",
    [
        f'{{type: svg, svg: "{SQUARE.format("")}"}}',
        "{type: media, fit: cover}",
        "{type: shape}",
        ", ".join(["{type: shape, opacity: 0.3}"] * 6),
    ],
    ids=["drawing", "picture", "shape", "veils"],
)
def test_covered_price_is_refused(tmp_path, over):
    """Whatever kind of element lies over it."""
    with pytest.raises(InvalidInput, match="partly hidden"):
        shown(tmp_path, f"{{type: group, align: center, children: [{{type: price}}, {over}]}}")


def test_outline_around_a_price_hides_nothing(tmp_path):
    """Its box covers the price, but its ink does not."""
    outline = SQUARE.format("fill='none' stroke='red'")
    assert texts(shown(tmp_path, "{type: price}", f'{{type: svg, svg: "{outline}"}}'), "price")


def test_price_scaled_to_a_speck_is_refused(tmp_path):
    """Its size is the one on screen, not the one that it was set in."""
    with pytest.raises(InvalidInput, match="too small to read"):
        shown(tmp_path, "{type: price, keyframes: [{at: 0, scale: 0.1}]}")


def test_price_turned_off_the_frame_is_refused(tmp_path):
    """Upright, it would fit along the top."""
    with pytest.raises(InvalidInput, match="outside the safe area"):
        shown(tmp_path, "{type: price, place: top, size: 160, keyframes: [{at: 0, rotation: 90}]}")


@pytest.mark.parametrize(("name", "away", "back"), [("opacity", 0, 1), ("x", 2000, 0), ("mask", 0, 1)])
def test_time_that_keyframes_hide_a_price_does_not_count(tmp_path, name, away, back):
    """It shows only for the last 0.7 s of four."""
    keyframes = f"[{{at: 3.2, {name}: {away}}}, {{at: 3.25, {name}: {back}}}]"
    found = shown(tmp_path, f"{{type: price, keyframes: {keyframes}}}")
    (price,) = texts(found, "price")
    assert (price["start"], price["end"]) == (pytest.approx(3.25, abs=0.06), 4)


@pytest.mark.parametrize(
    ("effect", "span"),
    [("exit: {type: fade, delay: 1}", (3, 4)), ("enter: {type: fade, delay: 3.6}", (0, 3.7))],
)
def test_time_under_a_passing_element_does_not_count(tmp_path, effect, span):
    """A shape lies over the price for part of the scene."""
    (price,) = texts(shown(tmp_path, "{type: price}", f"{{type: shape, {effect}}}"), "price")
    assert (price["start"], price["end"]) == pytest.approx(span, abs=0.15)


@pytest.mark.parametrize("effect", ["type: wipe", "type: fade, by: word"])
def test_price_that_never_finishes_arriving_is_refused(tmp_path, effect):
    """Its entrance outlasts the video."""
    enter = f"{{{effect}, seconds: 5, delay: 2, ease: in_cubic}}"
    with pytest.raises(InvalidInput, match="still making its entrance"):
        shown(tmp_path, f"{{type: text, text: '{{price}}', enter: {enter}}}")


@pytest.mark.parametrize("around", ["{}", "{{type: group, children: [{}]}}"])
def test_costly_template_is_refused_before_the_job(around):
    """Eight frames of shapes pass, nine do not, and one that is not shown costs nothing."""

    def check(*shapes):
        document = parse_template(template(around.format(", ".join(shapes))), name="mine")
        check_layout(PROMO, small(), [Shot()], document)

    check(*["{type: shape}"] * 8, "{type: shape, when: title}")
    with pytest.raises(InvalidInput, match="costs too much"):
        check(*["{type: shape}"] * 9)


@pytest.mark.parametrize("disclaimer", ["Terms \U0010fffd apply", "Terms \u0378 apply", "\u200b"])
def test_disclaimer_that_no_font_has_is_refused_before_the_job(disclaimer):
    """A brand's own font may have it, so that is left to `BrandFont`."""
    check_layout(Promo(disclaimer="Gebühren: 5 €"), small(), [Shot()])
    check_layout(Promo(disclaimer=disclaimer, brand=Brand(font="own")), small(), [Shot()])
    with pytest.raises(InvalidInput, match=r"[Nn]o font has"):
        check_layout(Promo(disclaimer=disclaimer), small(), [Shot()])


@pytest.mark.parametrize(
    ("element", "problem"),
    [
        ("{type: price, exit: {type: fade, by: word}}", "by: wanted it only in an entrance"),
        ("{type: stack, children: [{type: price, place: top}]}", "place: wanted it on an outermost element"),
        ("{type: row, children: [{type: price, height: 90}]}", "height: wanted it on the outermost group"),
        ("{type: badge, text: New, enter: {type: rise, by: word}}", "by: wanted all for a text on a plate"),
        ("{type: text, text: New, enter: {type: rise, by: child}}", "by: wanted all or line or word for"),
        ("{type: row, enter: {type: rise, by: line}, children: []}", "by: wanted all or child for a row"),
        ("{type: logo, wide: {enter: {type: rise, by: word}}}", "by: wanted all for a logo"),
    ],
)
def test_setting_that_would_do_nothing_is_refused_with_its_line(element, problem):
    """The schema allows it on every element, but it means nothing on this one."""
    with pytest.raises(InvalidInput, match=f"line 2: {problem}"):
        parse_template(template(element), name="mine")


def test_price_that_enters_too_late_is_left_out_for_that_reason(tmp_path):
    """The template does have a place for it."""
    told = shown(tmp_path, "{type: media}", "{type: price, enter: {type: pop, delay: 50}}").warnings
    assert any("would enter at 50.0 s" in one.message for one in told if one.code == "price_left_out")


def test_frame_shape_is_a_condition(tmp_path):
    """An element can belong to one shape of frame."""
    elements = [f"{{type: text, text: {name}, when: frame.{name}}}" for name in ("tall", "square", "wide")]
    assert [text["text"] for text in texts(shown(tmp_path, *elements))] == ["square"]


def test_blank_default_is_no_default():
    """A colour that is used must have a value."""
    document = template('{type: shape, color: "{ink}"}') + '\nfields: {ink: {type: color, default: " "}}'
    with pytest.raises(InvalidInput, match="required or has a default"):
        parse_template(document, name="mine")


def test_logo_cannot_hide_elements_from_the_count():
    """Neither behind an id that is used twice, nor in an included document."""
    group = '<g id="a">' + "<rect/>" * 100 + '</g><g id="a"/>' + '<use href="#a"/>' * 100
    with pytest.raises(ValueError, match="at most 5,000 elements"):
        check_logo(f"<svg>{group}</svg>".encode())
    include = '<include xmlns="http://www.w3.org/2001/XInclude" href="data:image/png,%3Cg/%3E"/>'
    with pytest.raises(ValueError, match="includes no other"):
        check_logo(f"<svg>{include}</svg>".encode())


def test_drawing_without_a_size_is_reported_with_its_line():
    """Checking the template finds it, and not the first job that draws it."""
    with pytest.raises(InvalidInput, match="line 2: svg: wanted a viewBox"):
        parse_template(template("{type: svg, svg: '<svg/>'}"), name="mine")


def test_a_mistake_inside_a_repeated_group_has_its_own_line():
    """Also in a setting for one shape of frame."""
    document = """name: a
scenes:
  - elements:
      - type: stack
        children:
          - type: row
            for_each: features
            children:
              - {type: text, text: a, tall: {size: 1}}
"""
    with pytest.raises(InvalidInput, match="line 9: size: wanted greater"):
        parse_template(document, name="a")
