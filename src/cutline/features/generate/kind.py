"""The `generate` job."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from cutline.core.kinds import Kind
from cutline.features.generate import GENERATE
from cutline.features.generate.chores.settling import before_letting_go
from cutline.features.generate.spec import require_set_up
from cutline.features.generate.stages.order import run_generate
from cutline.features.images.records import Source


def _request_of(spec: Mapping[str, Any]) -> dict[str, Any]:
    images = (Source(**source).view() for source in spec.get("sources", ()))
    return {**spec.get("request", {}), "image": next(images, None)}


KIND = Kind(
    name=GENERATE,
    run=run_generate,
    request_of=_request_of,
    is_rare=True,
    slots=256,  # It mostly sleeps, and needs a media process only to check its clip.
    media_processes=1,
    is_resumable=True,
    precheck=require_set_up,
    after_ending=before_letting_go,
)
