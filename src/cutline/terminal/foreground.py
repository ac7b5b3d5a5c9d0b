"""Runs a job while the command waits: progress, Ctrl-C, the output file and the exit code."""

from __future__ import annotations

import os
import signal
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import typer

from cutline.base.cores import available_cores
from cutline.base.memory import loading
from cutline.base.units import format_bytes, format_seconds
from cutline.terminal.output import print_json, print_lines, tell, warn

if TYPE_CHECKING:
    from cutline.core.execution.run import Observer, Sighting
    from cutline.core.service.local import LocalJobs
    from cutline.core.service.views import JobView
    from cutline.media.processes.pool import MediaPool

EXIT_CODES = {"succeeded": 0, "failed": 1, "cancelled": 3, "timed_out": 4}
EXIT_INTERRUPTED = 130
SIGNAL_POLL_SECONDS = 0.02
IMPATIENCE_SECONDS = 3

# A job that is cancelled for lack of its source ends as that source did.
_ENDINGS = {"source_failed": "failed", "source_timed_out": "timed_out"}
_REASONS = {signal.SIGINT: "interrupted", signal.SIGTERM: "terminated", signal.SIGHUP: "terminal_closed"}


def run_in_foreground(
    start: Callable[[LocalJobs], JobView],
    *,
    tenant: str,
    output: Path | None,
    as_json: bool,
    preload: Mapping[str, Sequence[str]] | None = None,
) -> None:
    """Follow the job that *start* returns to its end, report it, and exit with its code."""
    run_side_by_side(
        lambda cutline: [start(cutline)],
        tenant=tenant,
        outputs=[output],
        as_json=as_json,
        preload=preload,
        document=lambda jobs: jobs[0],
    )


def run_side_by_side(
    start: Callable[[LocalJobs], Sequence[JobView]],
    *,
    tenant: str,
    outputs: Sequence[Path | None],
    as_json: bool,
    preload: Mapping[str, Sequence[str]] | None = None,
    document: Callable[[list[JobView]], object] = lambda jobs: {"items": jobs},
) -> None:
    """The same for a job for each of *outputs*. The exit code is that of the first that did not succeed."""
    with started_early(preload or {}) as media, ExitStack() as starting:
        starting.enter_context(loading())
        from cutline.core.service.local import LocalJobs
        from cutline.core.service.outputs import check_writable

        for output in filter(None, outputs):
            check_writable(output)
        for pool in media.values():  # Any sooner, the other jobs' children would slow this process's start.
            pool.expect(len(outputs))
        with (
            _progress_bar(len(outputs)) as (observer, hide_bar),
            stop_signals() as caught,
            LocalJobs(tenant=tenant, observer=observer, media=media) as cutline,
        ):
            started = start(cutline)
            starting.close()
            jobs = [_wait(cutline, job, started[number:], caught) for number, job in enumerate(started)]
            hide_bar()
            for job, path in zip(jobs, outputs, strict=True):
                if path and job.state == "succeeded":
                    _save(cutline, job, path)
            if as_json:
                print_json(document(jobs))
            for job, path in zip(jobs, outputs, strict=True):
                _report(cutline, job, path, as_json=as_json)
    job = next((job for job in jobs if job.state != "succeeded"), jobs[0])
    interrupted = job.state == "cancelled" and signal.SIGINT in caught
    raise typer.Exit(
        EXIT_INTERRUPTED if interrupted else EXIT_CODES[_ENDINGS.get(job.reason or "", job.state)]
    )


@contextmanager
def started_early(preload: Mapping[str, Sequence[str]]) -> Iterator[dict[str, MediaPool]]:
    """A child for each kind of job named, which loads its libraries while this process loads its own."""
    from cutline.media.processes.pool import MediaPool

    with ExitStack() as pools:
        media = {kind: MediaPool(available_cores(), preload=modules) for kind, modules in preload.items()}
        for pool in media.values():
            pools.enter_context(closing(pool)).warm(1)
        yield media


@contextmanager
def stop_signals() -> Iterator[list[signal.Signals]]:
    """Collect Ctrl-C and its kin instead of raising, so that none lands in the middle of a transaction."""
    caught: list[signal.Signals] = []
    previous = {
        number: signal.signal(number, lambda number, _: caught.append(signal.Signals(number)))
        for number in _REASONS
        if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN  # As under nohup.
    }
    try:
        yield caught
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)


def _wait(cutline: LocalJobs, job: JobView, rest: Sequence[JobView], caught: list[signal.Signals]) -> JobView:
    """A signal cancels all the *rest*, of which *job* is the first."""
    while not caught:
        with suppress(TimeoutError):
            return cutline.wait(job, timeout=SIGNAL_POLL_SECONDS)
    for one in map(cutline.get, rest):
        if one.state in ("queued", "running"):
            cutline.cancel(one, reason=_REASONS[caught[0]])
    with suppress(TimeoutError):
        return cutline.wait(job, timeout=IMPATIENCE_SECONDS)
    # Some wrappers deliver one Ctrl-C twice, so only one that follows this message counts.
    so_far = len(caught)
    tell("Still stopping: a provider may not have answered yet. Press Ctrl-C again to leave now.")
    while len(caught) == so_far:
        with suppress(TimeoutError):
            return cutline.wait(job, timeout=SIGNAL_POLL_SECONDS)
    tell(f"Not waiting for job {job.id} to stop. The next job command cleans up after it.")
    os._exit(EXIT_INTERRUPTED)


def _download_command(job: JobView) -> str:
    from cutline.core.jobs.names import tenant_flag

    return f"cutline jobs download {job.id} -o FILE{tenant_flag(job.tenant)}"


def _save(cutline: LocalJobs, job: JobView, output: Path) -> None:
    try:
        cutline.download(job, output)
    except Exception:
        tell(f"Job {job.id} succeeded. To save its video: {_download_command(job)}")
        raise


def _report(cutline: LocalJobs, job: JobView, output: Path | None, *, as_json: bool) -> None:
    from cutline.core.hooks import cautions_of

    warn([*(warning.message for warning in job.warnings), *cautions_of(job)])
    if job.state != "succeeded":
        from cutline.core.service.explain import explain_job

        for sentence in explain_job(cutline.backend, cutline.caller, job.id).story:
            tell(sentence)
    elif not as_json and not job.output:
        print_lines([f"Job {job.id} succeeded in {format_seconds(job.usage.seconds)}."])
    elif not as_json and (video := job.output):
        facts = f"{video.width}x{video.height}, {format_seconds(video.seconds)}, {format_bytes(video.bytes)}"
        saved = f"Saved {output}" if output else f"To save it: {_download_command(job)}"
        print_lines([f"Job {job.id} succeeded in {format_seconds(job.usage.seconds)}: {facts}", saved])


@contextmanager
def _progress_bar(jobs: int) -> Iterator[tuple[Observer, Callable[[], None]]]:
    """A bar on a terminal; elsewhere, a line as each stage starts."""
    if not sys.stderr.isatty():
        yield partial(_print_stage, named=jobs > 1), lambda: None
        return

    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TimeElapsedColumn

    columns = ("{task.description:<10}", BarColumn(), TaskProgressColumn(), TimeElapsedColumn())
    with Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task, shares = bar.add_task("starting", total=jobs), dict[str, float]()

        def show(seen: Sighting) -> None:
            shares[seen.job_id] = seen.progress
            done = sum(list(shares.values())[-jobs:])
            bar.update(task, description=seen.stage if jobs == 1 else f"{jobs} videos", completed=done)

        yield show, bar.stop


def _print_stage(seen: Sighting, *, named: bool) -> None:
    if seen.checkpoint == f"before_{seen.stage}":
        tell(f"{seen.progress:4.0%} {seen.stage}" + f" ({seen.job_id})" * named)
