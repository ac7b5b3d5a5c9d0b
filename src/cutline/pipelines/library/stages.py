"""Chooses the pipeline of a `tag` job."""

from __future__ import annotations

from cutline.pipelines.library.adding import AddSpec, run_adding
from cutline.pipelines.library.analysing import run_analysis
from cutline.pipelines.run import Run


def run_tag(run: Run) -> None:
    spec = run.job.spec or {}
    if "entry" in spec:
        run_analysis(run, spec["entry"])
    else:
        run_adding(run, AddSpec.model_validate(spec))
