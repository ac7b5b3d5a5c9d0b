"""Expanding files, folders and URLs."""

import os
from pathlib import Path

import pytest

from cutline.base.errors import InvalidInput
from cutline.fetching.sources import display_name, expand_sources


def expand(*sources, limit=50):
    return expand_sources(sources, suffixes={".jpg", ".png"}, limit=limit)


def fill(folder, *names):
    for name in names:
        (folder / name).touch()


def test_folder_gives_its_images_in_natural_order(tmp_path):
    """Numbers count as numbers, case is ignored, and stray files are passed over."""
    ordered = ["2.png", "10.JPG", "a.jpg", "a (2).jpg", "IMG_9.jpg", "img_10.jpg", "Z.png"]
    fill(tmp_path, *reversed(ordered), ".DS_Store", "._2.png", "Thumbs.db", "notes.txt")
    (tmp_path / "old.jpg").mkdir()
    assert [Path(path).name for path in expand(tmp_path)] == ordered


def test_sources_keep_their_order(tmp_path, monkeypatch):
    """Files become absolute whatever their suffix, and URLs stay whole."""
    fill(tmp_path, "photo")
    monkeypatch.chdir(tmp_path)
    url = "HTTPS://shop.example/a.jpg?sig=1"
    assert expand(f" {url}", "photo") == [url, str(tmp_path / "photo")]


@pytest.mark.parametrize(
    ("source", "named"),
    [
        ("gone.jpg", "gone.jpg: no such file"),
        ("empty", "empty: the folder is empty"),
        ("pipe", "pipe: not a regular file"),
        ("links", "lost.jpg: no such file"),
        ("", "is empty"),
        ("x" * 5000, "cannot be read"),
        ("nul\0.jpg", "no such file"),
        ("ftp://shop.example/a.jpg", "ftp://shop.example/a.jpg: only http and https"),
        ("http:///a.jpg", "names no host"),
        ("http://shop.example:port/a.jpg", "malformed host or port"),
    ],
    ids=lambda value: value[:20].replace("\0", ""),
)
def test_bad_source_is_named(source, named, tmp_path, monkeypatch):
    """Each kind of bad source gets a message with its name and the cause."""
    monkeypatch.chdir(tmp_path)
    Path("empty").mkdir()
    Path("links").mkdir()
    Path("links/lost.jpg").symlink_to("nowhere")
    os.mkfifo("pipe")
    with pytest.raises(InvalidInput, match=named):
        expand(source)


def test_limit_counts_all_sources(tmp_path):
    """The limit is on the total, and None lifts it."""
    fill(tmp_path, "1.jpg", "2.jpg")
    assert len(expand(tmp_path, tmp_path, limit=4)) == len(expand(tmp_path, tmp_path, limit=None)) == 4
    with pytest.raises(InvalidInput, match="at most 3 images"):
        expand(tmp_path, tmp_path, limit=3)


@pytest.mark.parametrize(
    ("source", "shown"),
    [
        ("/photos/a b.jpg", "a b.jpg"),
        ("https://me:p@ss@shop.example:8443/a@2x.jpg?token=t#f", "https://shop.example:8443/a@2x.jpg"),
        ("/photos/\x1b[2Ja\n.jpg", "?[2Ja .jpg"),
    ],
)
def test_display_name_holds_no_secret(source, shown):
    """Credentials, query, fragment and control characters never reach a message."""
    assert display_name(source) == shown
