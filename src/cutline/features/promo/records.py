"""What a promo job stores about its request and its video, and a tenant's brand kits."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from datetime import datetime
from functools import lru_cache
from typing import Any

from pydantic import ConfigDict, Field

from cutline.base.validation import Frozen, View
from cutline.base.warning import ResultWarning
from cutline.features.images.records import Source
from cutline.media.rendering.layout import uses_subject
from cutline.media.rendering.presets import Preset
from cutline.media.rendering.promo import Brand, Promo, Scene
from cutline.media.rendering.shots import Shot
from cutline.media.rendering.templates.catalog import load_template
from cutline.media.rendering.templates.reading import parse_template
from cutline.media.rendering.templates.schema import Template
from cutline.media.subject.records import Region, Subject
from cutline.media.subject.settings import FramingSettings

parsed = lru_cache(maxsize=32)(parse_template)


class UsedTemplate(View):
    """A template's document, as it was when the work was accepted."""

    name: str
    version: int | None = Field(None, description="Of a stored template.")
    built_in: bool = False
    yaml: str


class PromoSpec(Frozen):
    """Preset, template and brand are stored whole, so any worker makes the video that was accepted.

    Work from schema 0008 has no *template*, and uses the built-in one of its name.
    """

    promo: Promo
    preset: Preset
    template: UsedTemplate | None = None
    sources: tuple[Source, ...] = ()
    warnings: tuple[ResultWarning, ...] = ()

    @property
    def design(self) -> Template:
        used = self.template
        return parsed(used.yaml, name=used.name) if used else load_template(self.promo.template)

    def framing(self, settings: FramingSettings) -> FramingSettings:
        """No model runs for a template that would make no use of its answer."""
        return settings if uses_subject(self.design) else settings.without_model()

    def focus(self, positions: Iterable[int]) -> list[Region | None]:
        return [Region.of(*scene.focus) if scene.focus else None for scene in self._scenes(positions)]

    def shots(self, positions: Sequence[int], subjects: Sequence[Subject] = ()) -> list[Shot]:
        """For the pictures at these *positions* in the request."""
        return [
            Shot(text=scene.text, seconds=scene.seconds, subject=subject)
            for scene, subject in zip(
                self._scenes(positions), subjects or [Subject()] * len(positions), strict=True
            )
        ]

    def _scenes(self, positions: Iterable[int]) -> list[Scene]:
        scenes = self.promo.scenes
        return [scenes[position] if position < len(scenes) else Scene() for position in positions]


class BrandKit(View):
    name: str = Field(description="Give it as a request's `brand`.")
    brand: Brand
    updated_by: str
    updated_at: datetime


class _Open(View):
    model_config = ConfigDict(extra="allow")


class ShownText(_Open):
    role: str
    text: str = Field(description="As it was drawn, which may be less than was asked for.")
    start: float
    end: float
    box: tuple[int | float, ...] = Field(description="Left, top, right and bottom, in the frame's pixels.")
    contrast: float = Field(description="The WCAG ratio against the pixels behind it.")


class ShownScene(_Open):
    start: float
    end: float
    source: str | None = Field(description="The name of its picture, as in the manifest.")
    texts: list[ShownText]


class Storyboard(_Open):
    """What a video shows, scene by scene. A text that lasts through several scenes is listed in each."""

    width: int
    height: int
    seconds: float
    scenes: list[ShownScene]

    @classmethod
    def of(cls, drawn: dict[str, Any], names: Sequence[str]) -> Storyboard:
        """From the renderer's own, which knows each picture only by its position."""
        scenes = [
            scene | {"source": None if scene["source"] is None else names[scene["source"]]}
            for scene in drawn["scenes"]
        ]
        return cls.model_validate(drawn | {"scenes": scenes})

    def texts(self) -> list[str]:
        return list(dict.fromkeys(shown.text for scene in self.scenes for shown in scene.texts))


def brand_file_key(tenant: str, sha256: str) -> str:
    return f"{tenant}/brand/{sha256}"
