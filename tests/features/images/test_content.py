from concurrent.futures import ThreadPoolExecutor
from datetime import datetime

import httpx
import pytest

from tests.support.api import in_process, problem
from tests.support.delivery import (
    CHROME,
    WIDTHS,
    configure,
    content,
    decoded,
    delivering,
    logo,
    photo,
    record,
    stored_names,
    upload,
    variants,
    wait_until_prepared,
)
from tests.support.installation import Installation


@pytest.fixture(scope="module")
def api(tmp_path_factory):
    with (
        Installation(tmp_path_factory.mktemp("content")) as installation,
        delivering(installation, images={"effort": "thorough"}, max_rare_widths=2) as running,
    ):
        yield running


@pytest.fixture(scope="module")
def image(api):
    uploaded = upload(api.admin)
    wait_until_prepared(api.admin, uploaded)
    return uploaded


def test_usual_widths_are_made_unasked_and_recorded(api, image):
    """Each names its policy and source, and its files are their formats' smallest passing candidates."""
    found = variants(api.admin, image)
    assert [(variant["width"], variant["state"]) for variant in found] == [
        (width, "ready") for width in WIDTHS
    ]
    for variant in found:
        search = variant["search"]
        assert variant["policy_version"] == api.installation.backend.settings.images.version
        assert search["source_id"] == image["sha256"]
        assert not all(candidate["passed"] for candidate in search["candidates"])
        for chosen in search["chosen"]:
            rivals = [
                c["bytes"] for c in search["candidates"] if c["passed"] and c["format"] == chosen["format"]
            ]
            served = content(api.admin, image, variant["width"], f"image/{chosen['format']}")
            assert decoded(served).format.lower() == chosen["format"]
            assert len(served.content) == chosen["bytes"] == min(rivals)
        smallest = min(chosen["bytes"] for chosen in search["chosen"])
        assert len(content(api.admin, image, variant["width"], CHROME).content) == smallest


def test_clients_that_name_no_modern_format(api, image):
    """They get JPEG, or PNG where transparency must be kept; refusing both is a 406."""
    assert decoded(content(api.admin, image, 96, "image/*")).format == "JPEG"
    disc = decoded(content(api.admin, upload(api.admin, logo(), precompute=False), 48))
    assert disc.format == "PNG"
    assert disc.convert("RGBA").getpixel((0, 0))[3] < 16
    assert "image/jpeg" in problem(content(api.admin, image, 96, "*/*;q=0"), 406)["detail"]


def test_validators_and_head(api, image):
    """Each format has its own ETag, and HEAD and 304 carry the same cache headers as the full answer."""
    visitor = api.anonymous()
    full = visitor.get(image["url"])
    etag = full.headers["ETag"]
    head = visitor.head(image["url"])
    unchanged = visitor.get(image["url"], headers={"If-None-Match": f'"other", W/{etag}'})
    assert (unchanged.status_code, unchanged.content) == (304, b"")
    assert (head.status_code, head.headers["Content-Length"]) == (200, str(len(full.content)))
    for response in (full, head, unchanged):
        assert response.headers["ETag"] == etag
        assert response.headers["Vary"] == "Accept"
        assert response.headers["Cache-Control"] == "public, max-age=86400"
    other = visitor.get(image["url"], headers={"If-None-Match": etag, "Accept": "image/avif"})
    assert decoded(other).format == "AVIF"


def test_answer_to_a_key_is_private(api, image):
    """No shared cache may hand it to someone else."""
    response = content(api.admin, image)
    assert decoded(response).width == WIDTHS[-1]
    assert response.headers["Cache-Control"] == "private, no-cache"


def test_signature_covers_the_whole_url(api, image):
    """It admits to one image at one width, and a refusal is not cached."""
    url, other = httpx.URL(image["url"]), upload(api.admin, precompute=False)
    for changed in (
        url.copy_set_param("width", 97),
        url.copy_remove_param("width"),
        url.copy_set_param("v", "r0"),
        url.copy_set_param("expires", 2**40),
        url.copy_set_param("signature", "é"),
        url.copy_set_param("signature", ""),
        str(url).replace(image["id"], other["id"]),
    ):
        response = api.anonymous().get(changed)
        problem(response, 403, "bad_signature")
        assert response.headers["Cache-Control"] == "no-store"


def test_rare_widths_are_exact_until_the_allowance_is_used(api):
    """Then the next wider size answers. Nothing is ever scaled up."""
    image = upload(api.admin, precompute=False)
    (signed,) = record(api.admin, image, width=31)["urls"]
    assert decoded(api.anonymous().get(signed["url"])).width == 31
    served = [decoded(content(api.admin, image, width)).width for width in (20, 25, 33, 97, 16_384)]
    assert served == [20, 31, 48, 160, 160]
    for width in (0, -1, 16_385, "wide"):
        problem(content(api.admin, image, width), 422)


def test_rush_of_different_widths_stays_within_the_allowance(api):
    """Every client gets a picture that is wide enough, from a bounded set."""
    image, asked = upload(api.admin, precompute=False), range(10, 40)
    with ThreadPoolExecutor(len(asked)) as clients:
        served = list(clients.map(lambda width: decoded(content(api.admin, image, width)).width, asked))
    assert all(got >= wanted for got, wanted in zip(served, asked, strict=True))
    assert len({variant["width"] for variant in variants(api.admin, image)} - {48}) == 2


def test_lost_file_is_made_again(api):
    """A storage restored from an older backup does not break a URL."""
    image = upload(api.admin, precompute=False)
    before = content(api.admin, image, 48).content
    names = stored_names(api.installation, image)
    (lost,) = (
        key for key in api.installation.stored_keys(f"default/images/{image['id']}") if key.endswith(".jpg")
    )
    api.installation.backend.storage.delete(lost)
    assert content(api.admin, image, 48).content == before
    assert stored_names(api.installation, image) == names


@pytest.mark.parametrize(
    ("policy", "data", "status", "rule"),
    [
        ({"max_bytes": 50}, photo(), 422, "max_bytes"),
        ({"max_bytes": 50}, logo(), 422, "max_bytes"),
        ({"formats": ["jpeg"]}, logo(), 422, "transparency"),
        ({"formats": ["webp"]}, photo(), 406, "formats"),
    ],
    ids=["cap", "cap on a logo", "transparency", "formats"],
)
def test_refusal_names_the_rule(embedded, policy, data, status, rule):
    """The search is not repeated for the next client, and its candidates stay readable."""
    with delivering(embedded, images=policy, precompute_slots=0) as api:
        image = upload(api.admin, data, name="private name.jpg")
        for _ in range(2):
            detail = problem(api.anonymous().get(image["url"]), status)["detail"]
            assert f"rule {rule}:" in detail
            assert "private" not in detail
        (variant,) = variants(api.admin, image)
        assert (variant["attempts"], variant["state"]) == (1, "blocked" if status == 422 else "ready")
        assert variant["search"]["candidates"] or rule == "transparency"


def test_expiring_urls(embedded, clock):
    """They stay the same for a whole lifetime, last at least one, and are never cached past their end."""
    configure(embedded, url_seconds=3600, precompute_slots=0)
    embedded.backend = embedded.open_backend(clock=clock)
    clock.now = datetime.fromisoformat("2030-01-01T10:00:05Z")
    with in_process(embedded) as api:
        image = upload(api.admin)
        clock.advance(minutes=59)
        assert record(api.admin, image)["url"] == image["url"]
        assert image["urls_expire_at"] == "2030-01-01T12:00:00Z"
        assert api.anonymous().get(image["url"]).headers["Cache-Control"] == "public, max-age=3655"
        clock.advance(seconds=3655)
        problem(api.anonymous().get(image["url"]), 403, "expired_url")
        decoded(api.anonymous().get(record(api.admin, image)["url"]))


def test_public_url_and_changed_secret(embedded):
    """URLs can point at a CDN, and a new `url_secret` revokes all that were given out."""
    with delivering(embedded, precompute_slots=0, public_url="https://cdn.example/shop/") as api:
        image = upload(api.admin)
        path = image["url"].removeprefix("https://cdn.example/shop")
        assert path.startswith("/v1/images/")
        decoded(api.anonymous().get(path))
    with delivering(embedded, precompute_slots=0, url_secret="second") as api:
        problem(api.anonymous().get(path), 403, "bad_signature")
        decoded(api.anonymous().get(record(api.admin, image)["url"]))
