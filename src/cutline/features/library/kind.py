"""The `tag` job, which adds a clip to the library or analyses one."""

from __future__ import annotations

from typing import TYPE_CHECKING

from cutline.core.kinds import Kind
from cutline.core.registry import later
from cutline.features.library import TAG

if TYPE_CHECKING:
    from cutline.features.library.stages import analysing, running
else:
    analysing, running = later(__package__, "stages.analysing", "stages.running")

KIND = Kind(
    name=TAG,
    run=running.run_tag,
    request_of=lambda spec: {"entry": spec.get("entry")},
    stage_bytes={"fetch": "read"},
    is_internal=True,
    slots=1,  # The models take about 2 GB.
    media_processes=1,
    is_resumable=True,  # Its finished analyses are kept.
    precheck=analysing.require_set_up,
)
