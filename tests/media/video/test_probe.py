"""Facts, frames and posters of real clips."""

import io
import pickle

import av
import numpy as np
import pytest
from PIL import Image

from cutline.base.aspect import aspect_ratio
from cutline.base.errors import InvalidInput, TooLarge
from cutline.media.video import probe as probing
from cutline.media.video.facts import aspect_label
from cutline.media.video.frames import frames
from cutline.media.video.poster import poster
from cutline.media.video.probe import probe
from tests.support.clips import make_clip


@pytest.mark.parametrize(
    ("container", "codec", "sound"), [("mp4", "h264", "aac"), ("mov", "h264", "aac"), ("webm", "vp9", "opus")]
)
def test_facts_come_from_the_content(tmp_path, container, codec, sound):
    """Each container is described correctly, even under a misleading name."""
    path = make_clip(tmp_path / f"a.{container}", seconds=2, audio=True).rename(tmp_path / "concat:a%d.avi")

    facts = probe(path, name="a")

    assert (facts.container, facts.codec, facts.audio.codec) == (container, codec, sound)
    assert (facts.width, facts.height, facts.aspect, facts.fps) == (96, 64, "3:2", 10)
    assert facts.seconds == pytest.approx(2, abs=0.05)
    assert facts.bytes == path.stat().st_size
    assert pickle.loads(pickle.dumps(facts)) == facts


@pytest.mark.parametrize(
    ("rotation", "mirrored", "red_corner"),
    [(0, False, (0, 0)), (90, False, (0, -1)), (180, False, (-1, -1)), (270, False, (-1, 0)),
     (0, True, (0, -1)), (90, True, (0, 0))],
)  # fmt: skip
def test_phone_clips_come_out_upright(tmp_path, rotation, mirrored, red_corner):
    """Size and pixels follow the display matrix."""
    path = make_clip(tmp_path / "a.mov", rotation=rotation, mirrored=mirrored)

    facts = probe(path, name="a")
    pixels = list(frames(path, name="a"))[-1].rgb()

    assert (facts.width, facts.height) == ((64, 96) if rotation % 180 else (96, 64))
    assert mirrored or facts.rotation == rotation
    assert pixels.shape == (facts.height, facts.width, 3)
    assert pixels[red_corner][0] > 230


def test_wide_pixels_are_stretched(tmp_path):
    """An anamorphic clip has its displayed size."""
    path = make_clip(tmp_path / "a.mp4", size=(96, 72), pixel_aspect="4/3")

    assert probe(path, name="a").aspect == "16:9"
    assert Image.open(io.BytesIO(poster(path, name="a"))).size == (128, 72)


@pytest.mark.parametrize(
    ("suffix", "options"), [("webm", {"live": "1"}), ("mp4", {"movflags": "frag_keyframe+empty_moov"})]
)
def test_a_recording_without_a_stated_length_is_measured(tmp_path, suffix, options):
    """Browsers record without going back to write the length."""
    path = make_clip(tmp_path / f"a.{suffix}", seconds=2, muxer_options=options)

    assert probe(path, name="a").seconds == pytest.approx(2, abs=0.11)


@pytest.mark.parametrize(
    "content",
    [b"", b"<html>Access denied</html>", b"ffconcat version 1.0\nfile real.mp4\n",
     b"#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\nreal.mp4\n#EXT-X-ENDLIST\n",
     b"\0\0\0\x18ftypisom" + bytes(64), b"\0\0\0\x18ftypheic" + bytes(64), b"\x1a\x45\xdf\xa3" + bytes(64)],
)  # fmt: skip
def test_other_files_are_refused_by_name(tmp_path, content):
    """Nothing but a clip is read: not even a playlist that points at a good one."""
    make_clip(tmp_path / "real.mp4")
    (tmp_path / "a.mp4").write_bytes(content)

    with pytest.raises(InvalidInput, match=r"^holiday\.mp4: ") as caught:
        probe(tmp_path / "a.mp4", name="holiday.mp4")

    assert pickle.loads(pickle.dumps(caught.value)).code == "broken_clip"


def test_an_interrupted_download_is_refused(tmp_path):
    """The index shows that the file is cut short."""
    with pytest.raises(InvalidInput, match="cut short"):
        probe(make_clip(tmp_path / "a.mp4", truncated=True), name="a")


def test_sound_alone_is_refused(tmp_path):
    """An M4A is an MP4 too, but is no clip."""
    with (
        av.open(make_clip(tmp_path / "a.mp4", audio=True)) as source,
        av.open(tmp_path / "a.m4a", "w") as out,
    ):
        track = out.add_stream_from_template(source.streams.audio[0])
        for packet in source.demux(audio=0):
            if packet.size:
                packet.stream = track
                out.mux(packet)

    with pytest.raises(InvalidInput, match="picture track"):
        probe(tmp_path / "a.m4a", name="a")


@pytest.mark.parametrize(("limit", "value"), [("MAX_PIXELS", 96 * 64 - 1), ("MAX_SECONDS", 0.5)])
def test_limits(tmp_path, monkeypatch, limit, value):
    """A clip past a limit is refused."""
    monkeypatch.setattr(probing, limit, value)

    with pytest.raises(TooLarge, match="at most"):
        probe(make_clip(tmp_path / "a.mp4"), name="a")


@pytest.mark.parametrize(
    ("width", "height", "label"),
    [
        (1080, 1920, "9:16"),
        (1280, 704, "16:9"),
        (1080, 1350, "4:5"),
        (1200, 628, "1.91:1"),
        (300, 900, "1:3"),
    ],
)
def test_aspect_labels(width, height, label):
    """Sizes get the name that people use for them."""
    assert aspect_label(width, height) == label


@pytest.mark.parametrize("aspect", ["", "wide", "9:0", "1:2:3", "nan:1", "inf:1", "-9:16"])
def test_a_malformed_aspect_is_refused(aspect):
    """The message shows the form wanted."""
    with pytest.raises(ValueError, match="such as 9:16"):
        aspect_ratio(aspect)


def test_poster_skips_a_black_opening_unless_a_moment_is_named(tmp_path):
    """The default poster shows something; a named moment shows what is there."""
    path = make_clip(
        tmp_path / "a.mp4", seconds=3, picture=lambda t: np.full((64, 96, 3), 200 * (t >= 2), np.uint8)
    )

    def brightness(**options):
        return np.mean(Image.open(io.BytesIO(poster(path, name="a", **options))))

    assert brightness() == pytest.approx(200, abs=4)
    assert brightness(at=1.5) < 4
    assert brightness(at=99) == pytest.approx(200, abs=4)
