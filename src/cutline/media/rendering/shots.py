"""What a request chose, and what was found, for one picture."""

from __future__ import annotations

from dataclasses import dataclass, field

from cutline.media.subject.records import Subject


@dataclass(frozen=True, kw_only=True)
class Shot:
    """*subject* is in shares of the file that is drawn."""

    text: str | None = None
    seconds: float | None = None
    subject: Subject = field(default_factory=Subject)
