"""The `generate` job."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from cutline.core.kinds import Kind
from cutline.core.registry import later
from cutline.features.generate import GENERATE
from cutline.features.images.records import Source

if TYPE_CHECKING:
    from cutline.features.generate import spec as specs
    from cutline.features.generate.chores import reconciler
    from cutline.features.generate.stages import order
else:
    reconciler, order, specs = later(__package__, "chores.reconciler", "stages.order", "spec")


def _request_of(spec: Mapping[str, Any]) -> dict[str, Any]:
    images = (Source(**source).view() for source in spec.get("sources", ()))
    return {**spec.get("request", {}), "image": next(images, None)}


KIND = Kind(
    name=GENERATE,
    run=order.run_generate,
    request_of=_request_of,
    shown_when_false=["audio"],
    stage_bytes={"fetch": "read", "compress": "of assets", "download": "downloaded"},
    is_rare=True,
    slots=256,  # It mostly sleeps, and needs a media process only to check its clip.
    media_processes=1,
    is_resumable=True,
    precheck=specs.require_set_up,
    after_ending=reconciler.before_letting_go,
)
