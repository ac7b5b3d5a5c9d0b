"""The Python API."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from decimal import Decimal
from io import IOBase
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from cutline.base.cores import available_cores
from cutline.base.errors import Conflict, InvalidInput
from cutline.base.validation import validating
from cutline.base.warning import Warn
from cutline.core.access.caller import Caller
from cutline.core.backend import Backend
from cutline.core.chores.schedule import quick_pass
from cutline.core.execution.executor import Executor
from cutline.core.execution.foreground import Foreground
from cutline.core.execution.run import Observer
from cutline.core.jobs.budget import BudgetRequest
from cutline.core.jobs.events import Event
from cutline.core.jobs.kinds import Kind
from cutline.core.jobs.names import DEFAULT_TENANT
from cutline.core.jobs.record import Dispatch
from cutline.core.jobs.states import State
from cutline.core.service import jobs, outputs, submitting
from cutline.core.service.explain import explain_job
from cutline.core.service.pages import DEFAULT_PAGE_SIZE
from cutline.core.service.submitting import JobOptions
from cutline.core.service.views import JobView
from cutline.core.settings import Settings, load_settings
from cutline.core.store.jobs import JobFilter
from cutline.features.generate.service.generating import submit_generate
from cutline.features.images.records import Manifest, Source
from cutline.features.library.query import Query
from cutline.features.library.service.entries import EntryView
from cutline.features.library.service.librarian import Librarian
from cutline.features.library.service.search import SearchResults, search
from cutline.features.promo.service import submitting as promos
from cutline.features.promo.service.previews import draw_preview
from cutline.media.processes.pool import MediaPool
from cutline.media.rendering import promo as defaults
from cutline.media.rendering.promo import Promo
from cutline.providers.request import ClipRequest

if TYPE_CHECKING:
    from cutline.features.batches.service.results import BatchReport
    from cutline.features.monitoring.service.replay_report import Replay
    from cutline.features.monitoring.service.stats import Stats

StrPath = str | PathLike[str]


class Cutline:
    """Submits jobs, and runs them in background threads of this process. Safe to use from many threads.

    Keyword arguments other than those named are settings: `Cutline(home="~/videos")`. *observer* is called,
    in the job's thread, at each checkpoint. Leaving a `with` block waits for the jobs that were started
    here; leaving it through an exception cancels them first.
    """

    def __init__(
        self,
        settings: Settings | None = None,
        *,
        tenant: str = DEFAULT_TENANT,
        observer: Observer | None = None,
        renderers: MediaPool | None = None,
        **overrides: Any,
    ) -> None:
        if settings and overrides:
            raise TypeError("Give either a Settings object or settings as keyword arguments, not both.")
        self.caller = Caller.local(tenant)
        self.backend = Backend(settings or load_settings(**overrides))
        self._executor = Executor(
            self.backend,
            actor=self.caller.actor,
            slots=available_cores(),
            observer=observer,
            renderers=renderers,
        )
        self._foreground = Foreground(self._executor)
        quick_pass(self.backend)

    def submit(
        self,
        sources: StrPath | Iterable[StrPath],
        *,
        title: str | None = None,
        price: str | Decimal | None = None,
        currency: str = defaults.DEFAULT_CURRENCY,
        was_price: str | Decimal | None = None,
        price_from: bool = False,
        locale: str = defaults.DEFAULT_LOCALE,
        features: Iterable[str] = (),
        brand: StrPath | None = None,
        preset: str = defaults.DEFAULT_PRESET,
        template: str = defaults.DEFAULT_TEMPLATE,
        seconds: float = defaults.DEFAULT_SECONDS,
        budget: BudgetRequest | Mapping[str, float | None] | None = None,
        reference: str | None = None,
        expires_at: datetime | str | None = None,
        key: str | None = None,
        queue: bool = False,
    ) -> JobView:
        """Start a promo video from files, folders and URLs, and return at once.

        With *key*, a repeat returns the first call's job, and resumes it if it was interrupted. With *queue*,
        a worker runs the job instead of this process. *brand* is the path of a brand kit.

        Raises:
            InvalidInput: The request can never work. Faults inside the files fail the job instead.
            Conflict: The key was used for another request.
        """
        promo = self._promo(
            title=title,
            price=price,
            currency=currency,
            was_price=was_price,
            price_from=price_from,
            locale=locale,
            features=features,
            brand=brand,
            preset=preset,
            template=template,
            seconds=seconds,
        )
        if not queue:
            self._executor.require_scratch()
        job = promos.submit_promo(
            self.backend,
            self.caller,
            promo,
            _sources(sources),
            options=_job_options(budget, reference, expires_at),
            key=key,
            dispatch=Dispatch.QUEUE if queue else Dispatch.FOREGROUND,
        )
        return job if queue else self._run_here(job)

    def preview(
        self,
        sources: StrPath | Iterable[StrPath],
        destination: StrPath,
        *,
        on_warning: Warn = lambda _: None,
        **look: Any,
    ) -> Path:
        """Draw the video's scenes on one sheet, without a job. *look* is as for `submit`.

        *on_warning* is given each warning that the job would get.
        """
        spec = promos.promo_spec(self.backend, self.caller, self._promo(**look), _sources(sources))
        media, max_bytes = self._executor.media[Kind.PROMO], self.backend.settings.budget.max_source_bytes
        sheet = Path(destination)
        for warning in draw_preview(self.backend, self.caller, media, spec, sheet, max_bytes=max_bytes):
            on_warning(warning)
        return sheet

    def batch(self, feed: StrPath, output: StrPath | None = None, **options: Any) -> BatchReport:
        """Render a feed's new and changed listings, and return when the batch has ended or paused.

        *options* are the fields of `BatchRequest` and `FeedOptions`, such as `currency`, `preset` and
        `limit`, with *brand* as the path of a brand kit, and `image_root`.
        """
        from cutline.features.batches.service.running import run_feed

        return run_feed(
            self.backend,
            self.caller,
            Path(_path_or_url(feed, "the feed")),
            Path(output) if output else None,
            options,
        )

    def generate(
        self,
        prompt: str,
        *,
        provider: str,
        model: str | None = None,
        image: StrPath | None = None,
        seconds: float | None = None,
        aspect: str | None = None,
        audio: bool | None = None,
        options: Mapping[str, Any] | None = None,
        deadline_seconds: float | None = None,
        deadline_policy: str | None = None,
        budget: BudgetRequest | Mapping[str, float | None] | None = None,
        reference: str | None = None,
        expires_at: datetime | str | None = None,
        key: str | None = None,
        queue: bool = False,
    ) -> JobView:
        """Start buying a clip from *provider*, and return at once. *key* and *queue* are as for `submit`.

        *image* is a file or URL that the clip starts from, and *options* go to the model as they are.
        """
        clip = {
            "provider": provider,
            "prompt": prompt,
            "model": model,
            "seconds": seconds,
            "aspect": aspect,
            "audio": audio,
            "options": dict(options or {}),
            "deadline_seconds": deadline_seconds,
            "deadline_policy": deadline_policy,
        }
        with validating("request"):
            request = ClipRequest.model_validate(clip)
        if not queue:
            self._executor.require_scratch()
        job = submit_generate(
            self.backend,
            self.caller,
            request,
            None if image is None else _source(image),
            options=_job_options(budget, reference, expires_at),
            key=key,
            dispatch=Dispatch.QUEUE if queue else Dispatch.FOREGROUND,
        )
        return job if queue else self._run_here(job)

    def retry(self, job: JobView | str, *, budget: Mapping[str, float | None] | None = None) -> JobView:
        """Start a new job with a finished one's request, and any limits in *budget* changed."""
        with validating("budget"):
            limits = BudgetRequest.model_validate(budget or {})
        return self.start(
            submitting.retry(
                self.backend, self.caller, _id(job), budget=limits, key=None, dispatch=Dispatch.FOREGROUND
            )
        )

    def start(self, job: JobView | str) -> JobView:
        """Run a job that was interrupted, or that is held after a restore.

        Raises:
            Conflict: It is a job for the workers, and has not ended.
        """
        job = jobs.resume_job(self.backend, self.caller, _id(job), Dispatch.FOREGROUND)
        if not self._foreground.start(job.id) and not job.state.is_terminal:
            raise Conflict(f"Job {job.id} belongs to the workers, or to a batch, and cannot be run here.")
        return job

    def wait(self, job: JobView | str, *, timeout: float | None = None) -> JobView:
        """The job once it has ended, in whatever state, and has been cleaned up after.

        A foreground job whose process has died is resumed here.

        Raises:
            TimeoutError: It has not ended within *timeout* seconds. It goes on.
        """
        job = self.get(job) if isinstance(job, str) else job
        self._foreground.wait(job.id, timeout=timeout)
        return self.get(job)

    def cancel(self, job: JobView | str, *, reason: str, note: str | None = None) -> JobView:
        """Ask the job to stop, and return at once. *reason* is a code of up to 40 of `a-z0-9_`."""
        with validating("cancellation"):
            cancellation = jobs.Cancellation(reason=reason, note=note)
        return jobs.cancel_job(self.backend, self.caller, _id(job), cancellation)

    def get(self, job: JobView | str) -> JobView:
        return jobs.get_job(self.backend, self.caller, _id(job))

    def jobs(
        self,
        *,
        state: State | None = None,
        kind: Kind | None = None,
        reference: str | None = None,
        limit: int = DEFAULT_PAGE_SIZE,
    ) -> list[JobView]:
        """The latest jobs, newest first."""
        wanted = JobFilter(state=state, kind=kind, reference=reference)
        return jobs.list_jobs(self.backend, self.caller, wanted, limit=limit).items

    def events(self, job: JobView | str) -> list[Event]:
        return jobs.job_events(self.backend, self.caller, _id(job))

    def explain(self, job: JobView | str) -> str:
        return explain_job(self.backend, self.caller, _id(job)).text

    def manifest(self, job: JobView | str) -> Manifest:
        return jobs.job_manifest(self.backend, self.caller, _id(job))

    def download(self, job: JobView | str, destination: StrPath) -> Path:
        """Save a succeeded job's video. An existing file is replaced only by the whole video."""
        outputs.save_published(self.backend, self.caller, _id(job), Path(destination))
        return Path(destination)

    def add_clips(
        self, paths: Iterable[StrPath], *, labels: Sequence[str] = (), wait: bool = False
    ) -> list[EntryView]:
        """Copy existing clips into the library. With *wait*, analyse them here instead of in a worker."""
        with Librarian(self.backend, actor=self.caller.actor) as librarian:
            given = [Path(_path_or_url(path, "a clip")) for path in _several(paths)]
            entries = [librarian.add(self.caller, path, labels=labels) for path in given]
            return [librarian.analyse(self.caller, entry.id) for entry in entries] if wait else entries

    def search(
        self, query: str = "", *, cursor: str | None = None, limit: int = DEFAULT_PAGE_SIZE, **filters: Any
    ) -> SearchResults:
        """Find clips. The *filters* are those of `/v1/search`, such as `missing=["terms apply"]`."""
        with validating("search"):
            wanted = Query(q=query, **filters)
        return search(self.backend, self.caller, wanted, cursor=cursor, limit=limit)

    def stats(self, **window: Any) -> Stats:
        """How this tenant's jobs have fared. *window* may have `hours` and `kind`."""
        from cutline.features.monitoring.chores.tallying import tally_all
        from cutline.features.monitoring.service.stats import get_stats
        from cutline.features.monitoring.service.window import Window

        tally_all(self.backend)
        with validating("window"):
            return get_stats(self.backend, self.caller, Window(**window))

    def replay(self, **proposal: Any) -> Replay:
        """What a budget's limits, or `deadline_seconds`, would have done to this tenant's recorded jobs."""
        from cutline.features.monitoring.service.replay import Proposal, replay_policy

        with validating("proposal"):
            return replay_policy(self.backend, self.caller, Proposal(**proposal))

    def close(self) -> None:
        """Wait for the jobs that were started here, and release everything. An interrupt cancels them.

        Raises:
            Unavailable: One of them could not be run here. It is still queued.
        """
        try:
            self._foreground.join()
        except BaseException:
            self._cancel_started()
            raise
        finally:
            self._foreground.close()
            self._executor.close()
            self.backend.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, raised: type[BaseException] | None, *_: object) -> None:
        try:
            if raised:
                self._cancel_started()
        finally:
            self.close()

    def _run_here(self, job: JobView) -> JobView:
        if job.held:
            raise Conflict(
                f"This key's job, {job.id}, is held after a restore. Resume it or cancel it.", code="held"
            )
        self._foreground.start(job.id)
        return job

    def _promo(self, *, brand: StrPath | None = None, features: Iterable[str] = (), **look: Any) -> Promo:
        look["features"] = [features] if isinstance(features, str) else list(features)
        look["brand"] = (
            promos.store_brand_kit(self.backend, self.caller, Path(_path_or_url(brand, "brand")))
            if brand
            else None
        )
        with validating("request"):
            return Promo.model_validate({"currency": defaults.DEFAULT_CURRENCY} | look)

    def _cancel_started(self) -> None:
        for job_id in self._foreground.unfinished:
            self.cancel(job_id, reason="interrupted")


def _id(job: JobView | str) -> str:
    return job if isinstance(job, str) else job.id


def _sources(given: StrPath | Iterable[StrPath]) -> list[Source]:
    return [_source(source) for source in _several(given)]


def _several(given: object) -> Iterable[object]:
    if isinstance(given, str | bytes | bytearray | IOBase) or not isinstance(given, Iterable):
        return [given]
    return given


def _source(given: object) -> Source:
    return promos.local_source(_path_or_url(given, "a source"))


def _path_or_url(given: object, name: str) -> str:
    text = os.fspath(given) if isinstance(given, PathLike) else given
    if not isinstance(text, str):
        raise InvalidInput(
            f"Wanted a path or a URL as {name}, got {type(given).__name__}. Save the data to a file first."
        )
    return text


def _job_options(budget: object, reference: str | None, expires_at: datetime | str | None) -> JobOptions:
    with validating("request"):
        return JobOptions.model_validate(
            {"budget": budget or {}, "reference": reference, "expires_at": expires_at}
        )
