"""What imaging takes and reports. All of it can be pickled, and stored as JSON."""

from __future__ import annotations

from pathlib import Path

from pydantic import BaseModel, ConfigDict

from cutline.base.errors import CutlineError
from cutline.base.fit import Fit
from cutline.base.warning import ResultWarning
from cutline.media.imaging.formats import ImageFormat
from cutline.media.imaging.policy import ContentClass

EncoderSettings = dict[str, bool | int | float | str]


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)


class ImageInfo(Record):
    """What a file's header says: its *format* in lower case, and its size when upright.

    It is *animated* if it has frames or pages after the first.
    """

    format: str
    width: int
    height: int
    has_alpha: bool = False
    animated: bool = False

    def warnings(self, name: str) -> list[ResultWarning]:
        """What normalizing leaves out of this file."""
        message = f"{name} has several frames or pages, and only the first is used."
        return [ResultWarning(code="frames_left_out", message=message)] if self.animated else []


class NormalizeItem(Record):
    """A *source* file, the *name* that errors call it by, where its pixels go, and any *fit* of its own."""

    source: Path
    name: str
    destination: Path
    fit: Fit | None = None


class Normalized(Record):
    """An upright 8-bit sRGB picture, stored at *path* as bare rows of RGB or RGBA."""

    path: Path
    name: str
    width: int
    height: int
    has_alpha: bool
    content_class: ContentClass
    source: ImageInfo


class CompressItem(Record):
    """A *picture*, and where the file chosen for it goes."""

    picture: Normalized
    destination: Path


class Candidate(Record):
    """One encoding that was tried. It *passed* if it met the quality gate."""

    format: ImageFormat
    width: int
    height: int
    bytes: int
    settings: EncoderSettings
    score: float
    worst_tile: float
    legibility: float | None = None
    passed: bool
    encode_seconds: float = 0


class Failure(Record):
    """Why a source has no output. *rule* names the part of the policy in the way, if that is the cause."""

    code: str
    message: str
    rule: str | None = None

    @classmethod
    def of(cls, error: CutlineError) -> Failure:
        return cls(code=error.code, message=error.message, rule=getattr(error, "rule", None))


class Selection(Record):
    """The smallest candidate that met the policy, and all that were tried.

    The *source* is kept with it, so that a cached asset gives the same warnings as a new one.
    """

    content_class: ContentClass
    policy_version: str
    chosen: Candidate
    candidates: tuple[Candidate, ...]
    source: ImageInfo | None = None
