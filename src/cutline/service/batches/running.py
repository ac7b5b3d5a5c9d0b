"""Running a batch in this process."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from cutline.backend import Backend
from cutline.cores import available_cores
from cutline.errors import CutlineError
from cutline.feeds.options import FeedOptions
from cutline.jobs.batches import Batch
from cutline.jobs.record import Dispatch
from cutline.maintenance.batches.settling import INTERRUPTED
from cutline.service.batches.control import Pause, pause_batch
from cutline.service.batches.creating import create_batch
from cutline.service.batches.request import BatchRequest, FeedFile
from cutline.service.batches.results import BatchReport, batch_report, get_batch
from cutline.service.batches.saving import VideoFolder, prepare_folder
from cutline.service.batches.views import BatchView
from cutline.service.caller import Caller
from cutline.service.promos import store_brand_kit
from cutline.validation import validating
from cutline.worker.batches import BatchRunner
from cutline.worker.executor import Executor


def run_feed(
    backend: Backend, caller: Caller, feed: Path, output: Path | None, options: Mapping[str, Any]
) -> BatchReport:
    """Make a batch of a local feed and run it here. *options* are those of `Cutline.batch`."""
    fields = {name: value for name, value in options.items() if name not in FeedOptions.model_fields}
    fields["feed"] = {name: value for name, value in options.items() if name in FeedOptions.model_fields}
    root = fields.pop("image_root", None)
    if fields.get("brand"):
        fields["brand"] = store_brand_kit(backend, caller, Path(fields["brand"]), check=True)
    with validating("request"):
        request = BatchRequest.model_validate(fields)
    if output:
        prepare_folder(output, feed=feed)
    file = FeedFile.local(feed, Path(root) if root else None)
    made = create_batch(backend, caller, file, request, dispatch=Dispatch.FOREGROUND)
    run_here(backend, caller, made.id, output=output)
    return batch_report(backend, caller, made.id)


def run_here(
    backend: Backend,
    caller: Caller,
    batch_id: str,
    *,
    output: Path | None = None,
    slots: int | None = None,
    watch: Callable[[Batch], None] = lambda batch: None,
    on_outdated: Callable[[Path], object] = lambda path: None,
) -> BatchView:
    """Return when the batch has ended or paused. Videos are saved in *output* as they are made.

    *watch* is called several times a second. If anything raises, the batch is paused as `interrupted`,
    and the jobs that were running start again when it is resumed.
    """
    with closing(Executor(backend, actor=caller.actor, slots=slots or available_cores())) as executor:
        runner = BatchRunner(executor, batch_id)
        try:
            folder = output and VideoFolder(backend, caller, batch_id, output, on_outdated)

            def each_turn(batch: Batch, ended_jobs: list[str]) -> None:
                if folder and ended_jobs:
                    folder.save_jobs(ended_jobs)
                watch(batch)

            runner.run(each_turn)
        except BaseException:
            with suppress(CutlineError):  # Then the batch is paused when this process is missed.
                pause_batch(backend, caller, batch_id, Pause(reason=INTERRUPTED))
            raise
    if folder:
        folder.save_rest()
    return get_batch(backend, caller, batch_id)
