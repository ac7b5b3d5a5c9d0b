"""The `[links]` settings."""

from __future__ import annotations

from pydantic import Field

from cutline.base.validation import Strict, worded
from cutline.core.settings_table import Table


class LinkSettings(Strict):
    """Public links to videos."""

    public_url: str | None = Field(
        None,
        pattern=worded(
            r"^https?://[A-Za-z0-9\[][A-Za-z0-9.:\[\]_-]*(/[A-Za-z0-9._~%/-]*)?$",
            "an address that starts with https:// or http://, such as https://cdn.example.com, "
            "with no user or query, and only A-Z, a-z, 0-9 and . _ ~ % / - in its path",
        ),
        description="Where links point, such as a CDN; the server's own address if unset.",
    )
    cache_seconds: int = Field(
        60, ge=0, le=86_400, description="How long caches may keep an answer, and so how long they can lag."
    )


LINKS = Table("links", LinkSettings, LinkSettings())
TABLES = (LINKS,)
