"""Find the product in each source, before the source is cut or scaled."""

from __future__ import annotations

from typing import TYPE_CHECKING

from cutline.base.warning import ResultWarning
from cutline.core.execution.run import Run
from cutline.features.images.stages.cache import has_focus, load_assets
from cutline.features.images.stages.work import PictureWork
from cutline.media.processes.tasks import TaskModule
from cutline.media.subject.records import Search

if TYPE_CHECKING:
    from cutline.media.subject import tasks as subject
else:
    subject = TaskModule("cutline.media.subject.tasks")

_SHARE_OF_BUDGET = 0.25  # Of the running time that is left: waiting for the model must not end the job.


def find_products(run: Run, work: PictureWork) -> None:
    """Look at the sources of which the cache knows nothing. It may still have their assets."""
    searches = {
        source_id: Search(source=path, name=name, has_focus=has_focus(work, work.source_ids, source_id))
        for source_id, (path, name) in work.originals.items()
        if source_id not in work.findings
    }
    if not work.framing or not searches:
        return
    spare = max(0, run.job.budget.max_seconds - run.meter.usage().seconds) * _SHARE_OF_BUDGET
    framing = work.framing.model_copy(
        update={"download_seconds": min(work.framing.download_seconds, round(spare, 1))}
    )
    findings, fault = run.in_child(
        subject.find_all, list(searches.values()), framing, checkpoint=run.checkpoint
    )
    work.findings.update(zip(searches, findings, strict=True))
    if fault:
        message = (
            f"The model that finds the product (framing.model) {fault}. Pictures were framed without it."
        )
        run.warn(ResultWarning(code="framing_model_unavailable", message=message))
    load_assets(run, work, work.source_ids)
