"""Which pipeline runs each kind of job, and how many of them one process runs at once."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from cutline.core.backend import Backend
from cutline.core.execution.run import Run
from cutline.core.jobs.kinds import Kind
from cutline.core.jobs.record import Job
from cutline.core.settings import Settings
from cutline.features.generate.chores.settling import before_letting_go
from cutline.features.generate.spec import require_set_up
from cutline.features.generate.stages.order import run_generate
from cutline.features.images.stages.downloads import put_off_if_crowded
from cutline.features.library.stages.order import run_tag
from cutline.features.promo.stages import run_promo


@dataclass(frozen=True, kw_only=True)
class Pipeline:
    """*slots* and *media_processes* are None where they follow the worker's `--slots`.

    *after_ending* is called with the job as its execution left it, before the worker lets go.
    *precheck* raises `Unavailable` if this process could never run the job, though another may.
    *put_off* says for how many seconds this process should leave a queued job alone; 0 starts it.
    """

    run: Callable[[Run], None]
    slots: int | None = None
    media_processes: int | None = None
    after_ending: Callable[[Backend, Job], None] | None = None
    precheck: Callable[[Settings, Job], None] | None = None
    put_off: Callable[[Backend, Job], float] | None = None


PIPELINES: Mapping[Kind, Pipeline] = {
    Kind.PROMO: Pipeline(run=run_promo, put_off=put_off_if_crowded),
    # A remote job mostly sleeps, and needs a media process only to check its clip.
    Kind.GENERATE: Pipeline(
        run=run_generate,
        slots=256,
        media_processes=1,
        after_ending=before_letting_go,
        precheck=require_set_up,
    ),
    Kind.TAG: Pipeline(run=run_tag, slots=1, media_processes=1),  # The models take about 2 GB.
}
