"""The size at which a picture is needed: asked for by rendering and delivery, applied by imaging."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class Fit:
    """A box to scale a picture down into. Pictures are never scaled up.

    With *crop*, the picture is first cut, around its centre, to the box's aspect ratio.
    """

    width: int
    height: int
    crop: bool = False
