"""Pictures to upload, and a server that delivers them."""

import io
from contextlib import contextmanager

import numpy as np
from PIL import Image, ImageDraw

from tests.support.api import in_process
from tests.support.waiting import wait_for

WIDTHS = [48, 96]
CHROME = "image/avif,image/webp,image/apng,image/svg+xml,image/*,*/*;q=0.8"
CAMERA = "Secretcam 9"


def photo(size=(160, 120), *, seed=0, orientation=1, quality=92):
    """A busy JPEG that says where it was taken, and with which camera."""
    random = np.random.default_rng(seed)
    blobs = Image.fromarray(
        (random.integers(40, 180, (6, 8, 1)) + random.integers(0, 40, (6, 8, 3))).astype(np.uint8)
    )
    grainy = np.asarray(blobs.resize(size, Image.Resampling.BICUBIC)) + random.normal(0, 3, (*size[::-1], 1))
    exif = Image.Exif()
    exif.update({0x0110: CAMERA, 0x0112: orientation})
    exif.get_ifd(0x8825).update({1: "N", 2: (52.0, 31.0, 12.0)})
    return encoded(Image.fromarray(grainy.clip(0, 255).astype(np.uint8)), "JPEG", quality=quality, exif=exif)


def logo():
    """A red disc on nothing."""
    picture = Image.new("RGBA", (120, 120))
    ImageDraw.Draw(picture).ellipse((10, 10, 110, 110), fill=(200, 20, 20, 255))
    return encoded(picture, "PNG")


def encoded(picture, image_format, **options):
    file = io.BytesIO()
    picture.save(file, image_format, **options)
    return file.getvalue()


def decoded(response):
    """The picture in a 200 answer, whose `Content-Type` must be true."""
    assert response.status_code == 200, response.text
    picture = Image.open(io.BytesIO(response.content))
    picture.load()
    assert response.headers["Content-Type"] == picture.get_format_mimetype()
    return picture


def configure(installation, *, images=None, **delivery):
    """Small widths and quick encoders, at full priority and with long waits, since test machines are busy."""
    defaults = {"widths": WIDTHS, "precompute_niceness": 0, "wait_seconds": 110}
    installation.settings.update(delivery=defaults | delivery, images={"effort": "fast", **(images or {})})
    vars(installation).pop("backend", None)


@contextmanager
def delivering(installation, **settings):
    """A newly started server with these `[delivery]` settings, and `images` for its policy."""
    configure(installation, **settings)
    with in_process(installation) as api:
        yield api


def upload(client, data=None, name="shoe.jpg", **query):
    response = client.post("/v1/images", files={"file": (name, data or photo())}, params=query)
    assert response.status_code == 201, response.text
    return response.json()


def content(client, image, width=None, accept="*/*", **headers):
    query = {} if width is None else {"width": width}
    return client.get(
        f"/v1/images/{image['id']}/content", params=query, headers={"Accept": accept, **headers}
    )


def variants(client, image):
    return client.get(f"/v1/images/{image['id']}/variants").raise_for_status().json()["items"]


def record(client, image, **query):
    return client.get(f"/v1/images/{image['id']}", params=query).raise_for_status().json()


def wait_until_prepared(client, image):
    wait_for(lambda: not record(client, image)["preparing"], "the usual widths")


def stored_names(installation, image):
    """The last part of each key that is stored for *image*."""
    keys = installation.stored_keys(f"{image['tenant']}/images/{image['id']}")
    return sorted(key.rpartition("/")[2] for key in keys)


def stored_source(installation, image):
    return b"".join(installation.backend.storage.read(f"{image['tenant']}/images/{image['id']}/source"))
