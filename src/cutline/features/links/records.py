"""A link, and why it may serve nothing."""

from __future__ import annotations

from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum


class Status(StrEnum):
    """With any but the first, a link answers 410."""

    SERVING = "serving"
    REVOKED = "revoked"
    EXPIRED = "expired"  # The link's own `expires_at` has passed.
    SUSPENDED = "suspended"  # A restored database cannot know whether it still holds.
    PENDING = "pending"
    REJECTED = "rejected"
    WITHDRAWN = "withdrawn"
    REMOVED = "removed"  # The video was erased or deleted.
    UNLISTED = "unlisted"  # The listing is hidden, sold out or invalid, or what was said of it is erased.
    NOT_READY = "not_ready"  # There is no video of the latest price and words yet.
    OUTDATED = "outdated"  # Its video, or one in it, shows a price or words that a listing no longer has.
    SALE_ENDED = "sale_ended"  # A sale has started or ended, or the job's `expires_at` has passed.


class Export(StrEnum):
    """The files in which a batch's links come."""

    RESULTS = "results"
    GOOGLE = "google"
    META = "meta"

    @property
    def suffix(self) -> str:
        return "tsv" if self is Export.GOOGLE else "csv"


@dataclass(frozen=True, kw_only=True)
class Link:
    """A plain link serves the video of *job_id*. One that follows has a *subject*, which is a hash.

    Its *job_id* is then the job that it was made from or last served, and *moved_at* is when that changed.
    The subject of a batch's job is its listing key. That of a single job is `references.subject_of`, and its
    link alone has *preset*, *stated_by* and *repriced*.
    """

    id: str
    tenant: str
    secret: str = field(repr=False)
    job_id: str
    subject: str | None = None
    preset: str | None = None
    stated_by: str | None = None
    repriced: bool = False
    moved_at: datetime | None = None
    expires_at: datetime | None = None
    created_by: str
    created_at: datetime
    revoked_by: str | None = None
    revoked_at: datetime | None = None
    suspended: bool = False
