import pytest

from cutline.features.images.variants.choosing import acceptable_formats, choose_format
from cutline.media.imaging.formats import ImageFormat
from tests.support.delivery import CHROME

PHOTO = {ImageFormat.AVIF: 70, ImageFormat.WEBP: 110, ImageFormat.JPEG: 100}
LOGO = {ImageFormat.AVIF: 30, ImageFormat.WEBP: 20, ImageFormat.PNG: 40}
OLD_SAFARI = "image/png,image/svg+xml,image/*;q=0.8,video/*;q=0.8,*/*;q=0.5"


@pytest.mark.parametrize(
    ("accept", "for_photo", "for_logo"),
    [
        ("", "jpeg", "png"),
        ("*/*", "jpeg", "png"),
        ("image/*", "jpeg", "png"),
        ("text/html", "jpeg", "png"),
        ("image/jpeg", "jpeg", "png"),
        ("image/png", "jpeg", "png"),
        (OLD_SAFARI, "jpeg", "png"),
        (CHROME, "avif", "webp"),
        ("image/webp,*/*", "jpeg", "webp"),
        ("image/webp", "webp", "webp"),
        ("image/avif;q=0, image/webp, */*;q=0.5", "webp", "webp"),
        ("image/avif;q=0.5, image/webp;q=0.9", "webp", "webp"),
        ("image/avif;q=0.1, image/*", "jpeg", "png"),
        ("IMAGE/AVIF ; Q=0.001", "avif", "avif"),
        ("image/avif;level=1;q=0.000, */*", "jpeg", "png"),
        ("image/avif;q=9, */*", "avif", "avif"),
        ("image/avif-sequence, image/webpx", "jpeg", "png"),
        (",;;q=,", "jpeg", "png"),
        ("image/*;q=0, image/png, */*", None, "png"),
        ("*/*;q=0", None, None),
    ],
)
def test_choice_of_format(accept, for_photo, for_logo):
    """Weights decide, then size. A modern format must be named; JPEG and PNG need only not be refused."""
    weights = acceptable_formats(accept)
    assert (choose_format(weights, PHOTO), choose_format(weights, LOGO)) == (for_photo, for_logo)
