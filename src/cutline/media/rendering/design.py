"""Everything that the layers of one video are painted from."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from PIL import Image

from cutline.base.errors import InvalidInput
from cutline.media.rendering.colours import Theme, choose_theme
from cutline.media.rendering.geometry import Box
from cutline.media.rendering.layout import DESIGN_SIDE, CaptionStyle, Template, load_template
from cutline.media.rendering.pictures import read_thumbnail
from cutline.media.rendering.presets import Preset
from cutline.media.rendering.promo import Brand, Promo
from cutline.media.rendering.shown import Lettering, Role, Shown, fullest, lettering_warnings
from cutline.media.rendering.wording import Wording, choose_wording

if TYPE_CHECKING:
    from cutline.media.rendering.text import Typesetter

MARGIN = 60


@dataclass(frozen=True, kw_only=True)
class Design:
    """One request. Its parts are worked out on first use: a video without words loads no fonts."""

    promo: Promo
    preset: Preset
    pictures: Sequence[Path]
    files: Mapping[str, Path]
    pause: Callable[[], None]  # Called between slow steps; it raises to stop the work.
    # Filled while the timeline is built, with what went into it.
    letterings: list[tuple[Role, Lettering]] = field(default_factory=list, init=False)
    logo_scales: list[float] = field(default_factory=list, init=False)
    picture_scales: list[float] = field(default_factory=list, init=False)

    @property
    def template(self) -> Template:
        return load_template(self.promo.template)

    @property
    def style(self) -> CaptionStyle:
        return self.template.caption_style(self.preset)

    @property
    def brand(self) -> Brand:
        return self.promo.brand or Brand()

    @property
    def unit(self) -> float:
        """Pixels of this frame for each pixel of a template."""
        return min(self.preset.width, self.preset.height) / DESIGN_SIDE

    @property
    def frame(self) -> Box:
        return Box(0, 0, self.preset.width, self.preset.height)

    @property
    def safe(self) -> Box:
        """Where text and logos may stand."""
        zone, (_, _, width, height), margin = self.preset.safe, self.frame, MARGIN * self.unit
        # Positions are rounded to even pixels, which must not carry anything over the line.
        left, right = (max(share * width + 2, margin) for share in (zone.left, zone.right))
        top, bottom = (max(share * height + 2, margin) for share in (zone.top, zone.bottom))
        return Box(left, top, width - left - right, height - top - bottom)

    @cached_property
    def words(self) -> Wording:
        return choose_wording(self.promo, self.preset)

    @cached_property
    def theme(self) -> Theme:
        thumbnail = read_thumbnail(self.pictures[0])
        self.pause()
        return choose_theme(self.brand, self.template.tone, thumbnail)

    @cached_property
    def typesetter(self) -> Typesetter:
        from cutline.media.rendering.text import LEGIBLE_SIZE, Typesetter

        return Typesetter(self.brand_file("font"), self.promo.locale, self.pause, LEGIBLE_SIZE * self.unit)

    @cached_property
    def logo(self) -> Image.Image | None:
        from cutline.media.rendering.logos import read_logo

        path = self.brand_file("logo")
        return read_logo(path, name="the brand's logo", pause=self.pause) if path else None

    def shown(self) -> Shown:
        """What the timeline that was built from this design shows.

        Raises:
            InvalidInput: The price is not whole and legible.
        """
        letterings = fullest(self.letterings)
        warnings = [*self.words.left_out]
        warnings += [warning for role, one in letterings for warning in lettering_warnings(role, one)]
        if logo := self.brand_file("logo"):
            from cutline.media.rendering.logos import logo_warnings

            warnings += logo_warnings(logo, max(self.logo_scales, default=1))
        texts = [one.drawn for role, one in letterings if one.drawn and role != "title"]
        return Shown(texts=texts, picture_scales=self.picture_scales, warnings=warnings)

    def brand_file(self, use: str) -> Path | None:
        """The local copy of the brand's `logo`, `font` or `music`, if it has one."""
        file_id = self.brand.file_ids().get(use)
        if file_id and file_id not in self.files:
            raise InvalidInput(f"The brand's {use} ({file_id}) is not among the stored files.")
        return self.files[file_id] if file_id else None
