import csv

import numpy as np
import pytest

from cutline.base.fit import Fit
from cutline.media.imaging.classify import classify
from cutline.media.imaging.normalize import normalize
from cutline.media.imaging.pixels import WHITE, decode_output, flatten
from tests.support.imaging import cut_out, encode, logo, photo, size_chart


def as_jpeg(pixels):
    return decode_output(encode(flatten(pixels, WHITE), "JPEG", quality=80))


@pytest.mark.parametrize(
    ("pixels", "expected"),
    [
        (photo(), "photo"),
        (cut_out(photo()), "photo"),
        (flatten(cut_out(photo()), WHITE), "photo"),
        (logo(), "logo"),
        (as_jpeg(logo()), "logo"),
        (size_chart(), "text"),
        (as_jpeg(size_chart()), "text"),
        (255 - size_chart(), "text"),
        (np.minimum(size_chart(), photo(400, 240) // 4 + 170), "text"),
        (np.zeros((1, 1, 3), np.uint8), "logo"),
        (np.zeros((4000, 1, 3), np.uint8), "logo"),
    ],
)
def test_classes(pixels, expected):
    """Cut-outs are photos; JPEG damage, inversion and a textured ground do not hide a logo or text."""
    assert classify(pixels) == expected


def test_real_pictures_are_mostly_right_and_never_too_lax(corpus):
    """The labels are model-labelled."""
    with (corpus / "labels.csv").open() as file:
        labels = {row["file"]: row["content_class"] for row in csv.DictReader(file)}
    fit = Fit(width=1280, height=1280)
    found = {name: classify(normalize(corpus / name, name=name, fit=fit)) for name in labels}
    wrong = [name for name in labels if found[name] != labels[name]]
    assert len(wrong) <= 0.1 * len(labels)
    assert [name for name in wrong if found[name] == "photo"] == []
