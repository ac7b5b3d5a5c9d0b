"""Continuing a background beyond its picture."""

import numpy as np
import pytest

from cutline.media.subject.backdrop import extended
from tests.support.subject import ground, with_product

SIZE = (400, 300)
AROUND = (-200, -300, 600, 600)


def levels(picture):
    return np.asarray(picture).astype(int)


def test_a_plain_background_goes_on_in_its_colour():
    """The product is where it was, and all around it is the one colour."""
    picture = with_product(ground(SIZE, (250, 240, 230)), (0.3, 0.2, 0.7, 0.8))
    wanted = ground((800, 900), (250, 240, 230))
    wanted.paste(picture, (200, 300))

    assert np.abs(levels(extended(picture, AROUND, (800, 900))) - levels(wanted)).max() <= 1


@pytest.mark.parametrize("radial", [False, True])
def test_a_graded_background_has_no_seam(radial):
    """No two neighbouring pixels differ visibly."""
    picture = ground(SIZE, (240, 220, 200), (150, 140, 170), radial=radial)

    result = levels(extended(picture, AROUND, (800, 900)))

    assert max(np.abs(np.diff(result, axis=axis)).max() for axis in (0, 1)) <= 3


@pytest.mark.parametrize(("box", "edge"), [((0.3, 0.2, 0.6, 1.3), "bottom"), ((-0.2, 0.3, 0.4, 0.7), "left")])
def test_a_product_at_the_edge_is_not_smeared_or_faded(box, edge):
    """Beyond the edge is background, and up to it the product is as it was."""
    picture = with_product(ground(SIZE, (255, 255, 255)), box)

    result = levels(extended(picture, AROUND, (800, 900)))

    assert (result[600:] if edge == "bottom" else result[:, :200]).min() >= 253
    assert np.abs(result[300:600, 200:600] - levels(picture)).max() <= 2


@pytest.mark.parametrize("window", [(10.5, 20.25, 200, 180), (500, 0, 700, 100), (-0.2, -0.2, 400.2, 300.2)])
def test_any_window_comes_at_the_size_asked_for(window):
    """It may lie inside, outside, or between pixels."""
    result = extended(ground(SIZE, (9, 99, 199)), window, (123, 77))

    assert (result.size, result.getcolors()) == ((123, 77), [(123 * 77, (9, 99, 199))])
