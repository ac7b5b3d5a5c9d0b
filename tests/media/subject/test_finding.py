"""Finding the product without a model, in drawn pictures and in the corpus."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageDraw, ImageOps

from cutline.base.fit import Fit
from cutline.media.imaging.normalize import normalize
from cutline.media.subject.finding import GLIMPSE_SIDE, find_subject
from cutline.media.subject.records import WHOLE, Subject
from tests.support.subject import LABELS, as_photographed, grass, ground, margins, with_product

SIZE = (768, 576)
BOX = (0.55, 0.2, 0.8, 0.75)
WHITE = (255, 255, 255)


def find(picture):
    picture = picture.copy()
    picture.thumbnail((GLIMPSE_SIDE, GLIMPSE_SIDE), Image.Resampling.LANCZOS)
    return find_subject(np.asarray(picture))


def assert_holds(subject, truth, *, slack=0.02):
    assert subject.box, "the product was not found"
    assert all(-0.006 <= margin <= slack for margin in margins(subject.box.edges, truth)), subject.box


@pytest.mark.parametrize(
    ("back", "colour", "camera"),
    [
        (ground(SIZE, WHITE), (200, 30, 40), {}),
        (ground(SIZE, WHITE), (200, 30, 40), {"quality": 25}),
        (ground(SIZE, WHITE), (249, 249, 249), {}),
        (ground(SIZE, (240, 240, 240)), (248, 248, 248), {"grain": 5}),
        (ground(SIZE, (8, 8, 8)), (20, 20, 22), {"grain": 2}),
        (ground(SIZE, (250, 220, 200), (170, 120, 150)), (230, 190, 190), {}),
        (ground(SIZE, (235, 235, 235), (150, 150, 160), radial=True), (90, 140, 90), {"grain": 3}),
    ],
    ids=["white", "bad JPEG", "white on white", "faint and noisy", "black on black", "graded", "vignette"],
)
def test_the_product_is_found_on_a_plain_background(back, colour, camera):
    """The box is that of the whole product, not of its label, however little the product stands out."""
    subject = find(as_photographed(with_product(back.copy(), BOX, colour), **camera))

    assert_holds(subject, BOX)
    assert (subject.origin, subject.cutout, subject.bleeds) == ("background", False, ())
    assert np.abs(np.subtract(subject.background, back.getpixel((0, SIZE[1] // 2)))).max() < 20


colours = st.tuples(*[st.integers(0, 255)] * 3)
spans = st.tuples(st.integers(0, 6), st.integers(2, 8)).map(lambda s: (s[0] / 10, min(1, sum(s) / 10)))


@given(
    back=colours,
    shade=st.integers(-50, 50),
    step=st.tuples(st.integers(10, 200), st.sampled_from([-1, 1])),
    across=spans,
    down=spans,
    shadow=st.sampled_from([0, 40, 120]),
    grain=st.integers(0, 6),
    quality=st.integers(40, 95),
    radial=st.booleans(),
)
def test_a_box_never_cuts_the_product(back, shade, step, across, down, shadow, grain, quality, radial):
    """Wherever the product stands and however the light falls, it is whole in the box or there is no box."""
    box = (across[0], down[0], across[1], down[1])
    picture = ground((480, 480), back, tuple(min(255, max(0, v + shade)) for v in back), radial=radial)
    away = step[0] + abs(shade)
    colour = tuple((v + step[1] * away) if 0 <= v + step[1] * away <= 255 else 255 * (v < 128) for v in back)

    subject = find(
        as_photographed(with_product(picture, box, colour, shadow=shadow), grain=grain, quality=quality)
    )

    assert subject.box is None or min(margins(subject.box.edges, box)) > -0.025


@pytest.mark.parametrize(("shadow", "slack"), [(15, 0.02), (120, 0.12)])
def test_dust_and_a_faint_shadow_are_left_out(shadow, slack):
    """A deep shadow may be held, since it could be part of the product."""
    picture = with_product(ground(SIZE, WHITE), BOX, shadow=shadow)
    ImageDraw.Draw(picture).ellipse((50, 50, 54, 54), "grey")

    assert_holds(find(picture), BOX, slack=slack)


def test_every_part_of_a_set_is_held():
    """Two earrings are one product."""
    picture = with_product(with_product(ground(SIZE, WHITE), BOX), (0.1, 0.4, 0.16, 0.5))

    assert_holds(find(picture), (0.1, *BOX[1:]))


def test_a_product_that_runs_off_an_edge_bleeds_there():
    """The box reaches that edge, so the picture is not continued past a model's waist."""
    subject = find(with_product(ground(SIZE, WHITE), (0.3, 0.1, 0.7, 1.2)))

    assert_holds(subject, (0.3, 0.1, 0.7, 1))
    assert subject.bleeds == ("bottom",)


@pytest.mark.parametrize("border", [(6, 6, 6, 6), (0, 0, 2, 0), (0, 10, 0, 10)])
def test_a_thin_border_is_not_the_product(border):
    """A frame, or a line that a crop left, is found, and lies outside the part that is used."""
    picture = ImageOps.expand(with_product(ground(SIZE, WHITE), BOX), border, "black")
    subject = find(picture)

    shares = zip(subject.inside.edges, picture.size * 2, strict=True)
    inside = picture.crop([round(share * side) for share, side in shares])
    assert np.asarray(inside)[[0, -1]].min() == np.asarray(inside)[:, [0, -1]].min() == 255
    assert inside.width > 0.97 * SIZE[0]
    assert subject.box.edges == pytest.approx(BOX, abs=0.02)


def test_a_poster_with_a_margin_is_the_product():
    """Its margin is not cut off as a border, which would leave only its motif."""
    poster = with_product(ground(SIZE, (250, 200, 40)), BOX)
    subject = find(ImageOps.expand(poster, 40, WHITE))

    assert subject.inside == WHOLE
    assert subject.box.width > 0.9


def _on_a_table():
    picture = ground(SIZE, WHITE)
    picture.paste((150, 110, 70), (0, 400, *SIZE))
    return with_product(picture, BOX)


@pytest.mark.parametrize(
    "picture",
    [
        ground(SIZE, WHITE),
        ground(SIZE, WHITE, (0, 0, 0)),
        with_product(grass(SIZE), BOX),
        _on_a_table(),
        with_product(ground(SIZE, WHITE), (-0.1, -0.3, 1.1, 1.1), (240, 240, 240)).crop((0, 0, 768, 330)),
        Image.new("RGB", (1, 1)),
        grass((4000, 24)),
    ],
    ids=["blank", "gradient", "grass", "table", "close-up", "one pixel", "strip"],
)
def test_what_cannot_be_told_is_unknown(picture):
    """No box is better than a wrong one."""
    assert find(picture) == Subject()


def test_a_cut_out_is_found_without_its_shadow():
    """Its outline's colour says whether it will show on a light ground."""
    subject = find(with_product(Image.new("RGBA", SIZE), BOX, (250, 250, 250), shadow=140))

    assert_holds(subject, BOX, slack=0.01)
    assert (subject.origin, subject.cutout, subject.background) == ("transparency", True, None)
    assert min(subject.outline) > 220


def test_a_crop_keeps_a_cut_outs_shadow():
    """Half a shadow would show as a hard edge."""
    picture = with_product(Image.new("RGBA", (400, 800)), (0.2, 0.5, 0.8, 0.75), shadow=140)

    kept, _ = find(picture).fitting(Fit(width=200, height=100, crop=True)).plan(*picture.size)

    assert np.asarray(picture.crop(kept))[-1, :, 3].max() <= 2


@pytest.mark.parametrize("back", [WHITE, None], ids=["on white", "cut out"])
def test_a_picture_trimmed_to_its_product_cuts_nothing_off(back):
    """All of it is the product, which is then shown with room around it."""
    subject = find(with_product(ground(SIZE, back) if back else Image.new("RGBA", SIZE), (0, 0, 1, 1)))

    assert (subject.box, subject.bleeds) == (WHOLE, ())


def test_glass_is_part_of_a_cut_out():
    """A clear bottle is held whole, though only its label is opaque."""
    assert_holds(find(with_product(Image.new("RGBA", SIZE), BOX, (220, 235, 255, 60))), BOX)


def test_rounded_corners_do_not_make_a_cut_out():
    """The picture is searched as the photo that it is."""
    picture, corners = with_product(ground(SIZE, WHITE), BOX), Image.new("L", SIZE)
    ImageDraw.Draw(corners).rounded_rectangle((0, 0, *SIZE), 40, 255)
    picture.putalpha(corners)

    assert_holds(find(picture), BOX)


def test_an_empty_cut_out_has_no_box():
    """There is nothing to hold."""
    assert find(Image.new("RGBA", SIZE)).box is None


def test_no_corpus_product_is_cut_without_a_model(corpus):
    """Against the model-labelled boxes: over half are found, and each of those is whole."""
    fit = Fit(width=GLIMPSE_SIDE, height=GLIMPSE_SIDE)
    boxes = {name: find_subject(normalize(corpus / name, name=name, fit=fit)).box for name in LABELS}
    found = {name: min(margins(box.edges, LABELS[name])) for name, box in boxes.items() if box}

    assert len(found) > len(LABELS) / 2
    assert {name: margin for name, margin in found.items() if margin < -0.02} == {}
