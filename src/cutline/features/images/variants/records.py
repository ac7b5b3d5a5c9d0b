"""What making a variant yields, and its tasks by name, so that a server need not load a decoder."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, TypedDict

from cutline.media.imaging.formats import ImageFormat
from cutline.media.imaging.policy import ContentClass
from cutline.media.imaging.records import Candidate, Failure, Record
from cutline.media.processes.tasks import TaskModule

if TYPE_CHECKING:
    from cutline.features.images.variants import tasks as tasks
else:
    tasks = TaskModule("cutline.features.images.variants.tasks")


@dataclass(frozen=True, kw_only=True)
class Encodings:
    """The smallest passing file of each format that has one, why the others have none, and all tries."""

    source_id: str
    content_class: ContentClass
    files: dict[ImageFormat, tuple[bytes, Candidate]]
    refusals: dict[ImageFormat, Failure]
    candidates: tuple[Candidate, ...]


class StoredFile(TypedDict):
    key: str
    bytes: int
    sha256: str


class VariantSearch(Record):
    """The files *chosen*, one a format, and all *candidates*. *source_id* is their source's SHA-256."""

    source_id: str
    content_class: ContentClass
    chosen: tuple[Candidate, ...]
    candidates: tuple[Candidate, ...]
