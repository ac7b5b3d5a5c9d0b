"""What a template's elements, motion and transitions draw."""

import numpy as np
import pytest

from cutline.base.errors import InvalidInput
from cutline.media.rendering.promo import Promo
from cutline.media.rendering.templates.catalog import BUILT_IN, built_in_text
from cutline.media.rendering.templates.reading import parse_template
from tests.support.rendering import (
    BLUE,
    RED,
    codes,
    drawn,
    extent,
    near,
    noise,
    picture,
    render,
    resolved,
    small,
    texts,
)

SQUARE = small("square")  # 270 pixels, so four of a template's to each.
SHAPE = "type: shape, color: '#dc1e1e', width: 400, height: 200"


def scene(*elements, more=""):
    listed = ", ".join(f"{{{element}}}" for element in elements)
    return f"name: mine\n{more}\nscenes: [{{background: white, elements: [{listed}]}}]"


@pytest.fixture
def photo(tmp_path):
    return [picture(tmp_path / "a.png", BLUE)]


@pytest.mark.parametrize(
    ("keys", "box"),
    [
        ("{at: 0, x: 0}, {at: 2, x: 400, ease: linear}", (135, 110, 100, 50)),
        ("{at: 0, y: 0}, {at: 100%, y: -40%, ease: out_cubic}", (85, 15.5, 100, 50)),
        ("{at: 0, scale: 1}, {at: 2, scale: 2}", (60, 97.5, 150, 75)),
        ("{at: 0, rotation: 0}, {at: 2, rotation: 180}", (110, 85, 50, 100)),
        ("{at: 0, mask: 0}, {at: 2, mask: 1}", (85, 110, 50, 50)),
    ],
)
def test_keyframes_move_an_element(photo, keys, box):
    """Half way through, it is where its ease puts it."""
    (frame,) = drawn(Promo(seconds=2), SQUARE, photo, [1], template=scene(f"{SHAPE}, keyframes: [{keys}]"))
    assert extent(frame[..., 1] < 140) == pytest.approx(box, abs=2)


@pytest.mark.parametrize("effect", ["fade", "rise", "drop", "slide", "unmask", "wipe", "pop", "land"])
@pytest.mark.parametrize("element", [SHAPE, "type: media, fit: cover, move: none, width: 400, height: 200"])
def test_entrance_ends_at_rest_and_exit_in_nothing(photo, effect, element):
    """In between, it is neither."""
    moving = scene(f"{element}, enter: {{type: {effect}, delay: 0.2}}, exit: {{type: {effect}, delay: 0.2}}")
    before, entering, rest, leaving, after = drawn(
        Promo(seconds=2), SQUARE, photo, [0.1, 0.26, 1, 1.75, 1.9], template=moving
    )
    (still,) = drawn(Promo(seconds=2), SQUARE, photo, [0], template=scene(element))
    assert min(before.min(), after.min()) > 250
    assert np.abs(rest - still).mean() < 0.3
    assert all(
        min(np.abs(frame - one).mean() for one in (before, rest)) > 0.5 for frame in (entering, leaving)
    )


@pytest.mark.parametrize(("text", "first_is_left"), [("one two six", True), ("אחת שתיים שלוש", False)])
def test_words_enter_in_reading_order_and_settle_without_a_jump(photo, text, first_is_left):
    """The last frame of the entrance is, within a few levels, the text at rest."""
    entrance = "enter: {type: rise, by: word, seconds: 0.2, stagger: 0.2}"
    template = scene(f"type: text, text: {text}, size: 120, {entrance}")
    early, settling, rest = drawn(Promo(seconds=2), SQUARE, photo, [0.19, 0.595, 1], template=template)
    part, whole = extent(early[..., 1] < 128), extent(rest[..., 1] < 128)
    assert part.width < 0.45 * whole.width
    assert (part.centre[0] < whole.centre[0]) == first_is_left
    assert np.abs(settling - rest).max() <= 6


def test_slow_text_moves_between_pixels(photo):
    """It keeps within a tenth of a pixel of its path."""
    template = scene(
        "type: text, text: Steady, size: 160, keyframes: [{at: 0, x: 0}, {at: 2, x: 12, ease: linear}]"
    )
    times = np.arange(20) / 10
    inks = [255 - frame[..., 1] for frame in drawn(Promo(seconds=2), SQUARE, photo, times, template=template)]
    middles = np.array([np.average(np.arange(270), weights=ink.sum(axis=0)) for ink in inks])
    assert middles - middles[0] == pytest.approx(1.5 * times, abs=0.1)


@pytest.mark.parametrize(
    ("transition", "blue", "mark"),
    [
        ("type: cut", (0, 0, 270, 270), None),
        ("type: push", (135, 0, 135, 270), (15, 130)),
        ("type: push, direction: down", (0, 0, 270, 135), (150, 265)),
        ("type: wipe, direction: up", (0, 135, 270, 135), (150, 130)),
    ],
)
def test_transition_is_half_done_at_half_time(photo, transition, blue, mark):
    """A push takes the old scene along, and a wipe leaves it where it is."""
    template = f"""
    name: mine
    scenes:
      - seconds: 2
        background: white
        elements: [{{type: shape, color: '#dc1e1e', width: 16, height: 16, offset: [60, -20]}}]
      - {{seconds: 2, transition: {{{transition}, seconds: 0.8}}, elements: [{{type: media, fit: cover}}]}}
    """
    (frame,) = drawn(Promo(seconds=4), SQUARE, photo, [2.4], template=template)
    assert extent(near(frame, BLUE)) == pytest.approx(blue, abs=2)
    red = near(frame, RED, 90)
    assert extent(red).centre == pytest.approx(mark, abs=2) if mark else not red.any()


def test_gradient_and_drawing_take_their_colours(photo):
    """One is a field's, and an SVG's `currentColor` is the element's."""
    circle = '<svg viewBox="0 0 2 2"><circle cx="1" cy="1" r="1" fill="currentColor"/></svg>'
    template = scene(
        "type: gradient, color: '{tint}', to: white",
        f"type: svg, svg: '{circle}', color: '#dc1e1e', width: 400, height: 200",
        more="fields: {tint: {type: color, default: '#000'}}",
    )
    (frame,) = drawn(Promo(fields={"tint": "1e3cdc"}), SQUARE, photo, [0], template=template)
    assert near(frame[:2], BLUE, 4).all()
    assert frame[-1].min() > 250
    assert extent(near(frame, RED, 90)) == pytest.approx((110, 110, 50, 50), abs=2)


def test_placeholders_value_stays_text(photo):
    """Neither braces nor markup in it mean anything."""
    title = "{price} <b>&amp;</b> {{x}}"
    promo = Promo(title=title, price="5", currency="USD")
    shown = resolved(promo, SQUARE, photo, template=scene("type: text, text: '{{{title}}}'")).shown
    assert [text["text"] for text in texts(shown)] == [f"{{{title}}}"]


def test_conditions_lists_and_shapes_choose_the_elements(photo):
    """A group repeats a child for each feature, and is a row only in wide frames."""
    children = "[{type: text, text: '{item.number}. {item.text}', for_each: features}]"
    template = scene(
        f"type: stack, wide: {{type: row}}, children: {children}",
        "type: text, text: Sale, when: was_price, place: top",
        "type: text, text: New, when: not was_price, place: top",
    )
    for preset, axis in ((small(), 1), (small("landscape"), 0)):
        found = texts(resolved(Promo(features=["Light", "Warm"]), preset, photo, template=template).shown)
        assert [text["text"] for text in found] == ["1. Light", "2. Warm", "New"]
        assert found[0]["box"][axis + 2] < found[1]["box"][axis]


def test_what_a_template_has_no_place_for_is_named(photo):
    """Its author may leave anything out, but not in silence."""
    brand = {"name": "Acme", "call_to_action": "Buy"}
    promo = Promo(
        title="Mug", price="5", currency="USD", features=["Big"], brand=brand, fields={"note": "Hi"}
    )
    shown = resolved(promo, SQUARE, photo, template=scene(SHAPE, more="fields: {note: {}}")).shown
    left_out = ["title", "price", "call_to_action", "field", "brand_name", "feature", "picture"]
    assert codes(shown) == [f"{what}_left_out" for what in left_out]


@pytest.mark.parametrize(
    ("elements", "code"),
    [
        (["type: price", "type: shape"], "price_does_not_fit"),
        (["type: price, keyframes: [{at: 0, opacity: 0.1}]"], "price_does_not_fit"),
        (["type: price, keyframes: [{at: 0, mask: 0.5}]"], "price_does_not_fit"),
        (["type: text, text: Hi, keyframes: [{at: 0, x: 90%}]"], "text_outside_safe_area"),
        (["type: gradient, width: 150%, height: 150%"] * 4, "invalid_template"),
    ],
)
def test_template_that_hides_a_price_or_costs_too_much_is_refused(photo, elements, code):
    """Before any frame is drawn."""
    with pytest.raises(InvalidInput) as refusal:
        resolved(Promo(price="5", currency="USD"), SQUARE, photo, template=scene(*elements))
    assert refusal.value.code == code


def test_texts_that_cost_too_much_to_set_are_refused(photo, monkeypatch):
    """The same limit lets one of them through."""
    monkeypatch.setattr("cutline.media.rendering.text._MOST_WORK", 500)
    elements = [f"type: text, text: '{{title}}', size: {600 - n}" for n in range(20)]
    promo = Promo(title="A rather long title for such large type")
    resolved(promo, SQUARE, photo, template=scene(elements[0]))
    with pytest.raises(InvalidInput, match="cost too much to set"):
        resolved(promo, SQUARE, photo, template=scene(*elements))


@pytest.mark.parametrize("name", BUILT_IN)
def test_copy_of_a_built_in_template_renders_the_same_video(tmp_path, name):
    """Byte for byte, under another name."""
    words = {
        "title": "Mug",
        "price": "5",
        "was_price": "8",
        "currency": "USD",
        "features": ["Big"],
        "seconds": 5,
    }
    pictures, preset = [noise(tmp_path / f"{n}.png", seed=n) for n in range(2)], small(width=128, height=200)
    copy = parse_template(built_in_text(name).replace(f"name: {name}", "name: mine"), name="mine.yaml")
    original = render(tmp_path, Promo(template=name, **words), preset, pictures).read_bytes()
    assert (
        render(tmp_path, Promo(template="mine", **words), preset, pictures, template=copy).read_bytes()
        == original
    )
