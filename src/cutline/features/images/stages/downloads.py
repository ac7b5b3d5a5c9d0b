"""Downloads a job's pictures side by side, holding no slot."""

from __future__ import annotations

import threading
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import nullcontext
from pathlib import Path

from cutline.base.errors import CutlineError
from cutline.core.execution.run import Run
from cutline.core.execution.slots import TICK_SECONDS
from cutline.core.jobs.record import Job
from cutline.features.images.stages.hosts import DOWNLOADS_PER_HOST, HOSTS, host_of

CROWDED_SECONDS = 1.0


class _Needless(Exception):
    """The job has failed or stopped, so this download is not wanted any more."""


def put_off_if_crowded(job: Job) -> float:
    urls = [source["location"] for source in (job.spec or {}).get("sources", ()) if source["kind"] == "url"]
    return CROWDED_SECONDS if HOSTS.is_crowded(job.tenant, {host_of(url) for url in urls}) else 0


def download_all(
    run: Run, files: Mapping[str, Path], *, can_do_without: Callable[[str, CutlineError], bool]
) -> dict[str, CutlineError]:
    """Save each URL to its file. Returns the errors that the job can do without; any other ends the rest."""
    downloads = _Downloads(run)
    with (
        run.without_slot(),
        HOSTS.visiting(run.job.tenant, {host_of(url) for url in files}),
        ThreadPoolExecutor(DOWNLOADS_PER_HOST) as threads,
    ):
        pending = {threads.submit(downloads.save, url, path): url for url, path in files.items()}
        missed = {}
        try:
            while pending:
                # Time in line behind other jobs is not this job's running time.
                with nullcontext() if downloads.active else run.meter.paused():
                    done = wait(pending, TICK_SECONDS, "FIRST_COMPLETED").done
                run.tick("while_downloading")
                for finished in [future for future in pending if future in done]:
                    url = pending.pop(finished)
                    try:
                        finished.result()
                    except CutlineError as error:
                        if not can_do_without(url, error):
                            raise
                        missed[url] = error
        finally:
            downloads.needless.set()
    return missed


class _Downloads:
    def __init__(self, run: Run) -> None:
        self._run = run
        self.active: set[str] = set()
        self.needless = threading.Event()

    def save(self, url: str, destination: Path) -> None:
        from cutline.fetching.download import download  # Most command-line runs need no HTTP client.

        with HOSTS.turn(host_of(url), self._tick):
            self._tick()
            self.active.add(url)
            try:
                download(
                    url,
                    destination,
                    allow=self._run.settings.allow_list,
                    seconds=self._run.settings.fetch_seconds,
                    on_bytes=self._count,
                    tick=self._tick,
                    picture=True,
                )
            finally:
                self.active.discard(url)

    def _count(self, size: int) -> None:
        self._tick()
        self._run.meter.count(source=size)
        self._tick()

    def _tick(self) -> None:
        if self.needless.is_set():
            raise _Needless
        self._run.tick("while_downloading")
