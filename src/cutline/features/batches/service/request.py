"""What a caller says about a batch, beside its feed."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from pydantic import BaseModel, ConfigDict, Field

from cutline.base.paths import user_path
from cutline.core.jobs.budget import BudgetRequest
from cutline.core.jobs.names import ShortText
from cutline.features.batches.records import Ceiling
from cutline.features.images.records import MAX_PICTURES
from cutline.feeds.options import FeedOptions
from cutline.media.rendering import promo as defaults
from cutline.media.rendering.promo import Brand

DEFAULT_CATALOGUE = "default"
DEFAULT_MAX_IMAGES = 8


class BatchRequest(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    feed: FeedOptions = FeedOptions()
    locale: str = defaults.DEFAULT_LOCALE
    preset: str = defaults.DEFAULT_PRESET
    template: str = defaults.DEFAULT_TEMPLATE
    seconds: float = Field(defaults.DEFAULT_SECONDS, allow_inf_nan=False)
    brand: Brand | None = None
    max_images: int = Field(
        DEFAULT_MAX_IMAGES, ge=1, le=MAX_PICTURES, description="A listing's first so many."
    )
    limit: int | None = Field(None, ge=1, description="Take only the first so many listings.")
    catalogue: ShortText = Field(
        DEFAULT_CATALOGUE, description="Keeps apart feeds that use the same ids for different products."
    )
    force: bool = Field(False, description="Render unchanged listings too.")
    trust_urls: bool = Field(False, description="Take it that a picture never changes behind its address.")
    budget: BudgetRequest = Field(BudgetRequest(), description="For each job.")
    ceiling: Ceiling = Field(Ceiling(), description="For the whole batch.")
    same_shop: bool = Field(False, description="Go on even if known ids now seem to be other products.")


@dataclass(frozen=True, kw_only=True)
class FeedFile:
    """Images named by path are looked for in *folder*, and must lie under *image_root*, or else under it."""

    content: Path | BinaryIO
    name: str
    folder: Path | None = None
    image_root: Path | None = None

    @classmethod
    def local(cls, path: Path, image_root: Path | None = None) -> FeedFile:
        path = user_path(path)
        return cls(content=path, name=path.name, folder=path.parent, image_root=image_root)
