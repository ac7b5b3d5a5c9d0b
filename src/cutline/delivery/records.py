"""What making a variant yields."""

from __future__ import annotations

from dataclasses import dataclass

from cutline.imaging.formats import ImageFormat
from cutline.imaging.policy import ContentClass
from cutline.imaging.records import Candidate, Failure


@dataclass(frozen=True, kw_only=True)
class Encodings:
    """The smallest passing file of each format that has one, why the others have none, and all tries."""

    content_class: ContentClass
    files: dict[ImageFormat, tuple[bytes, Candidate]]
    refusals: dict[ImageFormat, Failure]
    candidates: tuple[Candidate, ...]
