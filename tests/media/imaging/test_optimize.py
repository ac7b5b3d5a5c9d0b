import io
import itertools
import pickle

import numpy as np
import pytest
from PIL import Image, PngImagePlugin

from cutline.base.fit import Fit
from cutline.media.imaging import encoders
from cutline.media.imaging.formats import ImageFormat
from cutline.media.imaging.legibility import Marks
from cutline.media.imaging.metric import Reference
from cutline.media.imaging.normalize import normalize
from cutline.media.imaging.optimize import begin_search, optimize_file
from cutline.media.imaging.pixels import decode_output
from cutline.media.imaging.plans import plan
from cutline.media.imaging.policy import ImagePolicy
from cutline.media.imaging.search import NothingPasses
from cutline.media.imaging.stripping import strip
from tests.support.imaging import (
    SECRET,
    card,
    cut_out,
    encode,
    logo,
    oracle_score,
    photo,
    private_exif,
    save,
    size_chart,
)

PICTURES = {"photo": photo(), "cut-out": cut_out(photo()), "logo": logo(), "text": size_chart()}


def optimize(path, fit=None, **policy):
    return optimize_file(path, name=path.name, fit=fit, policy=ImagePolicy().replace(**policy))


@pytest.mark.parametrize("kind", PICTURES)
def test_every_format_passes_when_decoded_again(tmp_path, kind):
    """The oracle agrees with the record, transparency is kept, and the overall winner is the least."""
    path = save(tmp_path / "a.tiff", PICTURES[kind])
    original, policy = normalize(path, name="a", fit=None), ImagePolicy()
    search = begin_search(path, name="a", fit=None, policy=policy)
    able = [known for known in ImageFormat if known != "jpeg" or kind in ("photo", "text")]
    found = {known: search.smallest([known]) for known in able}
    for image_format, (data, selection) in found.items():
        decoded, gate = decode_output(data), policy.gate(selection.content_class)
        assert Image.open(io.BytesIO(data)).format == image_format.name
        assert (decoded.shape, len(data)) == (original.shape, selection.chosen.bytes)
        assert oracle_score(original, decoded) == pytest.approx(selection.chosen.score, abs=0.2)
        score = Reference(original).score(decoded)
        assert score.overall >= gate.score
        assert score.worst_tile >= gate.worst_tile
    data, selection = optimize(path)
    assert len(data) == min(candidate.bytes for candidate in selection.candidates if candidate.passed)
    assert len(data) <= 1.03 * min(len(data) for data, _ in found.values())


@pytest.mark.parametrize("pixels", [photo(), cut_out(photo()), size_chart(), cut_out(size_chart())])
def test_lossless_encoders_are(pixels):
    """The search gives them 100 without looking."""
    for encoder in (encoders.lossless_webp(method=0, effort=25), encoders.lossless_png(compress_level=2)):
        decoded = decode_output(encoder.encode(pixels, 0)[0])
        assert Reference(pixels).score(decoded).worst_tile == 100


@pytest.mark.parametrize("formats", list(ImageFormat))
@pytest.mark.parametrize("ink", ["#888", "#bbb"])
def test_small_grey_print_on_a_white_card_stays_legible(tmp_path, formats, ink):
    """Every digit of the price stays much nearer to itself than to one that it could be taken for."""

    def price(text):
        return card([text], size=(512, 300), points=12, ink=ink)

    data, _ = optimize(save(tmp_path / "a.bmp", price("$68.95")), formats=[formats])
    original = price("$68.95").astype(float)
    for misread in ("$88.95", "$66.95", "$68.85", "$68.96"):
        difference = price(misread) - original
        assert ((decode_output(data) - original) * difference).sum() / (difference**2).sum() < 0.25


def test_legibility_sees_what_the_tile_floor_lets_through(tmp_path):
    """Without that part of the gate, a lone price passes with most of its strokes wrong."""
    pixels = card(["$68.95"], size=(512, 300), points=12, ink="#bbb")
    data, _ = optimize(save(tmp_path / "a.bmp", pixels), formats="avif", gates={"logo": {"legibility": 0}})
    assert Marks(pixels).legibility(decode_output(data)) < 55
    assert Marks(pixels).legibility(pixels) == 100


def with_secrets(image_format, pixels, quality):
    chunks = PngImagePlugin.PngInfo()
    chunks.add_text("Address", SECRET.decode())
    extras = {"exif": private_exif(), "xmp": SECRET, "comment": SECRET, "pnginfo": chunks}
    data = encode(pixels, image_format.name, quality=quality, progressive=True, **extras)
    return data + (SECRET if image_format in ("jpeg", "png") else b"")


@pytest.mark.parametrize("image_format", ImageFormat)
@pytest.mark.parametrize("kind", ["photo", "cut-out"])
def test_stripping_keeps_the_pixels_and_nothing_else(image_format, kind):
    """Nor what follows the image's end."""
    data = with_secrets(image_format, PICTURES["photo" if image_format == "jpeg" else kind], 50)
    stripped = strip(data, image_format)
    assert SECRET in data
    assert SECRET not in stripped
    assert not Image.open(io.BytesIO(stripped)).getexif()
    assert np.array_equal(decode_output(stripped), decode_output(data))


@pytest.mark.parametrize("image_format", ImageFormat)
def test_a_small_source_never_grows(tmp_path, image_format):
    """Encoding its artefacts faithfully would cost more than it does."""
    (tmp_path / "a").write_bytes(with_secrets(image_format, photo(128, 128), 8))
    data, _ = optimize(tmp_path / "a", formats=[image_format])
    assert len(data) <= len(strip((tmp_path / "a").read_bytes(), image_format))
    assert SECRET not in data


def test_a_source_that_needs_its_metadata_is_not_reused(tmp_path):
    """Without its tag it would be upside down, so it does not even compete."""
    path = save(tmp_path / "a.jpg", photo(128, 128), quality=8, exif=private_exif(3))
    data, selection = optimize(path, formats="jpeg")
    assert not any("source" in candidate.settings for candidate in selection.candidates)
    assert SECRET not in data


def test_a_source_that_breaks_when_stripped_is_passed_over(tmp_path, monkeypatch):
    """A decoder may forgive damage that the stripping does not."""
    monkeypatch.setattr("cutline.media.imaging.optimize.strip", lambda data, image_format: data[:200])
    assert optimize(save(tmp_path / "a.jpg", photo(64, 64)))[1].chosen.passed


def test_a_source_in_a_forbidden_format_or_size_is_not_reused(tmp_path):
    """However small it is."""
    path = save(tmp_path / "a.jpg", photo(128, 128), quality=3)
    assert optimize(path, formats="webp")[1].chosen.format == "webp"
    assert decode_output(optimize(path, Fit(width=120, height=120), formats="jpeg")[0]).shape == (120, 120, 3)


@pytest.mark.parametrize(
    ("pixels", "policy", "rule", "words"),
    [
        (photo(64, 64), {"max_bytes": 100}, "max_bytes", "byte cap is 100, but the smallest"),
        (logo(), {"formats": "jpeg"}, "transparency", "jpeg cannot hold it"),
        (photo(64, 64), {"formats": "jpeg", "gates": {"photo": {"score": 100}}}, "quality", "score of 100"),
        (photo(16_400, 2), {"formats": "webp"}, "dimensions", "16400x2 is too large for webp"),
    ],
)
def test_refusal_names_the_rule(tmp_path, pixels, policy, rule, words):
    """It keeps its candidates across a process boundary."""
    with pytest.raises(NothingPasses, match=f"^a.tiff: .*{words}") as caught:
        optimize(save(tmp_path / "a.tiff", pixels), **policy)
    copy = pickle.loads(pickle.dumps(caught.value))
    assert (copy.rule, copy.candidates) == (rule, caught.value.candidates)


@pytest.mark.parametrize("effort", ["fast", "thorough"])
def test_lossless_is_the_last_resort(tmp_path, effort):
    """So a perfect gate can be met."""
    path = save(tmp_path / "a.bmp", photo(400, 260))
    data, _ = optimize(path, gates={"photo": {"score": 100}}, formats="jpeg,png", effort=effort)
    assert np.array_equal(decode_output(data), photo(400, 260))


@pytest.mark.parametrize("image_format", [ImageFormat.PNG, ImageFormat.WEBP])
@pytest.mark.parametrize("level", [0, 7, 21])
def test_a_palette_keeps_clear_pixels_clear_and_solid_ones_solid(image_format, level):
    """However few its colours, and however soft the edges."""
    pixels = np.asarray(Image.fromarray(logo()).resize((48, 24), Image.Resampling.LANCZOS))
    alpha = decode_output(encoders.palette(image_format).encode(pixels, level)[0])[..., 3]
    assert set(alpha[pixels[..., 3] == 0]) == {0}
    assert set(alpha[pixels[..., 3] == 255]) == {255}


def test_flattening_lays_the_picture_on_white(tmp_path):
    """And so admits JPEG."""
    data, _ = optimize(save(tmp_path / "a.png", logo()), formats="jpeg", keep_transparency=False)
    assert decode_output(data)[0, 0].min() >= 253


def test_class_override_picks_that_gate(tmp_path):
    """Detection is not consulted."""
    gates = {"text": {"score": 90}}
    _, selection = optimize(
        save(tmp_path / "a.bmp", photo()), formats="jpeg", content_class="text", gates=gates
    )
    assert selection.content_class == "text"
    assert selection.chosen.score >= 90


@pytest.mark.parametrize("size", [(1, 1), (2, 300), (7, 5)])
@pytest.mark.parametrize("formats", list(ImageFormat))
def test_tiny_pictures_keep_their_colours(tmp_path, size, formats):
    """Though the published metric would pass anything."""
    data, _ = optimize(save(tmp_path / "a.bmp", photo(*size)), formats=[formats])
    assert np.abs(decode_output(data).astype(int) - photo(*size)).mean() < 10


@pytest.mark.parametrize("effort", ["fast", "thorough"])
@pytest.mark.parametrize(
    "pixels", [photo(24, 16), cut_out(photo(24, 16)), logo()[::4, ::4], size_chart()[:40, :40]]
)
def test_every_encoder_works_from_its_lowest_level_to_its_highest(pixels, effort):
    """A hard picture or a strict gate can take the search to any of them."""
    for encoder in itertools.chain(*plan(pixels, effort)):
        for level in {*range(0, encoder.levels, 7), encoder.levels - 1}:
            assert decode_output(encoder.encode(pixels, level)[0]).shape[:2] == pixels.shape[:2]


def test_finest_jpeg_of_noise_is_written():
    """It is larger than the buffer that Pillow sets aside for two passes."""
    noise = np.random.default_rng(1).integers(0, 256, (300, 300, 3), np.uint8)
    data, _ = encoders.jpeg(subsampling="4:4:4", progressive=True, start=0).encode(noise, 100)
    assert np.abs(decode_output(data).astype(int) - noise).mean() < 2
