"""What a promo job stores about its request."""

from __future__ import annotations

from pydantic import BaseModel, ConfigDict

from cutline.base.warning import ResultWarning
from cutline.features.images.records import Source
from cutline.media.rendering.presets import Preset
from cutline.media.rendering.promo import Promo


class PromoSpec(BaseModel):
    """The preset is stored whole, so that a worker with other settings makes the video that was accepted."""

    model_config = ConfigDict(frozen=True)

    promo: Promo
    preset: Preset
    sources: tuple[Source, ...]
    warnings: tuple[ResultWarning, ...] = ()


def brand_file_key(tenant: str, sha256: str) -> str:
    return f"{tenant}/brand/{sha256}"
