"""What a request chose, or what was found, for one picture."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class Shot:
    """*focus* is the product's left, top, right and bottom, in shares of the file that is drawn."""

    text: str | None = None
    seconds: float | None = None
    focus: tuple[float, float, float, float] | None = None
