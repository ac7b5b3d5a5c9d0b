"""Open untrusted image files: known formats only, within limits, and with errors that name the cause."""

from __future__ import annotations

import contextlib
import functools
import hashlib
import importlib
import io
import struct
import warnings
from collections.abc import Iterator
from pathlib import Path

from PIL import ExifTags, Image, UnidentifiedImageError

from cutline.base.errors import CutlineError, InvalidInput, TooLarge
from cutline.base.memory import OutOfMemory, is_shortage, require
from cutline.media.imaging.container import HEADER_BYTES
from cutline.media.imaging.heif_file import HeifFile

MAX_PIXELS = 110_000_000  # A phone's "108 megapixels" is up to 108.6.
MAX_SIDE = 65_500  # JPEG's own limit.
MAX_BYTES_READ_WHOLE = 150_000_000

_READ_WHOLE = ("WEBP", "AVIF", "HEIF")
_PLUGINS = {"JPEG": "Jpeg", "PNG": "Png", "GIF": "Gif", "BMP": "Bmp", "TIFF": "Tiff", "WEBP": "WebP"}
_SIGNATURES = {
    "JPEG": (b"\xff\xd8\xff",),
    "PNG": (b"\x89PNG",),
    "GIF": (b"GIF8",),
    "BMP": (b"BM",),
    "TIFF": (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+"),
}
_HEIF_BRANDS = (b"heic", b"heix", b"heim", b"heis", b"hevc", b"hevx", b"mif1", b"msf1")
_WANTED = "a JPEG, PNG, WebP, AVIF, HEIC, GIF, TIFF or BMP image"
_OTHER_DECODERS = ("av.", "pyvips.")  # By module, since they are loaded only when needed.
DECODER_ERRORS = (
    OSError,
    SyntaxError,
    ValueError,
    EOFError,
    RuntimeError,
    LookupError,
    TypeError,
    struct.error,
)


class UnreadableImage(InvalidInput):
    """A file that is missing, empty, damaged or not in a format that Cutline reads."""

    code = "unreadable_image"


@contextlib.contextmanager
def opened(source: Path, *, name: str) -> Iterator[Image.Image]:
    """The image in *source*, not yet decoded. What its decoder raises in the block is translated too.

    Raises:
        UnreadableImage: The file is missing, empty, damaged or not an image.
        TooLarge: The header promises more than `MAX_PIXELS` or `MAX_SIDE`.
        OutOfMemory: The decoder was refused memory.
    """
    decoder = _identify(source, name)
    if decoder in _READ_WHOLE and (size := source.stat().st_size) > MAX_BYTES_READ_WHOLE:
        raise TooLarge(f"{name} has {size:,} bytes: the limit for {decoder} is {MAX_BYTES_READ_WHOLE:,}")
    _load_plugin(decoder)
    # Pillow warns of odd metadata, and of sizes that our own limit covers. Catching is not thread-safe.
    warnings.filterwarnings("ignore", module=r"PIL\.(Image|\w+ImagePlugin)$", category=UserWarning)
    warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)
    try:
        with Image.open(source, formats=[decoder]) as image:
            _check_size(image, name)
            if decoder == "HEIF":
                _check_complete(source)
            yield image
    except Image.DecompressionBombError:
        raise TooLarge(f"{name} has far more than the limit of {MAX_PIXELS // 10**6} megapixels") from None
    except CutlineError:
        raise
    except UnidentifiedImageError:
        raise UnreadableImage(f"{name} is corrupt or truncated: its {decoder} header is unreadable") from None
    except Exception as error:
        if is_shortage(error):
            raise OutOfMemory(f"Cutline ran out of memory on {name}.") from None
        if not isinstance(error, DECODER_ERRORS) and not type(error).__module__.startswith(_OTHER_DECODERS):
            raise
        if decoder == "WEBP":  # libwebp has the same words for a bad file and for no room for its canvases.
            require(8 * min(_webp_pixels(source), MAX_PIXELS), name=name)
        cause = " ".join(str(error).split())
        raise UnreadableImage(f"{name} is a corrupt or truncated {decoder} file: {cause}") from None


def orientation(image: Image.Image) -> int:
    """The EXIF orientation still to be applied; 1 where it is absent or broken."""
    if image.format == "TIFF":  # Pillow turns these itself.
        return 1
    try:
        # PNG's own `getexif` decodes every pixel to look behind them.
        value = Image.Image.getexif(image).get(ExifTags.Base.Orientation)
    except DECODER_ERRORS:
        return 1
    return value if isinstance(value, int) and 1 <= value <= 8 else 1


def is_animated(image: Image.Image) -> bool:
    """Whether frames or pages follow the first. What follows a phone's JPEG is a gain map or a preview."""
    try:
        return image.format != "MPO" and getattr(image, "is_animated", False)
    except DECODER_ERRORS:  # What follows is damaged, but the first frame may be whole.
        return True


def source_id(source: Path, *, name: str) -> str:
    """The SHA-256 of the file, by which records refer to it."""
    with _reading(source, name) as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@contextlib.contextmanager
def _reading(source: Path, name: str) -> Iterator[io.BufferedReader]:
    try:
        with source.open("rb") as file:
            yield file
    except OSError as error:
        raise UnreadableImage(f"{name} cannot be read: {error.strerror}") from None


def _identify(source: Path, name: str) -> str:
    with _reading(source, name) as file:
        head = file.read(64)
    if not head:
        raise UnreadableImage(f"{name} is empty: expected {_WANTED}")
    for decoder, signatures in _SIGNATURES.items():
        if head.startswith(signatures):
            return decoder
    if head[:4] == b"RIFF" and head[8:12] == b"WEBP":
        return "WEBP"
    if head[4:8] == b"ftyp":
        brands = head[8 : int.from_bytes(head[:4])]
        if b"avif" in brands or b"avis" in brands:
            return "AVIF"
        if brands.startswith(_HEIF_BRANDS):
            return "HEIF"
    raise UnreadableImage(f"{name} is not an image that Cutline reads: expected {_WANTED}")


@functools.cache
def _load_plugin(decoder: str) -> None:
    """Left to itself, Pillow imports all of its forty plugins."""
    if decoder == "HEIF":
        import pillow_heif

        pillow_heif.register_heif_opener(thumbnails=False, depth_images=False, aux_images=False)
    else:
        importlib.import_module(f"PIL.{_PLUGINS.get(decoder, 'Avif')}ImagePlugin")


def _webp_pixels(source: Path) -> int:
    with source.open("rb") as file:
        head = file.read(30)
    if head[12:16] == b"VP8X":
        return (int.from_bytes(head[24:27], "little") + 1) * (int.from_bytes(head[27:30], "little") + 1)
    start, gap = (21, 14) if head[12:16] == b"VP8L" else (26, 16)
    sides = int.from_bytes(head[start : start + 4], "little")
    return (sides & 0x3FFF) * (sides >> gap & 0x3FFF)


def _check_complete(source: Path) -> None:
    """libheif would leave the missing tiles black and say nothing."""
    with source.open("rb") as file:
        promised = HeifFile(file.read(HEADER_BYTES)).promised_size()
    if (size := source.stat().st_size) < promised:
        raise EOFError(f"it has {size:,} of {promised:,} bytes")


def _check_size(image: Image.Image, name: str) -> None:
    width, height = image.size
    if width * height > MAX_PIXELS:
        raise TooLarge(
            f"{name} is {width}x{height}, {width * height / 1e6:.1f} megapixels: "
            f"the limit is {MAX_PIXELS // 10**6} megapixels"
        )
    if max(width, height) > MAX_SIDE:
        raise TooLarge(f"{name} is {width}x{height}: the limit is {MAX_SIDE} px a side")
