"""What the picture stages hand to each other."""

from __future__ import annotations

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from cutline.base.fit import Fit
from cutline.features.images.records import Source
from cutline.features.images.store.assets import FetchedSource
from cutline.media.imaging.policy import ImagePolicy
from cutline.media.imaging.records import Normalized, Selection


@dataclass(frozen=True, kw_only=True)
class Asset:
    path: Path
    selection: Selection
    cached: bool


@dataclass(kw_only=True)
class PictureWork:
    """*fetched* is keyed by a source's position. The rest is by source id, so a repeat costs nothing."""

    sources: Sequence[Source]
    fit: Fit
    policy: ImagePolicy
    fetched: dict[int, FetchedSource] = field(default_factory=dict)
    originals: dict[str, tuple[Path, str]] = field(default_factory=dict)  # The file, and its name.
    normalized: dict[str, Normalized] = field(default_factory=dict)
    assets: dict[str, Asset] = field(default_factory=dict)

    @property
    def recipe(self) -> str:
        """Everything besides the source that decides an asset's bytes."""
        return hashlib.sha256(f"{self.policy.version} {self.fit}".encode()).hexdigest()[:16]

    @property
    def selected(self) -> list[Asset]:
        """The assets, in the order of the sources."""
        return [self.assets[self.fetched[position].source_id] for position in range(len(self.sources))]
