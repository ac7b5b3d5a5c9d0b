"""The library from the command line, without any model."""

import shutil

from tests.support.clips import make_clip
from tests.support.installation import TINY_FLAGS


def test_add_correct_search_and_erase(embedded, tmp_path):
    """Broken files are refused by name while the good ones go in, once for each content."""
    phone = make_clip(tmp_path / "Café [b].MOV", rotation=90, audio=True)
    copy = shutil.copy(phone, tmp_path / "copy.mov")
    cut = make_clip(tmp_path / "cut.webm", seconds=3, truncated=True)

    added = embedded.json("library", "add", cut, phone, "absent.mp4", copy, expect=1)

    entry, again = added["items"]
    assert (entry["id"], entry["facts"]["aspect"]) == (again["id"], "2:3")
    assert [one["message"].partition(":")[0] for one in added["refused"]] == ["cut.webm", "absent.mp4"]
    assert (
        "-20% banner"
        in embedded.run("library", "tag", entry["id"], "--start", "0.5", "--", "-20% banner").stdout
    )
    found = embedded.run("search", "-20%", "cafe")
    assert "Café [b].MOV  0:00.5-0:01.0  person  -20% banner" in found.stdout
    assert "not fully searched: 1 clip" in found.stderr
    embedded.run("erase", "job", entry["job_id"])
    assert embedded.json("search")["items"] == []
    assert embedded.stored_keys() == []


def test_only_published_videos_are_in_the_library(embedded, photos):
    """A repeat makes no second entry, and a cancelled job none."""
    for _ in range(2):
        job = embedded.json("render", photos, "--title", "Oak table", "--key", "k", *TINY_FLAGS)
    embedded.run("render", photos, "--title", "Oak chair", "--max-output-bytes", "10", *TINY_FLAGS, expect=3)

    assert [hit["job_id"] for hit in embedded.json("search", "oak")["items"]] == [job["id"]]
