"""One suite for a local folder and for S3."""

from datetime import timedelta

import pytest

from cutline.base.errors import InvalidInput, NotFound
from cutline.core.storage.errors import StorageUnavailable
from cutline.core.storage.storage import Storage
from cutline.features.promo.records import brand_file_key
from tests.support.ports import free_port


@pytest.fixture(params=["folder", "s3"])
def storage(request, tmp_path):
    folder = tmp_path / "my media 100%"
    return Storage(folder.as_uri() if request.param == "folder" else request.getfixturevalue("s3_url"))


def test_objects_come_back_whole_or_in_ranges(storage, tmp_path):
    """Large enough to be uploaded in parts."""
    content = bytes(range(256)) * 36_000
    (tmp_path / "file").write_bytes(content)
    storage.put("a/b", tmp_path / "file")

    assert b"".join(storage.read("a/b")) == content
    assert b"".join(storage.read("a/b", start=300, end=310)) == content[300:310]
    with pytest.raises(NotFound):
        storage.read("a/c")


def test_deleting_under_a_prefix_spares_neighbours_and_kept_objects(storage):
    """A prefix is whole path segments, and deleting twice is harmless."""
    for key in ("acme/1", "acme/2", "acme-2/1"):
        storage.put(key, b"x")

    assert storage.delete_under("acme", keep={"acme/2"}) == 1
    assert storage.delete_under("acme", keep={"acme/2"}) == 0
    storage.delete("acme/1")
    assert (storage.keys("acme"), storage.keys("acme-2"), storage.keys("none")) == (
        ["acme/2"],
        ["acme-2/1"],
        [],
    )


def test_partial_files_of_killed_writers_are_removed(tmp_path):
    """But not while their writer may still be at work, and no file that is not ours."""
    storage = Storage(tmp_path.as_uri())
    whole = tmp_path / brand_file_key("acme", "f" * 64)
    storage.put(brand_file_key("acme", "f" * 64), b"x")
    for path in (whole.with_name(f"{whole.name}#1"), tmp_path / "someone's draft #2"):
        path.write_bytes(b"x")

    assert (
        storage.delete_partial_files(["jobs", "cache", "images", "brand"], older_than=timedelta(hours=1)) == 0
    )
    assert storage.delete_partial_files(["jobs", "cache", "images", "brand"], older_than=timedelta(0)) == 1
    assert list(whole.parent.iterdir()) == [whole]


def test_an_outage_is_retryable_and_names_no_server(s3_url, monkeypatch):
    """Tenants read this message."""
    monkeypatch.setenv("AWS_ENDPOINT_URL", f"http://127.0.0.1:{free_port()}")

    with pytest.raises(StorageUnavailable) as raised:
        Storage(s3_url).put("a", b"x")

    assert raised.value.retryable
    assert "127.0.0.1" not in raised.value.message


@pytest.mark.parametrize("url", ["ftp://example.com/media", "file://media"])
def test_an_unusable_url_is_refused(url):
    """With the ones that work."""
    with pytest.raises(InvalidInput, match="s3://"):
        Storage(url)
