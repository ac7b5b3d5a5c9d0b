"""What a tenant stores, and whether there is room for more."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum

from pydantic import BaseModel, Field

from cutline.base.errors import STORAGE_FULL, QuotaExceeded
from cutline.base.units import format_bytes
from cutline.features.quotas.settings import Quota


class StoredKind(StrEnum):
    IMAGES = "images"  # With their variants.
    BRAND_FILES = "brand-files"
    CLIPS = "clips"
    FEEDS = "feeds"
    VIDEOS = "videos"  # With whatever else their jobs keep.
    CACHE = "cache"


UPLOADED = (StoredKind.IMAGES, StoredKind.BRAND_FILES, StoredKind.CLIPS, StoredKind.FEEDS)
MADE = (StoredKind.VIDEOS, StoredKind.CACHE)


class StorageFull(QuotaExceeded):
    """Waiting does not help: something must be deleted, or the quota raised."""

    code = STORAGE_FULL


@dataclass(frozen=True, kw_only=True)
class Amount:
    bytes: int = 0
    count: int = 0


class StoredThing(BaseModel):
    id: str = Field(description="What to delete it by. For a clip or a video, this is its job's id.")
    name: str | None
    bytes: int
    created_at: datetime


class Allowance(BaseModel):
    """The kinds of thing that share one limit."""

    bytes: int
    max_bytes: int
    count: int
    max_count: int | None
    kinds: dict[StoredKind, Amount]

    @classmethod
    def of(cls, kinds: dict[StoredKind, Amount], max_bytes: int, max_count: int | None) -> Allowance:
        return cls(
            bytes=sum(amount.bytes for amount in kinds.values()),
            count=sum(amount.count for amount in kinds.values()),
            max_bytes=max_bytes,
            max_count=max_count,
            kinds=kinds,
        )

    def __str__(self) -> str:
        return f"{format_bytes(self.bytes)} of {format_bytes(self.max_bytes)}"


class StorageUse(BaseModel):
    tenant: str
    uploads: Allowance
    videos: Allowance

    @classmethod
    def of(cls, tenant: str, amounts: dict[StoredKind, Amount], quota: Quota) -> StorageUse:
        uploaded, made = ({kind: amounts.get(kind, Amount()) for kind in kinds} for kinds in (UPLOADED, MADE))
        return cls(
            tenant=tenant,
            uploads=Allowance.of(uploaded, quota.upload_bytes, quota.upload_count),
            videos=Allowance.of(made, quota.video_bytes, None),
        )

    @property
    def has_room_for_videos(self) -> bool:
        return self.videos.bytes < self.videos.max_bytes

    def require_room_for_upload(self, name: str, size: int) -> None:
        uploads = self.uploads
        if uploads.bytes + size > uploads.max_bytes:
            cause = f"uses {uploads} for uploads"
            raise self._full(f"{name} ({format_bytes(size)})", cause, uploads, "upload_bytes")
        if uploads.max_count is not None and uploads.count >= uploads.max_count:
            cause = f"has {uploads.count:,} of {uploads.max_count:,} uploads"
            raise self._full(name, cause, uploads, "upload_count")

    def require_room_for_videos(self) -> None:
        if not self.has_room_for_videos:
            raise self._full("another video", f"uses {self.videos} for videos", self.videos, "video_bytes")

    def _full(self, what: str, cause: str, allowance: Allowance, setting: str) -> StorageFull:
        held = {kind: amount.bytes for kind, amount in allowance.kinds.items() if amount.bytes}
        parts = ", ".join(f"{kind} {format_bytes(size)}" for kind, size in held.items())
        remedy = f"Ask for a higher quotas.{setting}."
        if kind := max(held, key=held.__getitem__, default=None):
            remedy = (
                f"To free some, list them with GET /v1/storage/{kind} and DELETE /v1/storage/{kind}/ID"
                f" (or use `cutline storage`), or ask for a higher quotas.{setting}."
            )
            cause += f" ({parts})"
        return StorageFull(f"There is no room for {what}: tenant {self.tenant} {cause}. {remedy}")
