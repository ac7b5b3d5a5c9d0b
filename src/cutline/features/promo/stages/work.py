"""What a promo job's stages hand to each other."""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path

from cutline.features.images.stages.work import PictureWork
from cutline.features.promo.records import PromoSpec
from cutline.features.promo.stages.head_start import HeadStart
from cutline.media.imaging.records import ImageInfo
from cutline.media.rendering.shots import Shot
from cutline.media.rendering.shown import Shown
from cutline.media.sound.records import Speech
from cutline.media.video.facts import ClipFacts, Footage


@dataclass(kw_only=True)
class PromoWork(PictureWork):
    spec: PromoSpec
    video: Path
    head_start: HeadStart
    brand_files: dict[str, Path] = field(default_factory=dict)
    drafts: list[str] = field(default_factory=list)  # The storage keys of segments kept for a next attempt.
    speech: Speech | None = None
    shown: Shown = field(init=False)
    facts: ClipFacts = field(init=False)

    @property
    def poster(self) -> Path:
        return self.video.with_name("poster.jpg")

    @property
    def footage(self) -> dict[int, Footage]:
        """The clips, by their positions in the request."""
        shown = zip(self.positions, self.fetched, strict=True)
        return {at: self.clips[one.source_id].footage for at, one in shown if one.source_id in self.clips}

    @property
    def media(self) -> list[Path]:
        """The file to draw for each source: a picture's asset, or the clip itself."""
        assets = iter(self.selected)
        return [(self.clips.get(one.source_id) or next(assets)).path for one in self.fetched]

    @property
    def shots(self) -> list[Shot]:
        return self.spec.shots(self.positions, self.subjects, self.footage)

    @property
    def headers(self) -> list[tuple[str, ImageInfo | Footage | None]]:
        """Each source's name, and what its file says of it."""
        known = dict(zip(self.source_ids, (asset.selection.source for asset in self.selected), strict=True))
        facts = known | self.footage
        return [(source.name, facts[at]) for at, source in zip(self.positions, self.sources, strict=True)]
