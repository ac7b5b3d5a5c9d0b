"""What is known about a clip. Importing this loads no media library."""

from __future__ import annotations

from typing import Literal

from cutline.base.aspect import aspect_ratio, has_aspect
from cutline.base.validation import Frozen

Container = Literal["mp4", "mov", "webm"]

MEDIA_TYPES: dict[Container, str] = {"mp4": "video/mp4", "mov": "video/quicktime", "webm": "video/webm"}

NAMED_ASPECTS = (
    "1:1", "16:9", "9:16", "4:3", "3:4", "3:2", "2:3", "5:4", "4:5", "2:1", "1:2", "21:9", "9:21", "1.91:1",
)  # fmt: skip

_MOV_ATOMS = (b"moov", b"mdat", b"wide", b"free", b"skip", b"pnot")
_STILL_BRANDS = (b"heic", b"heix", b"heim", b"heis", b"hevc", b"hevx", b"mif1", b"msf1", b"avif", b"avis")
_EBML = b"\x1a\x45\xdf\xa3"


class AudioFacts(Frozen):
    """A clip's main sound track."""

    codec: str
    sample_rate: int
    channels: int


class ClipFacts(Frozen):
    """What a clip's headers say. The size is as displayed: after rotation and pixel aspect."""

    container: Container
    codec: str
    profile: str | None
    pixel_format: str
    width: int
    height: int
    aspect: str
    rotation: int = 0  # Degrees clockwise that a player turns the stored picture.
    seconds: float
    fps: float
    bytes: int
    has_audio: bool
    audio: AudioFacts | None = None  # Also None where no sound track can be decoded.

    @property
    def media_type(self) -> str:
        return MEDIA_TYPES[self.container]


class Footage(Frozen):
    """A clip that is fit to draw from. Messages call it *name*; *seconds* is how long its picture lasts.

    Of its *sound_tracks*, the *played_tracks* are heard together, until *sound_seconds*.
    """

    name: str
    facts: ClipFacts
    seconds: float
    transparent: bool = False
    sound_tracks: int = 0
    played_tracks: int = 0
    sound_seconds: float = 0


class ClipCheck(Frozen):
    """One thing that was checked, with a sentence on what was found."""

    name: str
    passed: bool
    detail: str


def announced_container(head: bytes) -> Container | None:
    """The kind of clip, if any, that a file's first 12 bytes announce."""
    atom, brand = head[4:8], head[8:12]
    if head.startswith(_EBML):
        return "webm"
    if atom in _MOV_ATOMS or (atom, brand) == (b"ftyp", b"qt  "):
        return "mov"
    return "mp4" if atom == b"ftyp" and brand not in _STILL_BRANDS else None


def aspect_label(width: float, height: float) -> str:
    """The usual name of the size's shape, such as `9:16`; failing one, such as `2.76:1`."""
    nearest = min(NAMED_ASPECTS, key=lambda aspect: abs(width / height / aspect_ratio(aspect) - 1))
    if has_aspect(width, height, nearest):
        return nearest
    return f"{round(width / height, 2):g}:1" if width > height else f"1:{round(height / width, 2):g}"
