import hashlib
import socket
import struct
import zlib
from html.parser import HTMLParser
from pathlib import Path

import psutil
import pytest

from tests.support.api import problem, served
from tests.support.delivery import (
    CAMERA,
    CHROME,
    configure,
    content,
    decoded,
    delivering,
    logo,
    photo,
    record,
    stored_names,
    upload,
    wait_until_prepared,
)
from tests.support.installation import Installation


@pytest.fixture(scope="module")
def api(tmp_path_factory):
    with (
        Installation(tmp_path_factory.mktemp("uploads")) as installation,
        delivering(installation, precompute_slots=0, max_upload_bytes=1_000_000) as running,
    ):
        yield running


def png_claiming(width, height):
    header = b"IHDR" + struct.pack(">IIBBBBB", width, height, 8, 6, 0, 0, 0)
    return logo()[:12] + header + zlib.crc32(header).to_bytes(4) + logo()[33:]


def test_upload_describes_the_upright_picture(api):
    """The answer has the file's facts, whatever its name claims, and URLs that work at once with no key."""
    data = photo(orientation=6)
    image = upload(api.admin, data, name="C:\\Photos\\Schuh größe.png")
    assert (image["name"], image["format"]) == ("Schuh größe.png", "jpeg")
    assert (image["width"], image["height"], image["bytes"]) == (120, 160, len(data))
    assert image["sha256"] == hashlib.sha256(data).hexdigest()
    assert image == record(api.admin, image)
    sizes = [decoded(api.anonymous().get(signed["url"])).size for signed in image["urls"]]
    assert sizes == [(48, 64), (96, 128)]


@pytest.mark.parametrize(
    ("data", "status", "words"),
    [
        (b"", 422, "is empty"),
        (b"<svg xmlns='http://www.w3.org/2000/svg'/>", 422, "not an image"),
        (photo()[:-2000], 422, "truncated"),
        (logo()[:-200], 422, "truncated"),
        (png_claiming(20_000, 6000), 413, "megapixels"),
        (photo().ljust(1_000_001, b"\0"), 413, "over the limit of 1 MB"),
    ],
    ids=["empty", "svg", "cut jpeg", "cut png", "pixels", "bytes"],
)
def test_bad_file_is_refused_by_name(api, data, status, words):
    """The refusal names the file and the cause, and nothing is kept."""
    client = api.client(tenant="careless")
    detail = problem(client.post("/v1/images", files={"file": ("bad one.jpg", data)}), status)["detail"]
    assert detail.startswith("bad one.jpg ")
    assert words in detail
    assert client.get("/v1/images").json()["items"] == []
    assert api.installation.stored_keys("careless") == []
    assert list(api.installation.home.glob("scratch/upload_*")) == []


def test_file_at_the_limit_is_taken(api):
    """The form's own bytes do not count against the file."""
    assert upload(api.admin, photo().ljust(1_000_000, b"\0"))["bytes"] == 1_000_000


def test_large_upload_is_refused_before_it_arrives(api):
    """The announced length is enough, so the client need not send the rest."""
    head = (
        f"POST /v1/images HTTP/1.1\r\nHost: test\r\nAuthorization: Bearer {api.admin.key.key}\r\n"
        "Content-Type: multipart/form-data; boundary=b\r\nContent-Length: 900000000\r\n\r\n"
        '--b\r\nContent-Disposition: form-data; name="file"; filename="huge.tif"\r\n\r\n'
    )
    with socket.create_connection(("127.0.0.1", api.admin.base_url.port), timeout=120) as connection:
        connection.sendall(head.encode() + bytes(1000))
        with connection.makefile("rb") as answer:
            assert b" 413 " in answer.readline()


def test_wrong_forms_say_what_is_wanted(api):
    """A bare body, another field's name and a second file are each explained."""
    for status, request in [
        (415, {"content": photo(), "headers": {"Content-Type": "image/jpeg"}}),
        (422, {"files": {"image": ("a.jpg", photo())}}),
        (400, {"files": [("file", ("a.jpg", photo())), ("file", ("b.jpg", photo()))]}),
        (400, {"content": b"nonsense", "headers": {"Content-Type": "multipart/form-data; boundary=b"}}),
    ]:
        assert "field named file" in problem(api.admin.post("/v1/images", **request), status)["detail"]


def test_roles(api):
    """A viewer reads, but neither uploads nor deletes; without a key there is nothing."""
    image, viewer = upload(api.client("submitter")), api.client("viewer")
    assert record(viewer, image)["id"] == image["id"]
    problem(viewer.post("/v1/images", files={"file": photo()}), 403)
    problem(viewer.delete(f"/v1/images/{image['id']}"), 403)
    problem(api.anonymous().post("/v1/images", files={"file": photo()}), 401)
    problem(api.anonymous().get(f"/v1/images/{image['id']}"), 401)
    problem(content(api.anonymous(), image, 48), 401)


def test_markup_keeps_text_as_text(api):
    """Parsing the element gives back exactly the attributes that were meant."""
    hostile = "\"><script>alert(1)</script> & 'more'"
    image = upload(api.admin, alt=hostile, sizes=hostile)
    elements, parser = [], HTMLParser()
    parser.handle_starttag = lambda tag, attributes: elements.append((tag, dict(attributes)))
    parser.feed(image["html"])
    small, large = (signed["url"] for signed in image["urls"])
    srcset = f"{small} 48w, {large} 96w"
    assert image["srcset"] == srcset
    assert elements == [
        (
            "img",
            {"src": large, "srcset": srcset, "sizes": hostile, "width": "96", "height": "72", "alt": hostile},
        )
    ]


def test_no_width_or_format_carries_metadata(api):
    """Not even at full size, where the source's own pixels are the smallest that pass."""
    data = photo(quality=20)
    assert CAMERA.encode() in data
    image = upload(api.admin, data)
    for width in (96, 5000):
        for accept in ("*/*", "image/webp", "image/avif"):
            response = content(api.admin, image, width, accept)
            assert not decoded(response).getexif()
            assert CAMERA.encode() not in response.content
    assert len(content(api.admin, image, 5000).content) < len(data)


def test_tenants_lists_and_deletion(installation):
    """A tenant sees only its own images, newest first; a deleted one leaves no file and no URL."""
    with delivering(installation) as api:
        shop, rival = api.client(tenant="shop"), api.client(tenant="rival")
        first, second, third = (upload(shop, precompute=number == 0) for number in range(3))
        other = upload(rival, precompute=False)
        page = shop.get("/v1/images", params={"limit": 2}).json()
        rest = shop.get("/v1/images", params={"cursor": page["next_cursor"]}).json()
        assert [item["id"] for item in page["items"] + rest["items"]] == [
            third["id"],
            second["id"],
            first["id"],
        ]
        assert len(api.client(tenant=None).get("/v1/images").json()["items"]) == 4
        for suffix in ("", "/variants", "/content"):
            problem(rival.get(f"/v1/images/{first['id']}{suffix}"), 404)
        problem(rival.delete(f"/v1/images/{first['id']}"), 404)

        wait_until_prepared(shop, first)
        assert shop.delete(f"/v1/images/{first['id']}").status_code == 204
        problem(api.anonymous().get(first["url"]), 404)
        problem(shop.delete(f"/v1/images/{first['id']}"), 404)
        assert len(shop.get("/v1/images").json()["items"]) == 2
        assert stored_names(installation, first) == []
        assert stored_names(installation, other) == ["source"]


@pytest.mark.skipif(not Path("/proc/self/maps").exists(), reason="Needs Linux's /proc")
def test_server_loads_no_decoder_and_precomputes_at_low_priority(embedded):
    """Pictures are decoded only in children, and the one that works ahead gives way to the rest."""
    ours = psutil.Process().nice()
    configure(embedded, precompute_niceness=min(max(ours, 0) + 1, 19))
    with served(embedded, workers=0) as api:
        image = upload(api.admin)
        wait_until_prepared(api.admin, image)
        assert decoded(content(api.admin, image, 70, CHROME)).width == 70
        server = psutil.Process(api.process.pid)
        assert not [part.path for part in server.memory_maps() if "/PIL/" in part.path or "vips" in part.path]
        lowered = embedded.settings["delivery"]["precompute_niceness"]
        assert sorted(child.nice() for child in server.children()) == [ours, ours, lowered]
