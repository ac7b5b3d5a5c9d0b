"""What all uploads have in common."""

from __future__ import annotations

from cutline.base.errors import TooLarge
from cutline.base.units import format_bytes
from cutline.fetching.sources import display_name

UNNAMED = "upload"


def upload_name(given: str | None) -> str:
    """A file name that is safe to store and show, without the folders that some clients send."""
    return display_name((given or "").replace("\\", "/").rpartition("/")[2].strip() or UNNAMED)


def upload_too_large(name: str, limit: int) -> TooLarge:
    return TooLarge(f"{name} is over the limit of {format_bytes(limit)} for an upload.")
