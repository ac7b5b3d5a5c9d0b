"""Which words go with which picture, and for how long."""

import pytest

from cutline.base.errors import InvalidInput
from cutline.media.rendering.layout import check_layout, natural_seconds
from cutline.media.rendering.promo import Brand, Promo
from cutline.media.rendering.shots import Shot
from cutline.media.rendering.templates.catalog import BUILT_IN
from tests.support.rendering import codes, picture, resolved, small, texts

WORDS = {"title": "Mug", "price": "5", "currency": "USD"}


@pytest.fixture
def show(tmp_path):
    def show(shots, **fields):
        shots = [Shot()] * shots if isinstance(shots, int) else shots
        pictures = [picture(tmp_path / "a.png", size=(40, 40))] * len(shots)
        return resolved(Promo(**WORDS, **fields), small(), pictures, shots=shots).shown

    return show


def labels(shown):
    """Each scene's picture, with its selling points."""
    return [
        (
            scene["source"],
            "".join(text["text"].lower() for text in scene["texts"] if text["role"] == "feature"),
        )
        for scene in shown.storyboard["scenes"]
    ]


@pytest.mark.parametrize("template", BUILT_IN)
def test_pictures_keep_their_own_text_and_length(show, template):
    """No text outlasts its picture."""
    shots = [Shot(text="a", seconds=2), Shot(seconds=1.5), Shot(text="c", seconds=3)]
    seconds = natural_seconds(Promo(template=template, **WORDS), small(), shots)
    shown = show(shots, template=template, seconds=seconds)
    assert labels(shown)[:3] == [(0, "a"), (1, ""), (2, "c")]
    assert [scene["end"] for scene in shown.storyboard["scenes"][:3]] == [2, 3.5, 6.5]
    assert [(one["start"] >= 3.5, one["end"]) for one in texts(shown, "feature")] == [(False, 2), (True, 6.5)]


@pytest.mark.parametrize(
    ("template", "pictures", "features", "wanted"),
    [
        ("showcase", 3, "abc", [(0, "a"), (1, "b"), (2, "c")]),
        ("showcase", 3, "ab", [(0, ""), (1, "a"), (2, "b")]),
        ("showcase", 2, "abc", [(0, "a"), (0, "b"), (1, "c")]),
        ("story", 3, "ab", [(0, ""), (1, "a"), (2, "b"), (0, "")]),
        ("story", 1, "ab", [(0, ""), (0, "a"), (0, "b"), (0, "")]),
    ],
)
def test_features_go_to_the_pictures_in_order(show, template, pictures, features, wanted):
    """With a picture to spare, the first is left to the title."""
    assert labels(show(pictures, template=template, features=list(features))) == wanted


@pytest.mark.parametrize("template", BUILT_IN)
def test_fifty_pictures_share_their_selling_points(show, template):
    """Each stays, over several pictures, long enough to be read."""
    shown = show(50, template=template, features=["Light and warm", "Dries fast"], seconds=15)
    assert {source for source, _ in labels(shown)} == set(range(50))
    assert [text["end"] - text["start"] > 3 for text in texts(shown, "feature")] == [True, True]
    assert codes(shown) == []


def test_story_keeps_the_price_for_an_ending_that_asks(show):
    """One picture is shown in several scenes, which are not all alike."""
    scenes = show(1, template="story", brand=Brand(name="Acme", call_to_action="Buy")).storyboard["scenes"]
    roles = [{text["role"] for text in scene["texts"]} for scene in scenes]
    assert roles[-1] == {"title", "price", "brand_name", "call_to_action"}
    assert ["price" in one for one in roles] == [False, False, False, True]
    assert len({round(scene["end"] - scene["start"], 1) for scene in scenes}) > 1


@pytest.mark.parametrize("template", ["showcase", "fullscreen", "spotlight"])
def test_title_and_price_show_throughout(show, template):
    """From the first frame, and on the end card too."""
    shown = show(3, template=template, features=["a"], brand=Brand(name="Acme"))
    for role in ("title", "price"):
        first, last = texts(shown, role)
        assert (first["start"], last["end"]) == (0, 12)
        assert last["start"] - first["end"] < 0.4


def test_end_card_gives_way_to_the_pictures(show):
    """It would leave them under 0.2 s each."""
    shown = show(20, seconds=5, brand=Brand(name="Acme"))
    assert (len(shown.storyboard["scenes"]), codes(shown)) == (20, ["end_card_left_out"])


@pytest.mark.parametrize(
    ("template", "shots", "cause"),
    [
        (
            "story",
            [Shot()] * 20,
            r"20 pictures need at least 6 seconds in story \(2 of them for the ending\)",
        ),
        ("story", [Shot(seconds=4), Shot(seconds=1)], "at least 7 seconds"),
        ("showcase", [Shot(seconds=1), Shot(seconds=2)], "last 3 seconds in all, but the video 5"),
    ],
)
def test_lengths_that_cannot_be_met_are_refused_before_the_job(template, shots, cause):
    """The message gives a length that works."""
    with pytest.raises(InvalidInput, match=cause):
        check_layout(Promo(template=template, seconds=5), small(), shots)
