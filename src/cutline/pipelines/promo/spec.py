"""What a promo job stores about its request."""

from __future__ import annotations

from pydantic import BaseModel, ConfigDict

from cutline.pipelines.pictures.records import Source
from cutline.rendering.presets import Preset
from cutline.rendering.promo import Promo
from cutline.warning import ResultWarning


class PromoSpec(BaseModel):
    """The preset is stored whole, so that a worker with other settings makes the video that was accepted."""

    model_config = ConfigDict(frozen=True)

    promo: Promo
    preset: Preset
    sources: tuple[Source, ...]
    warnings: tuple[ResultWarning, ...] = ()
