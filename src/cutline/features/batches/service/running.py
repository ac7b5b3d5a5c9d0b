"""Running a batch in this process."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from cutline.base.cores import available_cores
from cutline.base.errors import CutlineError, InvalidInput
from cutline.core.access.caller import Caller
from cutline.core.backend import Backend
from cutline.core.execution.executor import Executor
from cutline.core.jobs.record import Dispatch
from cutline.core.service.local import take, take_all
from cutline.features.batches.chores.settling import INTERRUPTED
from cutline.features.batches.records import Batch
from cutline.features.batches.service.control import Pause, pause_batch
from cutline.features.batches.service.creating import create_batch
from cutline.features.batches.service.request import BatchRequest, FeedFile
from cutline.features.batches.service.results import BatchReport, batch_report, get_batch
from cutline.features.batches.service.runner import BatchRunner
from cutline.features.batches.service.saving import VideoFolder, prepare_folder
from cutline.features.batches.service.views import BatchView
from cutline.features.promo.service.local import with_files_read
from cutline.feeds.options import FeedOptions


def local_request(backend: Backend, caller: Caller, given: Mapping[str, Any]) -> BatchRequest:
    """From what was typed on the command line or given in Python."""
    fields, pictures = with_files_read(backend, caller, given, check=True)
    if pictures:
        raise InvalidInput("A batch's scenes go with each listing's own pictures, so they can name no image.")
    return take_all(fields, BatchRequest)


def run_feed(
    backend: Backend, caller: Caller, feed: Path, output: Path | None, options: Mapping[str, Any]
) -> BatchReport:
    """Make a batch of a local feed and run it here. *options* are those of `Cutline.batch`."""
    fields = dict(options)
    root = fields.pop("image_root", None)
    fields["feed"] = take(fields, FeedOptions)
    request = local_request(backend, caller, fields)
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
