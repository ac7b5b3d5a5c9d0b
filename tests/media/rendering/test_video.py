"""Real encodes: the file's form, its checks, and stopping."""

import pickle
import subprocess
import sys
import threading
import weakref
from pathlib import Path

import av
import numpy as np
import pytest
from PIL import Image

from cutline.base.checkpoint import unchecked
from cutline.base.errors import CutlineError, InvalidInput, Unavailable
from cutline.media.rendering import sprites, tasks
from cutline.media.rendering.brand_kit import load_brand_kit
from cutline.media.rendering.promo import Brand, Promo
from cutline.media.rendering.segments import drawing, joining
from cutline.media.rendering.templates.catalog import BUILT_IN
from cutline.media.rendering.templates.reading import parse_template
from tests.support.rendering import BLUE, GREEN, RED, decoded, drawn, near, noise, picture, render, small

WORDS = {"title": "Dog backpack", "price": "49.90", "currency": "EUR"}


def verify(video, promo, preset):
    return tasks.verify(video, promo, preset, checkpoint=unchecked)


class Stop(BaseException):
    pass


def test_file_plays_everywhere(tmp_path):
    """Odd sizes become even; the file is tagged yuv420p H.264 with its index first and no edit list."""
    promo, preset = Promo(seconds=2, **WORDS), small(width=271, height=481)
    video = render(tmp_path, promo, preset, [picture(tmp_path / "a.png", size=(101, 77))])
    content = video.read_bytes()
    assert content.index(b"moov") < content.index(b"mdat")
    assert b"elst" not in content
    with av.open(str(video)) as container:
        frames = list(container.decode(video=0))
    first = frames[0]
    assert (len(frames), first.width, first.height, first.format.name) == (20, 270, 480, "yuv420p")
    assert (first.colorspace, first.color_primaries, first.color_trc, first.color_range) == (1, 1, 1, 1)
    assert np.diff([frame.time for frame in frames]) == pytest.approx(0.1)
    assert first.time == 0
    assert verify(video, promo, preset).seconds == 2


@pytest.mark.parametrize("code", ["#00BDF2", "#E01E5A", "#2EB67D", "#FFCC00"])
def test_brand_colour_survives_encoding(tmp_path, code):
    """It decodes to within 3 levels, in anchor frames and between them."""
    promo = Promo(seconds=1, brand=Brand(background=code))
    for frame in decoded(render(tmp_path, promo, small(), [picture(tmp_path / "a.png")])):
        assert np.abs(frame[8:40, 8:40].mean(axis=(0, 1)) - tuple(bytes.fromhex(code[1:]))).max() <= 3


@pytest.mark.parametrize("template", BUILT_IN)
def test_encoded_frames_are_the_drawn_ones(tmp_path, template):
    """Through fades, feature changes, the end card and a second keyframe, no frame strays."""
    pictures = [picture(tmp_path / f"{n}.png", colour) for n, colour in enumerate((RED, GREEN, BLUE))]
    promo = Promo(template=template, features=["One", "Two"], brand=Brand(name="Acme"), **WORDS)
    video = render(tmp_path, promo, small(), pictures)
    wanted = drawn(promo, small(), pictures, np.arange(120) / 10)
    assert max(np.abs(got - want).mean() for got, want in zip(decoded(video), wanted, strict=True)) < 5
    verify(video, promo, small())


def test_size_limit_lowers_the_rate(tmp_path):
    """A video that would be too large is made to fit."""
    promo, pictures = (
        Promo(seconds=4, template="fullscreen"),
        [noise(tmp_path / f"{n}.png", seed=n) for n in range(4)],
    )
    assert render(tmp_path, promo, small(), pictures).stat().st_size > 200_000
    preset = small(max_bytes=100_000)
    assert verify(render(tmp_path, promo, preset, pictures), promo, preset).bytes <= 100_000


@pytest.mark.parametrize(("cores", "held"), [(1, 2), (2, 3)])
def test_fifty_pictures_all_show_with_few_in_memory(tmp_path, monkeypatch, cores, held):
    """Each has a frame to itself in the default length, and is let go when its scene ends.

    A crossfade holds two. Where segments overlap, the one that is ending holds a third.
    """
    monkeypatch.setattr(tasks, "available_cores", lambda: cores)
    alive, most, make = weakref.WeakValueDictionary(), [], sprites.moving_sprite

    def watched(*args):
        alive[len(most)] = sprite = make(*args)
        most.append(len(alive))
        return sprite

    monkeypatch.setattr(sprites, "moving_sprite", watched)
    finish, unfinished = drawing._Attempt.finish, []  # As if x264 took ever so long over their last frames.
    monkeypatch.setattr(drawing._Attempt, "finish", lambda *args: unfinished.append(args) or finish(*args))
    colours = [(40 * (n % 7), 30 * (n // 7), 200 * (n % 2)) for n in range(50)]
    pictures = [picture(tmp_path / f"{n}.png", colour, (20, 20)) for n, colour in enumerate(colours)]
    frames = decoded(render(tmp_path, Promo(), small(width=128, height=128, fps=30), pictures))
    middles = np.array([frame[60:68, 60:68].mean(axis=(0, 1)) for frame in frames])
    assert all(np.abs(middles - colour).max(axis=1).min() < 10 for colour in colours)
    assert len(most) == 50
    assert max(most) <= held


@pytest.mark.parametrize(
    ("change", "fault"),
    [
        ({"width": 300}, "wanted frame 300x480, got 270x480"),
        ({"fps": 20}, "frame count 20, got 10"),
        ({"profile": "main"}, "profile main, got high"),
        ({"max_bytes": 100}, "at most 100 bytes"),
        ({"min_bitrate": 1_000_000}, "at least 1000000 bit/s"),
        ({"min_seconds": 5}, "5 to 600 s, got 1"),
        ({"blank_ends": False}, "blank"),
    ],
)
def test_check_names_the_broken_rule(tmp_path, change, fault):
    """A file made for one preset fails another, with an error that can cross processes."""
    promo = Promo(seconds=1, template="fullscreen")
    video = render(tmp_path, promo, small(), [picture(tmp_path / "a.png")])
    with pytest.raises(CutlineError, match=fault) as failure:
        verify(video, promo, small(**change))
    assert pickle.loads(pickle.dumps(failure.value)).code == "unfit_video"


def test_check_refuses_ffmpegs_default_layout(tmp_path, monkeypatch):
    """An index at the end and an edit list are both found."""
    monkeypatch.setattr(joining, "_MUXER", {})
    video = render(tmp_path, Promo(seconds=1), small(), [picture(tmp_path / "a.png")])
    with pytest.raises(CutlineError, match=r"index comes after.*edit list"):
        verify(video, Promo(seconds=1), small())


@pytest.mark.parametrize("cut", [True, False], ids=["cut", "zeroed"])
def test_check_refuses_a_damaged_file(tmp_path, cut):
    """A file that is cut short, or whose first frame is overwritten, is not passed."""
    video = render(tmp_path, Promo(seconds=1), small(), [noise(tmp_path / "a.png")])
    content = video.read_bytes()
    video.write_bytes(content[:-50] if cut else content[:4000] + bytes(9000) + content[13_000:])
    with pytest.raises(CutlineError, match=r"cut short|do not decode"):
        verify(video, Promo(seconds=1), small())


def test_progress_and_bytes_are_reported(tmp_path, monkeypatch):
    """Both only rise, from none of the frames to all, and the last one has nearly all the bytes."""
    monkeypatch.setattr(drawing, "_PAUSE_SECONDS", 0)
    seen = []
    video = render(
        tmp_path,
        Promo(seconds=5),
        small(),
        [noise(tmp_path / "a.png")],
        checkpoint=lambda name, progress, written: seen.append((name, progress, written)),
    )
    names, progress, written = map(list, zip(*seen, strict=True))
    assert set(names) == {"frame_batch"}
    assert (progress, written) == (sorted(progress), sorted(written))
    assert (progress[0], progress[-1]) == (0, 1)
    assert len(set(progress)) == 51
    assert 0 < written[progress.index(0.9)] < written[-1] < video.stat().st_size < written[-1] + 2000


def test_stopping_at_any_checkpoint_leaves_no_file(tmp_path, monkeypatch):
    """What the checkpoint raises passes through, from set-up to the very last one."""
    # So that the number of checkpoints does not depend on the machine's speed.
    monkeypatch.setattr(drawing, "_PAUSE_SECONDS", 0)
    monkeypatch.setattr(drawing, "_POLL_SECONDS", None)
    promo, pictures, calls = Promo(seconds=2, **WORDS), [picture(tmp_path / "a.png")], []
    render(tmp_path, promo, small(), pictures, checkpoint=lambda *_, **__: calls.append(1)).unlink()
    for stop_at in [*range(0, len(calls), 7), len(calls) - 1]:
        countdown = iter(range(stop_at, -1, -1))

        def checkpoint(*_, countdown=countdown, **__):
            if not next(countdown):
                raise Stop

        with pytest.raises(Stop):
            render(tmp_path, promo, small(), pictures, checkpoint=checkpoint)
        assert list(tmp_path.iterdir()) == pictures


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
@pytest.mark.parametrize("seconds", [1, 20], ids=["at the end", "midway"])
def test_full_disk_is_named(tmp_path, seconds):
    """The error says so, and no file is left."""
    (tmp_path / "video.mp4").symlink_to("/dev/full")
    with pytest.raises(Unavailable, match="No space is left"):
        render(tmp_path, Promo(seconds=seconds, template="fullscreen"), small(), [noise(tmp_path / "a.png")])
    assert not (tmp_path / "video.mp4").is_symlink()


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_full_disk_is_named_while_frames_wait_for_the_encoder(tmp_path, monkeypatch):
    """None of those is written, since FFmpeg would crash, and no thread is left."""
    open_encoder, threads = drawing.open_encoder, set(threading.enumerate())

    def on_a_full_disk(path, *args):
        path.unlink()
        path.symlink_to("/dev/full")
        return open_encoder(path, *args)

    monkeypatch.setattr(drawing, "open_encoder", on_a_full_disk)
    pictures = [noise(tmp_path / f"{n}.png", seed=n) for n in range(3)]
    with pytest.raises(Unavailable, match="No space is left"):
        render(tmp_path, Promo(seconds=12, template="fullscreen"), small(), pictures)
    assert set(threading.enumerate()) <= threads


def test_unreadable_picture_is_named(tmp_path):
    """A picture that is cut short ends the render, and no file is left."""
    pictures = [picture(tmp_path / "a.png"), noise(tmp_path / "b.jpg")]
    pictures[1].write_bytes(pictures[1].read_bytes()[:9000])
    with pytest.raises(InvalidInput, match=r"b\.jpg"):
        render(tmp_path, Promo(seconds=2), small(), pictures)
    assert not (tmp_path / "video.mp4").exists()


def test_poster_is_the_first_frame(tmp_path):
    """It is a full-size JPEG that already has the price."""
    promo = Promo(seconds=1, brand=Brand(color=bytes(BLUE).hex()), **WORDS)
    tasks.poster(render(tmp_path, promo, small(), [picture(tmp_path / "a.png")]), tmp_path / "poster")
    with Image.open(tmp_path / "poster") as poster:
        assert (poster.format, poster.size) == ("JPEG", (270, 480))
        assert all(near(np.asarray(poster).astype(int), colour).mean() > 0.005 for colour in (RED, BLUE))


@pytest.mark.parametrize(("name", "kind"), [("sheet.PNG", "PNG"), ("sheet", "JPEG")])
def test_contact_sheet_shows_every_scene_and_the_end_card(tmp_path, name, kind):
    """The scenes stand in order, and the last has the first picture, with the logo at its largest."""
    pictures = [picture(tmp_path / "a.png", RED), picture(tmp_path / "b.png", GREEN)]
    promo, files = Promo(brand=Brand(logo="x", color="#000")), {"x": picture(tmp_path / "logo.png", BLUE)}
    tasks.contact_sheet(promo, small(), pictures, tmp_path / name, files=files, checkpoint=unchecked)
    with Image.open(tmp_path / name) as sheet:
        assert sheet.format == kind
        tiles = np.array_split(np.asarray(sheet).astype(int), 3, axis=1)
    assert [near(tile, RED).mean() > 0.1 for tile in tiles] == [True, False, True]
    assert [np.argmax([near(tile, colour).sum() for tile in tiles]) for colour in (GREEN, BLUE)] == [1, 2]


def test_examples_make_a_video(tmp_path):
    """The demo's pictures are drawn, and the example template shows them, with the example brand, whole."""
    examples = Path(__file__).parents[3] / "examples"
    subprocess.run([sys.executable, examples / "draw_pictures.py", tmp_path / "pictures"], check=True)
    brand, files = load_brand_kit(examples / "brand.toml")
    promo = Promo(seconds=6, brand=brand.model_copy(update={"logo": "logo"}), **WORDS)
    template = parse_template((examples / "launch.yaml").read_bytes(), name="launch.yaml")
    pictures, video = sorted((tmp_path / "pictures").iterdir()), tmp_path / "video.mp4"
    shown = tasks.render(
        promo, small(), pictures, video, files=files, checkpoint=unchecked, template=template
    )
    assert (len(shown.picture_scales), shown.warnings) == (4, [])
    tasks.verify(video, promo, small(), checkpoint=unchecked, shown=shown)
