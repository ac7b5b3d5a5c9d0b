"""Which pixels of a picture are kept, and at what size."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import ExifTags, Image, ImageOps

from cutline.base.fit import Fit
from cutline.media.imaging.normalize import normalize

TALL = Fit(width=900, height=1600, crop=True)

sides = st.integers(1, 9000)
spans = st.lists(st.integers(0, 100), min_size=2, max_size=2, unique=True).map(sorted)


@given(size=st.tuples(sides, sides), box=st.tuples(sides, sides), across=spans, down=spans)
def test_a_crop_holds_what_it_must_keep(size, box, across, down):
    """It stays inside the picture, is never scaled up, and has at most about twice the box's pixels."""
    keep = (across[0] / 100, down[0] / 100, across[1] / 100, down[1] / 100)
    fit = Fit(width=box[0], height=box[1], crop=True).around(keep)

    (left, top, right, bottom), (width, height) = fit.plan(*size)

    assert 0 <= left <= keep[0] * size[0] <= keep[2] * size[0] <= right <= size[0]
    assert 0 <= top <= keep[1] * size[1] <= keep[3] * size[1] <= bottom <= size[1]
    assert 1 <= width <= right - left
    assert 1 <= height <= bottom - top
    assert (width - 1) * (height - 1) <= 2 * box[0] * box[1]


@pytest.mark.parametrize(
    ("keep", "ends"),
    [(None, (1150, 2050)), ((0.45, 0, 0.55, 1), (1150, 2050)), ((0.1, 0, 0.2, 1), (257, 1157))],
)
def test_a_crop_moves_no_further_than_it_must(keep, ends):
    """It leaves room for a zoom beside the product."""
    assert TALL.around(keep).plan(3200, 1600) == ((ends[0], 0, ends[1], 1600), (900, 1600))


@pytest.mark.parametrize(("share", "side"), [(1, 1000), (0.8, 1250), (0.1, 1500)])
def test_a_small_product_keeps_more_pixels(share, side):
    """It gets up to the whole box, within the limit of *closer*."""
    fit = Fit(width=1000, height=1000, closer=1.5).around((0, 0, share, share))

    assert fit.plan(4000, 4000) == ((0, 0, 4000, 4000), (side, side))


def test_a_plain_box_reads_as_it_did_in_the_first_release():
    """Assets that it cached are found by this text."""
    assert str(Fit(width=9, height=16).around((0, 0, 0.5, 0.5))) == "Fit(width=9, height=16, crop=False)"


@pytest.mark.parametrize("orientation", range(1, 9))
def test_the_crop_is_of_the_upright_picture(tmp_path, orientation):
    """However the file is turned or mirrored."""
    path, exif = tmp_path / "turned.png", Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    Image.fromarray(np.random.default_rng(0).integers(0, 255, (100, 200, 3), np.uint8)).save(path, exif=exif)
    with Image.open(path) as stored:
        upright = ImageOps.exif_transpose(stored)
    fit = Fit(width=500, height=500, crop=True).around((0.1, 0.1, 0.2, 0.2), inside=(0.05, 0.02, 1, 0.9))

    pixels = normalize(path, name="turned.png", fit=fit)

    assert np.array_equal(pixels, upright.crop(fit.plan(*upright.size)[0]))
