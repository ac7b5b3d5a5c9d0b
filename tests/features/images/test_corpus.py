import pytest
from PIL import ExifTags

from tests.support.delivery import CHROME, content, decoded, delivering, upload


@pytest.mark.parametrize("name", ["iphone-p3-gps.heic", "jpeg-gps.jpg"])
def test_located_photo_is_delivered_without_its_place(embedded, corpus, name):
    """Real cameras' files lose their EXIF and XMP in every format."""
    with delivering(embedded, precompute_slots=0) as api:
        image = upload(api.admin, (corpus / "images" / "formats" / name).read_bytes(), name)
        for accept in ("*/*", "image/webp", CHROME):
            picture = decoded(content(api.admin, image, 96, accept))
            assert picture.size == (96, round(96 * image["height"] / image["width"]))
            assert not picture.getexif().get_ifd(ExifTags.IFD.GPSInfo)
            assert not {"exif", "xmp"} & picture.info.keys()
