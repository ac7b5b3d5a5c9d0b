"""A brand's music and logo, as people really supply them."""

import av
import numpy as np
import pytest
from PIL import Image

from cutline.base.checkpoint import unchecked
from cutline.base.errors import InvalidInput
from cutline.media.rendering import tasks
from cutline.media.rendering.logos import read_logo
from cutline.media.rendering.promo import Brand, Promo
from tests.support.rendering import BLUE, RED, noise, picture, render, small, tone

PROMO = Promo(seconds=5, brand=Brand(music="m"))
# A 1 kHz sine in both channels has the loudness, in LUFS, of its peak level in dB.
PEAK_AT_TARGET = 10 ** (-16 / 20)


def sound_of(tmp_path, music, preset=None):
    preset = preset or small(width=128, height=128)
    video = render(tmp_path, PROMO, preset, [picture(tmp_path / "a.png")], {"m": music})
    facts = tasks.verify(video, PROMO, preset, checkpoint=unchecked)
    if not facts.audio:
        return None
    assert (facts.audio.codec, facts.audio.sample_rate, facts.audio.channels) == ("aac", 48_000, 2)
    with av.open(str(video)) as container:
        assert container.duration / av.time_base == pytest.approx(5, abs=0.03)
        assert [stream.start_time for stream in container.streams] == [0, 0]
        return np.concatenate([frame.to_ndarray()[0] for frame in container.decode(audio=0)])


def levels(sound):
    """The sine's peak level in each tenth of a second."""
    return np.sqrt(2 * (sound[:240_000].reshape(-1, 4800) ** 2).mean(axis=1))


@pytest.mark.parametrize(
    ("seconds", "form"),
    [(0.73, {"level": 0.02}), (9, {"level": 0.9, "channels": 2}), (2, {"rate": 8000}), (2, {"channels": 6})],
    ids=["short and quiet", "long and loud", "8 kHz", "surround"],
)
def test_music_is_looped_or_trimmed_faded_and_levelled(tmp_path, seconds, form):
    """It lasts as long as the video, with no gap, at -16 LUFS."""
    sound = sound_of(tmp_path, tone(tmp_path / "music", seconds, **form))
    assert len(sound) == pytest.approx(240_000, abs=1024)
    heard = levels(sound) / PEAK_AT_TARGET
    assert heard[4:37] == pytest.approx(1, abs=0.12)
    assert max(heard[0], heard[-1]) < 0.25


@pytest.mark.parametrize(
    ("suffix", "codec"),
    [("mp3", "mp3"), ("m4a", "aac"), ("ogg", "libopus"), ("flac", "flac"), ("aiff", "pcm_s16be")],
)
def test_usual_music_formats_play(tmp_path, suffix, codec):
    """Each gives the same level, though stored files have no extension."""
    path = tmp_path / f"music.{suffix}"
    with av.open(str(tone(tmp_path / "a.wav", 2, rate=48_000))) as source, av.open(str(path), "w") as target:
        stream = target.add_stream(codec, 48_000)
        for frame in [*source.decode(audio=0), None]:
            target.mux(stream.encode(frame))
    heard = levels(sound_of(tmp_path, path.rename(tmp_path / "stored")))
    assert np.median(heard) == pytest.approx(PEAK_AT_TARGET, rel=0.1)


def test_silence_stays_silent(tmp_path):
    """There is no loudness to reach."""
    assert not sound_of(tmp_path, tone(tmp_path / "music", 1, level=0)).any()


def test_etsy_gets_no_sound(tmp_path):
    """A destination that strips audio is sent none."""
    assert sound_of(tmp_path, tone(tmp_path / "music", 1), small("etsy")) is None


@pytest.mark.parametrize("content", [b"", b"not sound", b"ffconcat version 1.0\nfile other.wav\n"])
@pytest.mark.parametrize("field", ["logo", "font", "music"])
def test_wrong_kind_of_file_is_refused(tmp_path, monkeypatch, field, content):
    """The message names the file, and a playlist is not followed."""
    monkeypatch.chdir(tmp_path)
    tone(tmp_path / "other.wav", 1)
    (tmp_path / "file").write_bytes(content)
    with pytest.raises(InvalidInput, match="Cannot read mine"):
        tasks.check_brand_file(field, tmp_path / "file", name="mine")


def test_blip_is_refused_as_music(tmp_path):
    """Looped, it would be a buzz."""
    with pytest.raises(InvalidInput, match=r"at least 0\.5 s of sound, got 0\.10"):
        sound_of(tmp_path, tone(tmp_path / "music", 0.1))
    assert not (tmp_path / "video.mp4").exists()


def test_missing_brand_file_is_refused(tmp_path):
    """A video is never made without the logo that was asked for."""
    with pytest.raises(InvalidInput, match="brand's logo"):
        render(tmp_path, Promo(brand=Brand(logo="x")), small(), [picture(tmp_path / "a.png")])


@pytest.mark.parametrize(
    ("mode", "suffix"), [("P", "png"), ("LA", "png"), ("I;16", "png"), ("CMYK", "jpg"), ("RGB", "webp")]
)
def test_logo_in_any_mode_keeps_its_tone(tmp_path, mode, suffix):
    """Palette, grey, 16-bit and CMYK files all give mid grey."""
    grey = (
        Image.new(mode, (40, 20), 0x9999) if mode == "I;16" else Image.new("L", (40, 20), 0x99).convert(mode)
    )
    grey.save(tmp_path / f"logo.{suffix}")
    logo = read_logo(tmp_path / f"logo.{suffix}", name="logo")
    assert logo.size == (40, 20)
    assert logo.getpixel((9, 9)) == pytest.approx((0x99, 0x99, 0x99, 255), abs=25 if mode == "CMYK" else 2)


def test_logo_is_turned_upright_and_trimmed(tmp_path):
    """EXIF orientation is applied, and clear margins take no room."""
    image, exif = Image.new("RGBA", (100, 60)), Image.Exif()
    image.paste(RED, (10, 10, 50, 30))
    image.paste(BLUE, (50, 10, 90, 30))
    exif[0x0112] = 6
    image.save(tmp_path / "logo.png", exif=exif)
    logo = read_logo(tmp_path / "logo.png", name="logo")
    assert (logo.size, logo.getpixel((9, 9))[:3]) == ((20, 80), RED)


@pytest.mark.parametrize("suffix", ["png", "jpg", "webp"])
def test_cut_logo_is_refused(tmp_path, suffix):
    """Half a logo is never shown."""
    path = noise(tmp_path / f"logo.{suffix}")
    path.write_bytes(path.read_bytes()[:9000])
    with pytest.raises(InvalidInput, match="wanted a whole"):
        read_logo(path, name="logo")


def svg(path, inside):
    doctype = '<!DOCTYPE svg PUBLIC "-//W3C//DTD SVG 1.1//EN" "svg11.dtd">'
    opening = '<svg xmlns="http://www.w3.org/2000/svg" width="24" height="12">'
    path.write_text(f'\ufeff<?xml version="1.0"?>\n{doctype}{opening}{inside}</svg>')
    return path


def test_svg_logo_is_drawn_large_and_sharp(tmp_path):
    """As a drawing program saves it: tiny, with a DOCTYPE, a style sheet and a part used twice."""
    inside = (
        '<style>.a{fill:#dc1e1e}</style><rect id="r" class="a" width="6" height="6"/><use href="#r" x="12"/>'
    )
    logo = read_logo(svg(tmp_path / "stored", inside), name="logo")
    assert (logo.size, logo.getpixel((0, 0)), logo.getpixel((301, 9))[3]) == ((900, 300), (*RED, 255), 0)


@pytest.mark.parametrize(
    ("inside", "cause"),
    [
        ('<image href="other.png" width="9" height="9"/>', "names no other file"),
        ("<style>@import 'other.css';</style>", "names no other file"),
        ("<text>Acme</text>", "convert the text to outlines"),
        ("", "draws nothing"),
        ('<g id="a"><use href="#a"/><use href="#a"/></g>', "at most 5,000 elements"),
    ],
)
def test_svg_logo_that_is_not_complete_is_refused(tmp_path, inside, cause):
    """It would be drawn with a part missing."""
    picture(tmp_path / "other.png")
    with pytest.raises(InvalidInput, match=cause):
        read_logo(svg(tmp_path / "logo.svg", inside), name="logo")
