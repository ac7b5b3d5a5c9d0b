"""The `promo` job."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from cutline.core.kinds import Kind
from cutline.features.images.records import Source
from cutline.features.images.stages.downloads import put_off_if_crowded
from cutline.features.promo import MEDIA_MODULES, PROMO
from cutline.features.promo.stages import run_promo


def _request_of(spec: Mapping[str, Any]) -> dict[str, Any]:
    return {
        **spec.get("promo", {}),
        "images": [Source(**source).view() for source in spec.get("sources", ())],
    }


KIND = Kind(
    name=PROMO, run=run_promo, request_of=_request_of, preload=MEDIA_MODULES, put_off=put_off_if_crowded
)
