"""The `tag` job, which adds a clip to the library or analyses one."""

from __future__ import annotations

from cutline.core.execution.run import Run
from cutline.core.kinds import Kind
from cutline.features.library import TAG
from cutline.features.library.stages.adding import AddSpec, run_adding
from cutline.features.library.stages.analysing import run_analysis


def run_tag(run: Run) -> None:
    spec = run.job.spec or {}
    if "entry" in spec:
        run_analysis(run, spec["entry"])
    else:
        run_adding(run, AddSpec.model_validate(spec))


KIND = Kind(
    name=TAG,
    run=run_tag,
    request_of=lambda spec: {"entry": spec.get("entry")},
    is_internal=True,
    slots=1,  # The models take about 2 GB.
    media_processes=1,
    is_resumable=True,  # Its finished analyses are kept.
)
