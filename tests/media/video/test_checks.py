"""Each clip check fails on the fault that it is for, and on no other."""

import numpy as np
import pytest

from cutline.media.video.checks import check_clip
from tests.support.clips import make_clip, tone


def failed(path, **asked):
    _, checks = check_clip(path, name=path.name, **asked)
    return {check.name: check.detail for check in checks if not check.passed}


@pytest.mark.parametrize("suffix", ["mp4", "mov", "webm"])
def test_a_good_clip_passes(tmp_path, suffix):
    """All six checks run when everything is asked for, on the clip as displayed."""
    path = make_clip(tmp_path / f"a.{suffix}", seconds=2, size=(128, 72), rotation=90, audio=True)

    _, checks = check_clip(path, name="a", aspect="9:16", seconds=2, audio=True)

    assert [check.name for check in checks if check.passed] == [
        "decodes", "declared_length", "usable_frame", "length", "aspect", "audio",
    ]  # fmt: skip


@pytest.mark.parametrize("suffix", ["mp4", "webm"])
def test_a_clip_shorter_than_it_declares(tmp_path, suffix):
    """The length is what decodes, not what the header says."""
    path = make_clip(tmp_path / f"a.{suffix}", seconds=5, truncated=True)

    assert {"declared_length", "length"} <= failed(path, seconds=5).keys()


def test_damage_in_the_middle(tmp_path):
    """A hole in the media is found although the headers are whole."""
    path = make_clip(tmp_path / "a.mp4", seconds=3)
    data = bytearray(path.read_bytes())
    data[-4000:-2000] = bytes(2000)
    path.write_bytes(data)

    assert "decodes" in failed(path)


def test_black_is_not_usable_but_a_caption_on_black_is(tmp_path):
    """A small bright patch is enough."""
    caption = np.zeros((64, 96, 3), np.uint8)
    caption[30:33, 40:56] = 255

    assert failed(make_clip(tmp_path / "a.mp4", black=True)) == {"usable_frame": "every frame is black"}
    assert not failed(make_clip(tmp_path / "b.mp4", picture=lambda _: caption))


def test_another_shape_and_length_than_asked(tmp_path):
    """The details say what was asked for and what arrived."""
    assert failed(make_clip(tmp_path / "a.mp4"), aspect="9:16", seconds=5) == {
        "length": "asked for 5 s, got 1.00 s",
        "aspect": "asked for 9:16, got 3:2 (96x64)",
    }


@pytest.mark.parametrize(
    ("audio", "fault"),
    [(False, "no sound track"), (tone(3, level=0), "silence"), (tone(1), "the sound lasts 1.0")],
    ids=["none", "silent", "short"],
)
def test_unsteady_sound_matters_only_where_sound_was_asked_for(tmp_path, audio, fault):
    """Missing, silent and short sound each get their own reason."""
    path = make_clip(tmp_path / "a.mp4", seconds=3, audio=audio)

    assert fault in failed(path, audio=True)["audio"]
    assert not failed(path)


def test_a_check_can_be_stopped(tmp_path):
    """What the checkpoint raises passes through."""

    def stop_halfway(name, *, progress=None, written=None):
        if progress > 0.5:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        check_clip(make_clip(tmp_path / "a.mp4"), name="a", checkpoint=stop_halfway)
