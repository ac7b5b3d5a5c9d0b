"""Where pictures come from, and the manifest of what was made of them."""

from __future__ import annotations

from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from cutline.core.jobs.names import RecordId
from cutline.features.images.prefixes import image_id_of
from cutline.fetching.sources import MAX_URL_LENGTH, display_name
from cutline.media.imaging.formats import ImageFormat
from cutline.media.imaging.policy import ContentClass
from cutline.media.imaging.records import Candidate, EncoderSettings
from cutline.media.subject.records import Subject

MAX_PICTURES = 50


class Source(BaseModel):
    """*location* is a local path, a URL or a storage key. In a request, it may also be an upload's id."""

    model_config = ConfigDict(frozen=True)

    kind: Literal["path", "url", "stored", "upload"]
    location: str
    label: str | None = None

    @property
    def name(self) -> str:
        return self.label or display_name(self.location)

    def view(self) -> dict[str, str]:
        """Any viewer of the job sees this, so it holds neither a URL's secrets nor a file's folder."""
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


class Manifest(BaseModel):
    model_config = ConfigDict(frozen=True)

    policy_version: str
    assets: tuple[ManifestAsset, ...]


class ImageReference(BaseModel):
    """An upload's `id`, or a `url`. There is no way to name a path."""

    model_config = ConfigDict(
        frozen=True, extra="forbid", json_schema_extra={"minProperties": 1, "maxProperties": 1}
    )

    id: RecordId | None = Field(None, description="From `POST /v1/images`.")
    url: str | None = Field(
        None, max_length=MAX_URL_LENGTH, pattern=r"^[^\x00]*$", description="Fetched when the job runs."
    )

    @model_validator(mode="after")
    def _names_one(self) -> Self:
        if (self.id is None) == (self.url is None):
            raise ValueError("wanted either an id or a url")
        return self

    def as_source(self) -> Source:
        return (
            Source(kind="upload", location=self.id) if self.id else Source(kind="url", location=str(self.url))
        )
