"""The `promo` job."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from cutline.core.kinds import Kind
from cutline.core.registry import later
from cutline.features.images.records import Source
from cutline.features.promo import MEDIA_MODULES, PROMO

if TYPE_CHECKING:
    from cutline.features.images.stages import downloads
    from cutline.features.promo.service import narration
    from cutline.features.promo.stages import running
else:
    narration, running = later(__package__, "service.narration", "stages.running")
    [downloads] = later("cutline.features", "images.stages.downloads")


def _request_of(spec: Mapping[str, Any]) -> dict[str, Any]:
    """The template's document is too long for a list of jobs, and has a route of its own."""
    promo = {name: value for name, value in spec.get("promo", {}).items() if name != "template_yaml"}
    sources = [Source(**source) for source in spec.get("sources", ())]
    if spec.get("open_length") and any(source.seems_a_clip for source in sources):
        promo["seconds"] = None
    return promo | {
        "template_version": (spec.get("template") or {}).get("version"),
        "images": [source.view() for source in sources if not source.overlay],
        "overlay": next((source.view() for source in sources if source.overlay), None),
    }


KIND = Kind(
    name=PROMO,
    run=running.run_promo,
    request_of=_request_of,
    stage_bytes={"fetch": "read", "compress": "of assets", "render": "written"},
    preload=MEDIA_MODULES,
    precheck=narration.require_set_up,
    put_off=downloads.put_off_if_crowded,
)
