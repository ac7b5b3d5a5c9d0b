"""Which of its two courses a `tag` job takes."""

from __future__ import annotations

from cutline.core.execution.run import Run
from cutline.features.library.stages.adding import AddSpec, run_adding
from cutline.features.library.stages.analysing import run_analysis


def run_tag(run: Run) -> None:
    spec = run.job.spec or {}
    if "entry" in spec:
        run_analysis(run, spec["entry"])
    else:
        run_adding(run, AddSpec.model_validate(spec))
