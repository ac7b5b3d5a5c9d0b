"""Large and HDR pictures, which take other decoders than the rest."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pillow_heif
import pytest
import pyvips
from PIL import Image

from cutline.base import memory
from cutline.base.errors import InvalidInput, TooLarge
from cutline.base.fit import Fit
from cutline.media.imaging import decoding, metric, plans
from cutline.media.imaging.normalize import inspect, normalize
from cutline.media.imaging.optimize import optimize_file, optimizing_warnings
from cutline.media.imaging.policy import ImagePolicy
from tests.support.imaging import cut_out, photo, private_exif, save

pillow_heif.register_heif_opener(thumbnails=False, depth_images=False, aux_images=False)


def read(path, fit=None):
    return normalize(path, name=path.name, fit=fit).astype(int)


@pytest.fixture
def as_large(monkeypatch):
    """Reads a small file as a large one is read, with Pillow's own decoding out of reach."""

    def read_large(path, fit=None):
        with monkeypatch.context() as patch:
            patch.setattr(decoding, "LARGE_PIXELS", 2000)
            patch.setattr(decoding, "STRIP_PIXELS", 3000)
            patch.delattr(decoding, "_whole")
            return read(path, fit)

    return read_large


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize(("suffix", "options"), [("heic", {"tile_size": 64}), ("heic", {}), ("avif", {})])
def test_tiles_are_joined_cut_and_turned(tmp_path, as_large, suffix, options, orientation):
    """A picture of an odd size comes out as libheif and libavif give it."""
    exif = private_exif(orientation)
    path = save(tmp_path / f"a.{suffix}", photo(151, 101), exif=exif, quality=90, **options)
    for fit in (None, Fit(width=29, height=60, crop=True)):
        assert np.abs(as_large(path, fit) - read(path, fit)).mean() < 1.5


@pytest.mark.parametrize(
    ("suffix", "options"),
    [("avif", {"subsampling": "4:4:4"}), ("avif", {"range": "limited"}), ("heic", {}), ("webp", {})],
)
def test_large_picture_keeps_its_alpha(tmp_path, as_large, suffix, options):
    """And its colours, in each range and subsampling."""
    path = save(tmp_path / f"a.{suffix}", cut_out(photo(128, 96)), quality=90, **options)
    assert as_large(path).shape == (96, 128, 4)
    assert np.abs(as_large(path) - read(path)).mean() < 1.5


def test_large_webp_is_shrunk_while_it_decodes(tmp_path, as_large):
    """The crop is the same as from the whole picture."""
    path, fit = (
        save(tmp_path / "a.webp", photo(803, 601), exif=private_exif(6)),
        Fit(width=40, height=90, crop=True),
    )
    assert np.abs(as_large(path, fit) - read(path, fit)).mean() < 2


@pytest.mark.parametrize("depth", ["rgb16", "srgb"])
def test_large_tiff_is_streamed(tmp_path, as_large, depth):
    """With the same pixels as when it is read whole."""
    scan = pyvips.Image.new_from_array(photo(200, 600), interpretation="srgb").colourspace(depth)
    scan.tiffsave(str(tmp_path / "a.tiff"), compression="lzw")
    assert np.array_equal(as_large(tmp_path / "a.tiff"), read(tmp_path / "a.tiff"))


def test_phone_heic_is_read_by_tiles(corpus, as_large):
    """With its colour profile."""
    path, fit = corpus / "images/formats/iphone-p3-gps.heic", Fit(width=200, height=200)
    assert np.abs(as_large(path, fit) - read(path, fit)).mean() < 1


@pytest.mark.parametrize("suffix", ["avif", "heic", "webp"])
def test_large_file_that_was_cut_short_is_refused(tmp_path, as_large, suffix):
    """Whichever library notices."""
    path = save(tmp_path / f"a.{suffix}", photo(), quality=90)
    path.write_bytes(path.read_bytes()[:-300])
    with pytest.raises(InvalidInput, match="truncated"):
        as_large(path)


def test_hdr_grey_stays_neutral():
    """Ten bits of PQ, whose colour is at most one step from none."""
    pixels = read(Path(__file__).with_name("pq-grey.avif"))
    assert np.ptp(pixels, axis=2).max() <= 3
    assert pixels[0, 0, 1] == pytest.approx(220, abs=4)


@pytest.mark.parametrize("transfer", [16, 18], ids=["PQ", "HLG"])
def test_hdr_heic_keeps_its_depth(tmp_path, transfer):
    """Greys that eight bits of the HDR curve would merge stay apart, and neutral."""
    ramp = np.linspace(0.4 * 65535, 0.5 * 65535, 128).astype("<u2")
    data = np.broadcast_to(ramp[None, :, None], (64, 128, 3)).tobytes()
    tags = {"color_primaries": 9, "transfer_characteristics": transfer, "matrix_coefficients": 9}
    pillow_heif.from_bytes("RGB;16", (128, 64), data).save(tmp_path / "a.heic", quality=-1, **tags)
    pixels = read(tmp_path / "a.heic")
    assert np.ptp(pixels, axis=2).max() <= 1
    assert np.diff(pixels[0, :, 1]).max() == 1


def test_108_megapixels_are_within_the_limit(tmp_path):
    """The size that phones sell under that name."""
    Image.new("1", (12_032, 9024)).save(tmp_path / "a.png")
    assert inspect(tmp_path / "a.png", name="a").width == 12_032


def test_what_no_process_could_hold_is_refused_before_decoding(tmp_path, monkeypatch):
    """A progressive JPEG is held whole however small it is wanted; a baseline one is not."""
    monkeypatch.setattr(memory, "WORK_LIMIT", 24_000_000)
    pixels, fit = np.zeros((1000, 1000, 3), np.uint8), Fit(width=50, height=50)
    assert read(save(tmp_path / "a.jpg", pixels, subsampling=0), fit).shape == (50, 50, 3)
    with pytest.raises(TooLarge, match=r"b\.jpg would take about 26 MB"):
        read(save(tmp_path / "b.jpg", pixels, subsampling=0, progressive=True), fit)


@pytest.mark.skipif(sys.platform != "linux", reason="needs /proc")
@pytest.mark.parametrize("suffix", ["png", "webp"])
def test_running_out_of_memory_is_not_called_corruption(tmp_path, suffix):
    """A sound file, in a process that the system allows 60 MB more."""
    Image.new("RGB", (4000, 3900)).save(tmp_path / f"a.{suffix}", method=0, compress_level=1)
    script = f"""
import pathlib, resource
import PIL.WebPImagePlugin
from cutline.media.imaging.normalize import normalize
used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (used + 60_000_000,) * 2)
normalize(pathlib.Path("a.{suffix}"), name="shoe", fit=None)
"""
    result = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True)
    assert "OutOfMemory: Cutline ran out of memory on shoe" in result.stderr.splitlines()[-1]


def test_scoring_in_slabs_gives_the_same_score(monkeypatch):
    """They overlap far enough for the coarsest scale."""
    original = photo(256, 1000)
    changed = original // 16 * 16
    whole = metric.Reference(original).score(changed)
    monkeypatch.setattr(metric, "KEPT_REFERENCE_PIXELS", 0)
    monkeypatch.setattr(metric, "SLAB_PIXELS", 50_000)
    in_slabs = metric.Reference(original).score(changed)
    assert (in_slabs.overall, in_slabs.worst_tile) == pytest.approx(
        (whole.overall, whole.worst_tile), abs=0.001
    )


@pytest.mark.parametrize(
    ("limit", "width", "codes"),
    [(800_000, 200, ["formats_not_tried"]), (125_000, 100, ["picture_scaled_down", "formats_not_tried"])],
)
def test_optimizing_says_what_memory_ruled_out(tmp_path, monkeypatch, limit, width, codes):
    """First the hungry encoders go, and only then the size."""
    monkeypatch.setattr(plans, "WORK_LIMIT", limit)
    path, options = (
        save(tmp_path / "a.png", photo(200, 200)),
        {"name": "a", "fit": None, "policy": ImagePolicy()},
    )
    _, selection = optimize_file(path, **options)
    assert {candidate.format for candidate in selection.candidates} <= {"jpeg", "png"}
    assert selection.chosen.width == width
    assert [warning.code for warning in optimizing_warnings(selection, **options)] == codes
