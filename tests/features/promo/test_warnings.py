"""The warnings of a whole job, and of its preview."""

import subprocess
import sys

import av
import pytest
import sqlalchemy as sa
from PIL import Image

from cutline.base.checkpoint import unchecked
from cutline.features.images.tables.assets import assets
from cutline.media.rendering import tasks
from cutline.media.rendering.promo import Promo
from tests.support.installation import TINY_FLAGS
from tests.support.rendering import picture, render, small


@pytest.fixture
def folder(tmp_path):
    """A format that is not read, a thumbnail, an animation and a wide picture."""
    folder = tmp_path / "listing"
    (folder / "more").mkdir(parents=True)
    for name in ("1.jxl", ".DS_Store", "Thumbs.db"):
        (folder / name).write_bytes(b"\xff\x0a")
    picture(folder / "2.jpg", size=(36, 64))
    first, second = (Image.new("RGB", (210, 370), colour) for colour in ("red", "blue"))
    first.save(folder / "3.gif", save_all=True, append_images=[second])
    picture(folder / "4.png", size=(800, 400))
    return folder


def test_warnings_are_the_same_from_the_cache_and_in_a_preview(installation, folder):
    """Each names its file or its words, and the command prints it."""
    words = ("--template", "fullscreen", "--feature", "Light", "--feature", "Warm")
    runs = [
        installation.run("render", folder, *words, *TINY_FLAGS, *more) for more in ((), (), ("--preview",))
    ]
    with installation.client() as cutline:
        second, first = cutline.jobs()
        assert all(asset.cached for asset in cutline.manifest(second).assets)
    named = {
        "files_passed_over": "passed over 1.jxl, more/.",
        "frames_left_out": "3.gif",
        "picture_enlarged": "2.jpg (36x64) is enlarged 5.0 times",
        "picture_cropped": "4.png loses 72% of its width",
        "feature_left_out": '"Warm"',
    }
    assert [(one.code, named[one.code] in one.message) for one in first.warnings] == [
        (code, True) for code in named
    ]
    printed = [[line for line in run.stderr.splitlines() if line.startswith("Warning: ")] for run in runs]
    assert printed == [[f"Warning: {one.message}" for one in first.warnings]] * 3


def test_search_finds_only_words_that_were_drawn(installation, photos):
    """The end of a feature that was cut was never on screen."""
    installation.run("render", photos, "--feature", "Walnut " + "WWWWWWWW " * 11 + "zebra", *TINY_FLAGS)
    found = [installation.run("search", word, "--json").stdout for word in ("walnut", "zebra")]
    assert ["Walnut" in text for text in found] == [True, False]


def test_table_is_printed_under_an_ascii_locale():
    """What the terminal cannot show is escaped."""
    script = "from cutline.terminal.output import *; print_table(['Title'], [['Caf\\xe9 mug']], empty='')"
    environment = {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}
    done = subprocess.run([sys.executable, "-c", script], env=environment, capture_output=True, check=True)
    assert b"Caf\\xe9 mug" in done.stdout


def test_plain_picture_meets_the_bit_rate_of_tiktok_ads(tmp_path):
    """Under the `tiktok` preset, the same video is far below it."""
    promo, plain, rates = Promo(seconds=5), [picture(tmp_path / "a.png")], []
    for name in ("tiktok", "tiktok-ads"):
        video = render(tmp_path, promo, small(name), plain)
        tasks.verify(video, promo, small(name), checkpoint=unchecked)
        with av.open(str(video)) as container:
            rates.append(container.streams.video[0].bit_rate)
    assert rates[0] < 516_000 <= rates[1]


def test_asset_cached_without_its_sources_facts_is_made_again(installation, folder):
    """An earlier release stored none, and the animation would go unmentioned."""
    installation.run("render", folder / "3.gif", *TINY_FLAGS)
    with installation.backend.database.write() as tx:
        selection = tx.scalar(sa.select(assets.c.selection))
        del selection["source"]
        tx.execute(sa.update(assets).values(selection=selection))
    assert "3.gif has several frames" in installation.run("render", folder / "3.gif", *TINY_FLAGS).stderr
