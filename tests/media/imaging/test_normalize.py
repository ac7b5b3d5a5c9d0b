import pickle
import struct
import zlib

import numpy as np
import pillow_heif
import pytest
import pyvips
from PIL import Image, ImageOps, PngImagePlugin

from cutline.base.errors import InvalidInput, TooLarge
from cutline.base.fit import Fit
from cutline.media.imaging import decoding
from cutline.media.imaging import normalize as normalizing
from cutline.media.imaging.normalize import fitted_size, inspect, normalize
from tests.support.imaging import cut_out, encode, photo, private_exif, save


def read(path, fit=None):
    return normalize(path, name=path.name, fit=fit)


def distance(one, other):
    return np.abs(np.asarray(one, int) - np.asarray(other, int)).mean()


def flat(colour):
    return np.full((16, 16, len(colour)), colour, np.uint8)


@pytest.mark.parametrize("suffix", ["jpg", "png", "webp", "tiff", "avif"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_pictures_come_out_upright(tmp_path, orientation, suffix):
    """The header's size, the crop and the pixels all follow the orientation tag."""
    stored = Image.fromarray(photo(96, 64))
    path = (
        save(tmp_path / f"a.{suffix}", np.asarray(stored), exif=private_exif(orientation), quality=95)
        if suffix != "tiff"
        else save(tmp_path / "a.tiff", np.asarray(stored), tiffinfo={274: orientation})
    )
    stored.getexif()[274] = orientation
    upright = ImageOps.exif_transpose(stored)
    info = inspect(path, name="a")
    assert (info.width, info.height) == upright.size
    assert distance(read(path), upright) < 3
    cropped = read(path, Fit(width=16, height=32, crop=True))
    assert distance(cropped, ImageOps.fit(upright, (16, 32), Image.Resampling.LANCZOS)) < 3


@pytest.mark.parametrize(
    "exif", [b"Exif\0\0garbage", b"Exif\0\0II*\0\xff\xff\0\0", private_exif(6)[:20], private_exif(99)]
)
def test_broken_exif_is_ignored(tmp_path, exif):
    """The pixels are fine, so the picture is."""
    assert read(save(tmp_path / "a.jpg", photo(48, 32), exif=exif)).shape == (32, 48, 3)


@pytest.mark.parametrize(
    ("size", "fit", "expected"),
    [
        ((100, 60), Fit(width=500, height=500), (100, 60)),
        ((100, 60), Fit(width=50, height=50), (50, 30)),
        ((100, 60), Fit(width=500, height=500, crop=True), (60, 60)),
        ((100, 60), Fit(width=18, height=32, crop=True), (18, 32)),
        ((900, 1), Fit(width=30, height=30), (30, 1)),
        ((1, 900), Fit(width=160, height=90, crop=True), (1, 1)),
    ],
)
def test_fit_never_scales_up(tmp_path, size, fit, expected):
    """Nor down to nothing."""
    assert (
        read(save(tmp_path / "a.png", photo(*size)), fit).shape[1::-1] == expected == fitted_size(*size, fit)
    )


def test_bands_leave_no_seam(tmp_path, monkeypatch):
    """Resampling a few rows at a time gives what resampling the whole does."""
    monkeypatch.setattr(normalizing, "STRIP_PIXELS", 5000)
    monkeypatch.setattr(decoding, "STRIP_PIXELS", 5000)
    whole = Image.fromarray(photo(301, 203)).resize((120, 81), Image.Resampling.LANCZOS)
    banded = read(save(tmp_path / "a.png", photo(301, 203)), Fit(width=120, height=120))
    assert np.abs(banded.astype(int) - np.asarray(whole)).max() <= 1


def test_draft_decoding_keeps_the_framing(tmp_path):
    """A JPEG decoded at a fraction of its odd size is cropped at the same place."""
    path = save(tmp_path / "a.jpg", photo(1003, 701), quality=95)
    with Image.open(path) as image:
        expected = ImageOps.fit(image, (60, 100), Image.Resampling.LANCZOS)
    assert distance(read(path, Fit(width=60, height=100, crop=True)), expected) < 1


@pytest.mark.parametrize("suffix", ["png", "tiff", "webp"])
def test_display_p3_profile_is_converted(tmp_path, suffix):
    """P3 (200, 100, 60) is sRGB (215, 93, 46), and alpha is untouched."""
    profile = (
        pyvips.Image.black(1, 1, bands=3).icc_transform("p3", input_profile="srgb").get("icc-profile-data")
    )
    path = save(tmp_path / f"a.{suffix}", flat((200, 100, 60, 128)), icc_profile=profile, lossless=True)
    assert read(path)[0, 0].tolist() == pytest.approx([215, 93, 46, 128], abs=2)


def test_code_points_of_heic_are_converted(tmp_path):
    """The same colour, declared without a profile."""
    heif = pillow_heif.from_pillow(Image.fromarray(flat((200, 100, 60))))
    heif.save(tmp_path / "a.heic", quality=100, color_primaries=12, transfer_characteristics=13)
    assert read(tmp_path / "a.heic")[0, 0].tolist() == pytest.approx([215, 93, 46], abs=3)


@pytest.mark.parametrize(
    ("transfer", "codes"), [(16, [0, 106, 148, 192, 255]), (18, [0, 96, 191, 230, 255])], ids=["PQ", "HLG"]
)
def test_hdr_is_tone_mapped(tmp_path, transfer, codes):
    """Mid grey keeps its light, white is near white, and highlights above it stay apart."""
    chunks = PngImagePlugin.PngInfo()
    chunks.add(b"cICP", bytes([9, transfer, 0, 1]))
    path = save(tmp_path / "a.png", np.dstack([np.array([codes], np.uint8)] * 3), pnginfo=chunks)
    black, grey, white, brighter, brightest = read(path)[0, :, 1].tolist()
    assert black == 0
    assert grey == pytest.approx(118 if transfer == 16 else 100, abs=6)
    assert 225 < white < brighter < brightest


def test_broken_profile_is_ignored(tmp_path):
    """As browsers do."""
    assert read(save(tmp_path / "a.png", flat((9, 99, 199)), icc_profile=b"junk"))[0, 0].tolist() == [
        9,
        99,
        199,
    ]


def test_cmyk_without_a_profile_looks_like_print(tmp_path):
    """Process cyan is about (0, 160, 227), not the screen's (0, 255, 255)."""
    Image.new("CMYK", (16, 16), (255, 0, 0, 0)).save(tmp_path / "a.jpg")
    assert read(tmp_path / "a.jpg")[0, 0].tolist() == pytest.approx([0, 160, 227], abs=25)


@pytest.mark.parametrize("suffix", ["png", "tiff"])
def test_sixteen_bit_grey_is_scaled(tmp_path, suffix):
    """Not clipped to white."""
    path = save(tmp_path / f"a.{suffix}", np.array([[0, 0x8080, 0xFFFF]], np.uint16))
    assert read(path)[0].tolist() == [[0] * 3, [128] * 3, [255] * 3]


def test_alpha_is_kept_only_where_it_hides_something(tmp_path):
    """What it hides is erased."""
    assert read(save(tmp_path / "a.png", flat((1, 2, 3, 255)))).shape == (16, 16, 3)
    hiding = np.dstack([photo(), cut_out(photo())[..., 3]])
    assert np.array_equal(read(save(tmp_path / "b.png", hiding)), cut_out(photo()))


@pytest.mark.parametrize("suffix", ["gif", "webp", "png", "tiff"])
def test_animation_gives_its_first_frame(tmp_path, suffix):
    """Later frames are never decoded."""
    later = [Image.new("RGB", (16, 16), "blue")]
    path = save(
        tmp_path / f"a.{suffix}", flat((255, 0, 0)), save_all=True, append_images=later, lossless=True
    )
    assert read(path)[0, 0].tolist() == [255, 0, 0]


def test_content_decides_the_format(tmp_path):
    """A WebP saved from a browser as .jpg is read."""
    (tmp_path / "a.jpg").write_bytes(encode(photo(32, 32), "WEBP"))
    assert inspect(tmp_path / "a.jpg", name="a").format == "webp"


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "is empty"),
        (b"<!doctype html><title>404</title>", "is not an image"),
        (b"%!PS-Adobe-3.0 EPSF-3.0\n%%BoundingBox: 0 0 9 9\n", "is not an image"),
        (encode(photo(16, 16), "PPM"), "is not an image"),
        (b"\xff\xd8\xff" + bytes(99), "corrupt"),
        *(
            (encode(photo(), known)[:900], "truncated")
            for known in ("JPEG", "PNG", "WEBP", "AVIF", "GIF", "BMP", "TIFF")
        ),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_file_is_named_with_its_cause(tmp_path, data, cause):
    """Formats outside the list never reach a decoder, and the error survives a process boundary."""
    (tmp_path / "source").write_bytes(data)
    with pytest.raises(InvalidInput, match=f"^shoe.jpg .*{cause}") as caught:
        normalize(tmp_path / "source", name="shoe.jpg", fit=None)
    assert pickle.loads(pickle.dumps(caught.value)).message == caught.value.message


@pytest.mark.parametrize("size", [(11_001, 10_000), (60_000, 60_000), (70_000, 1)])
def test_huge_picture_is_refused_from_its_header(tmp_path, size):
    """The file holds no such pixels, so decoding would have said `truncated`."""
    data = encode(photo(8, 8), "PNG")
    header = b"IHDR" + struct.pack(">II", *size) + data[24:29]
    (tmp_path / "a.png").write_bytes(data[:12] + header + struct.pack(">I", zlib.crc32(header)) + data[33:])
    with pytest.raises(TooLarge, match=r"^a\.png .*limit"):
        inspect(tmp_path / "a.png", name="a.png")


def test_real_formats_match_libvips(corpus):
    """An independent decoder gives the same upright sRGB pixels. It reads neither HEVC, BMP nor HDR."""
    fit = Fit(width=64, height=64)
    for path in sorted((corpus / "images/formats").iterdir()):
        pixels, info = read(path, fit), inspect(path, name=path.name)
        assert pixels.shape[1::-1] == fitted_size(info.width, info.height, fit), path.name
        if info.format not in ("heic", "bmp") and "hdr" not in path.name:
            expected = pyvips.Image.new_from_file(path).autorot()
            if expected.get_typeof("icc-profile-data") or expected.interpretation == "cmyk":
                expected = expected.icc_transform("srgb", black_point_compensation=True)
            expected = Image.fromarray(expected.colourspace("srgb").numpy())
            expected = expected.resize(pixels.shape[1::-1], Image.Resampling.LANCZOS)
            assert (
                distance(
                    Image.fromarray(pixels).convert("RGBA").convert("RGBa"),
                    expected.convert("RGBA").convert("RGBa"),
                )
                < 4
            ), path.name


def test_truncated_iphone_photo_is_refused(corpus, tmp_path):
    """Its decoder would give a picture that is part black."""
    (tmp_path / "a.heic").write_bytes((corpus / "images/formats/iphone-p3-gps.heic").read_bytes()[:750_000])
    with pytest.raises(InvalidInput, match=r"a\.heic .* truncated .* 750,000 of 833,284 bytes"):
        inspect(tmp_path / "a.heic", name="a.heic")


def test_real_hdr_avif_is_not_washed_out(corpus):
    """Read as if it were sRGB, its sky would be a middle grey."""
    assert read(corpus / "images/formats/avif-hdr-rec2020.avif")[:40].mean() > 220
