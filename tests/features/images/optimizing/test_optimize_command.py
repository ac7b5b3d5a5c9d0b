import functools
import hashlib
import json
import threading
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path

import pytest
from PIL import Image

from tests.support.imaging import logo, photo, save


def small(path, seed=1):
    return save(path, photo(96, 64, seed))


def written(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}


def test_outputs_are_described_and_their_candidates_kept(tmp_path, images):
    """The record beside them names the source by hash, and holds no path."""
    source = save(tmp_path / "in/shoe.png", photo())
    (tmp_path / "in/notes.txt").write_text("not a picture")
    done = images("optimize", "in", "-o", "out", "--max-side", 128, "--formats", "jpg,WebP", "--json")
    (item,) = done.json["items"]
    assert ["notes.txt" in warning["message"] for warning in done.json["warnings"]] == [True]
    assert (done.code, item["source"], item["content_class"]) == (0, str(source), "photo")
    with Image.open(item["path"]) as image:
        assert (image.format.lower(), *image.size) == (item["format"], item["width"], item["height"])
    assert (item["width"], item["bytes"]) == (128, Path(item["path"]).stat().st_size)
    text = (tmp_path / "out/.candidates/shoe.json").read_text()
    record = json.loads(text)
    assert record["source_id"] == hashlib.sha256(source.read_bytes()).hexdigest()
    assert record["selection"]["policy_version"] == item["policy_version"]
    assert {candidate["format"] for candidate in record["selection"]["candidates"]} == {"jpeg", "webp"}
    assert str(tmp_path) not in text


def test_bad_files_stop_no_others(tmp_path, images):
    """Each is named with its cause, and the exit code says so."""
    small(tmp_path / "good.png")
    save(tmp_path / "logo.png", logo())
    (tmp_path / "empty.jpg").touch()
    done = images(
        "optimize",
        "gone.jpg",
        "empty.jpg",
        "logo.png",
        "good.png",
        "-o",
        "out",
        "--formats",
        "jpeg",
        "--json",
    )
    assert (done.code, list(written(tmp_path / "out"))) == (1, ["good.jpg"])
    causes = [(Path(error["source"]).name, error["code"], error["rule"]) for error in done.json["errors"]]
    assert causes == [
        ("gone.jpg", "missing_source", None),
        ("empty.jpg", "unreadable_image", None),
        ("logo.png", "nothing_passes", "transparency"),
    ]
    assert "empty.jpg is empty" in done.err


def test_sources_of_one_name_never_share_an_output(tmp_path, images):
    """Not in one run, nor in the next; and a repeat changes nothing."""
    names = ["a/shoe.png", "a/shoe.bmp", "b/SHOE.png", "c/shoe.png"]
    for seed, name in enumerate(names):
        small(tmp_path / name, seed)
    images("optimize", *names[:3], names[0], "-o", "out", "--formats", "jpeg")
    first = written(tmp_path / "out")
    images("optimize", names[3], names[1], "-o", "out", "--formats", "jpeg")
    second = written(tmp_path / "out")
    assert first.keys() == {"shoe.jpg", "shoe-2.jpg", "SHOE-3.jpg"}
    assert second == first | {"shoe-4.jpg": second["shoe-4.jpg"]}
    assert len(set(second.values())) == 4


def test_sources_are_safe_in_the_output_folder(tmp_path, images):
    """And a repeat does not take the outputs for sources."""
    original = small(tmp_path / "in/shoe.jpg").read_bytes()
    for _ in range(2):
        assert images("optimize", "in", "-o", "in", "--formats", "jpeg").code == 0
    assert written(tmp_path / "in").keys() == {"shoe.jpg", "shoe-2.jpg"}
    assert written(tmp_path / "in")["shoe.jpg"] == original


def test_a_repeat_redoes_only_what_changed(tmp_path, images):
    """A new source or policy replaces the output, in whatever format it was."""
    small(tmp_path / "shoe.png")
    run = functools.partial(images, "optimize", "shoe.png", "-o", "out", "--formats")
    run("jpeg")
    before = (tmp_path / "out/shoe.jpg").stat().st_ino, written(tmp_path / "out")
    run("jpeg")
    assert (tmp_path / "out/shoe.jpg").stat().st_ino == before[0]
    small(tmp_path / "shoe.png", seed=2)
    run("jpeg")
    assert written(tmp_path / "out")["shoe.jpg"] != before[1]["shoe.jpg"]
    run("webp")
    assert list(written(tmp_path / "out")) == ["shoe.webp"]


def test_a_file_put_in_the_folder_later_is_not_overwritten(tmp_path, images):
    """Even where a change of format would give an output its name."""
    small(tmp_path / "shoe.png")
    images("optimize", "shoe.png", "-o", "out", "--formats", "jpeg")
    (tmp_path / "out/shoe.webp").write_bytes(b"mine")
    images("optimize", "shoe.png", "-o", "out", "--formats", "webp")
    assert written(tmp_path / "out").keys() == {"shoe.webp", "shoe-2.webp"}
    assert written(tmp_path / "out")["shoe.webp"] == b"mine"


def test_settings_file_sets_the_gate(tmp_path, images):
    """Flags go over it."""
    save(tmp_path / "shoe.png", photo())
    (tmp_path / "cutline.toml").write_text('[images]\nformats = ["webp"]\ngates.photo.score = 88\n')
    (item,) = images("optimize", "shoe.png", "-o", "out", "--formats", "jpeg", "--json").json["items"]
    assert item["format"] == "jpeg"
    assert item["score"] >= 88


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (("-o", "out", "--formats", "gif"), "avif"),
        (("-o", "out", "--class", "art"), "logo"),
        (("-o", "shoe.png"), "Cannot write"),
    ],
)
def test_bad_usage_says_what_is_wanted(tmp_path, images, options, words):
    """With exit code 2."""
    small(tmp_path / "shoe.png")
    done = images("optimize", "shoe.png", *options)
    assert done.code == 2
    assert words in done.err


def test_urls_are_fetched_and_their_secrets_dropped(tmp_path, images, monkeypatch):
    """A dead one is reported like any bad file."""
    small(tmp_path / "site/red shoe.png")
    monkeypatch.setenv("CUTLINE_FETCH_ALLOW", "127.0.0.1")
    monkeypatch.setattr(SimpleHTTPRequestHandler, "log_message", lambda *_: None)
    with HTTPServer(
        ("127.0.0.1", 0), functools.partial(SimpleHTTPRequestHandler, directory="site")
    ) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        base = f"http://127.0.0.1:{server.server_port}"
        try:
            done = images(
                "optimize", f"{base}/red%20shoe.png?token=hush", f"{base}/gone.png", "-o", "out", "--json"
            )
        finally:
            server.shutdown()
    assert Path(done.json["items"][0]["path"]).stem == "red shoe"
    assert "404" in done.json["errors"][0]["message"]
    assert "hush" not in done.out + done.err + (tmp_path / "out/.candidates/red shoe.json").read_text()


def test_a_retouched_output_is_not_overwritten(tmp_path, images):
    """It is no longer the command's own."""
    small(tmp_path / "shoe.png")
    images("optimize", "shoe.png", "-o", "out", "--formats", "jpeg")
    retouched = small(tmp_path / "out/shoe.jpg", seed=2).read_bytes()

    images("optimize", "shoe.png", "-o", "out", "--formats", "jpeg")

    files = written(tmp_path / "out")
    assert (sorted(files), files["shoe.jpg"]) == (["shoe-2.jpg", "shoe.jpg"], retouched)
