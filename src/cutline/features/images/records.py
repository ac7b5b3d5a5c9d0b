"""Where pictures and clips come from, and the manifest of what was made of them."""

from __future__ import annotations

from pathlib import Path
from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from cutline.base.validation import NO_NUL, Strict
from cutline.core.jobs.names import RecordId
from cutline.features.images.prefixes import image_id_of
from cutline.fetching.sources import MAX_URL_LENGTH, display_name, names_a_clip
from cutline.media.imaging.formats import ImageFormat
from cutline.media.imaging.policy import ContentClass
from cutline.media.imaging.records import Candidate, EncoderSettings
from cutline.media.subject.records import Subject
from cutline.media.video.facts import ClipFacts, announced_container

MAX_PICTURES = 50
JOB_SCHEME = "job:"
_PICTURE_STARTS = (b"\xff\xd8", b"\x89PNG", b"GIF8")


class Source(BaseModel):
    """*location* is a local path, a URL, a storage key or a job's id.

    In a request, it may also be an upload's id, or `JOB/POSITION` for an earlier job's source.
    *is_clip* and *seconds* are what is known before the job runs. After that, the file's bytes decide.
    """

    model_config = ConfigDict(frozen=True)

    kind: Literal["path", "url", "stored", "upload", "job", "earlier"]
    location: str
    label: str | None = None
    is_clip: bool = False
    seconds: float | None = None
    overlay: bool = False

    @property
    def name(self) -> str:
        return self.label or JOB_SCHEME * (self.kind == "job") + display_name(self.location)

    @property
    def seems_a_clip(self) -> bool:
        return self.is_clip or self.overlay or self.kind == "job" or names_a_clip(self.location)

    def is_clip_in(self, file: Path) -> bool:
        """Whether the *file* that holds this source's bytes is to be read as a clip.

        One that was meant as a clip and is neither that nor a picture counts, to be refused as a clip.
        """
        with file.open("rb") as content:
            head = content.read(12)
        is_picture = head.startswith(_PICTURE_STARTS) or head[4:8] == b"ftyp" or head[8:] == b"WEBP"
        return bool(announced_container(head)) or (self.seems_a_clip and not is_picture)

    def view(self) -> dict[str, str]:
        """Any viewer of the job sees this, so it holds neither a URL's secrets nor a file's folder."""
        if self.kind == "job":
            return {"job": self.location}
        return {"name": self.name} | ({"id": image_id_of(self.location)} if self.kind == "stored" else {})


class ManifestAsset(BaseModel):
    """The file selected for one source. *source_id* is the SHA-256 of the source's bytes."""

    model_config = ConfigDict(frozen=True)

    source_id: str
    name: str
    source_bytes: int
    content_class: ContentClass
    width: int
    height: int
    bytes: int
    format: ImageFormat
    settings: EncoderSettings
    score: float
    worst_tile: float
    cached: bool
    candidates: tuple[Candidate, ...]
    subject: Subject | None = Field(None, description="Where the product is, in shares of the source.")


class ManifestClip(BaseModel):
    """A clip, which is drawn from as it is. *source_id* is the SHA-256 of its bytes."""

    model_config = ConfigDict(frozen=True)

    source_id: str
    name: str
    source_bytes: int
    position: int = Field(description="Its place among the request's sources, from 0.")
    facts: ClipFacts


class Manifest(BaseModel):
    model_config = ConfigDict(frozen=True)

    policy_version: str
    assets: tuple[ManifestAsset, ...]
    clips: tuple[ManifestClip, ...] = ()


class EarlierSource(Strict):
    job: RecordId
    position: int = Field(ge=0, description="Its place in that job's `request.images`; the overlay follows.")


class ImageReference(BaseModel):
    """An upload's `id`, a `url`, or the `same_as` an earlier job's. There is no way to name a path."""

    model_config = ConfigDict(
        frozen=True, extra="forbid", json_schema_extra={"minProperties": 1, "maxProperties": 1}
    )

    id: RecordId | None = Field(None, description="From `POST /v1/images`.")
    url: str | None = Field(
        None, max_length=MAX_URL_LENGTH, pattern=NO_NUL, description="Fetched when the job runs."
    )
    same_as: EarlierSource | None = Field(
        None, description="A source that a job of the same tenant fetched from a URL, which it does not show."
    )

    @model_validator(mode="after")
    def _names_one(self) -> Self:
        if len(self.model_dump(exclude_none=True)) != 1:
            raise ValueError("wanted either an id or a url" + " or a job" * hasattr(self, "job"))
        return self

    def as_source(self) -> Source:
        if self.same_as:
            return Source(kind="earlier", location=f"{self.same_as.job}/{self.same_as.position}")
        return (
            Source(kind="upload", location=self.id) if self.id else Source(kind="url", location=str(self.url))
        )


class MediaReference(ImageReference):
    """A picture or a clip: an upload's `id`, a `url`, or the `job` that published a video."""

    id: RecordId | None = Field(None, description="From `POST /v1/images`, or `POST /v1/library` for a clip.")
    job: RecordId | None = Field(None, description="A job of the same tenant.")

    def as_source(self) -> Source:
        return Source(kind="job", location=self.job) if self.job else super().as_source()
