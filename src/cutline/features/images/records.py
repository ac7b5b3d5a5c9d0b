"""Where pictures come from, and the manifest of what was made of them."""

from __future__ import annotations

from typing import Literal

from pydantic import BaseModel, ConfigDict

from cutline.fetching.sources import display_name
from cutline.media.imaging.formats import ImageFormat
from cutline.media.imaging.policy import ContentClass
from cutline.media.imaging.records import Candidate, EncoderSettings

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


class Manifest(BaseModel):
    model_config = ConfigDict(frozen=True)

    policy_version: str
    assets: tuple[ManifestAsset, ...]
