"""What a feature adds to the core's work. Each hook does nothing unless the feature sets it."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from datetime import datetime
from functools import cache
from typing import TYPE_CHECKING, Any

from cutline.core import registry

if TYPE_CHECKING:
    from pydantic import BaseModel

    from cutline.core.access.caller import Caller
    from cutline.core.audit.store import Beside
    from cutline.core.backend import Backend
    from cutline.core.chores.retention import Expiry
    from cutline.core.chores.schedule import Chore
    from cutline.core.execution.publishing import Video
    from cutline.core.jobs.events import Event
    from cutline.core.jobs.record import Job, NewJob
    from cutline.core.service.views import JobView
    from cutline.core.settings import Settings
    from cutline.core.store.database import Condition, Database, Moment, Transaction
    from cutline.core.store.inventory import NamedFile
    from cutline.core.store.visibility import JobId, Word

Vet = Callable[[Mapping[str, Any]], None]


def _nothing(*_: object) -> None:
    pass


def _none_of(*_: object) -> tuple[()]:
    return ()


def _empty(*_: object) -> dict[str, Any]:
    return {}


@dataclass(frozen=True, kw_only=True)
class Hooks:
    """A hook that gets a transaction runs inside the core's own, with the job locked, and commits with it."""

    # A job's life.
    # May refuse a caller's new work, given as its spec, by raising.
    admit: Callable[[Backend, Transaction, Caller, Mapping[str, Any]], None] = _nothing
    # A tenant's own checks of a spec, which run when work is asked for and again before it starts.
    vets: Callable[[Transaction, str], Iterable[Vet]] = _none_of
    # May refuse a job by raising: when a caller asks for it, and again as an attempt starts.
    may_start: Callable[[Transaction, Settings, Job], None] = _nothing
    # May create the retry of the given job in its own way, within a limit on waiting jobs.
    create_retry: Callable[[Transaction, Job, NewJob, int | None], Job | None] = _nothing
    # For a job that the feature starts and releases itself: why a person may not resume it alone.
    controls: Callable[[Job], str | None] = _nothing
    job_created: Callable[[Transaction, Job], None] = _nothing
    # Returns more detail for the event.
    attempt_ended: Callable[[Transaction, Job], Mapping[str, Any]] = _empty
    # Returns the job, if it changed it.
    job_ended: Callable[[Transaction, Job], Job | None] = _nothing
    video_published: Callable[[Transaction, Settings, Job, Video], None] = _nothing
    # An analysis has found text or speech in the video of the job with this id.
    words_found: Callable[[Transaction, str], None] = _nothing
    video_removed: Callable[[Transaction, str], None] = _nothing

    # Reading a job.
    job_fields: type[BaseModel] | None = None
    # The values of those fields, by job id. A job that is left out gets their defaults.
    view_jobs: Callable[[Transaction, Sequence[Job]], Mapping[str, Mapping[str, Any]]] = _empty
    explain: Callable[[Transaction, Job, Sequence[Event]], Iterable[str]] = _none_of
    # Sentences only for those who may see its video.
    explain_video: Callable[[Transaction, Job], Iterable[str]] = _none_of
    # What someone who saves its video should be told.
    cautions: Callable[[JobView], Iterable[str]] = _none_of
    # Any of these keeps the video of the job in that column from a caller; None is the public.
    hides_video: Callable[[Caller | None, JobId], Iterable[Condition]] = _none_of
    # Whether this tenant's work that has no video yet is for its maker alone, as far as the caller goes.
    hides_work: Callable[[Transaction, Settings, Caller, str], bool] = lambda *_: False
    # Another job, whose request is part of this one's.
    quoted_job: Callable[[Transaction, Job], Job | None] = _nothing
    # A word for what has been decided about that video, or NULL.
    video_standing: Callable[[JobId], Iterable[Word]] = _none_of
    # Rows that belong to a job, which `audit verify` holds to its trail.
    audited: Sequence[Beside] = ()

    # Background work.
    chores: Sequence[Chore] = ()
    # Runs for as long as a worker does. It can ask whether the installation has any work.
    beside_worker: Callable[[Backend, Callable[[], bool]], AbstractContextManager[object]] = lambda *_: (
        nullcontext()
    )
    # Any of these says that a chore has something to do by that moment.
    signs_of_work: Callable[[Moment], Iterable[Condition]] = _none_of
    # Any of these says that work from before that time is still to be done.
    unfinished_since: Callable[[datetime], Iterable[Condition]] = _none_of
    # The ids of a tenant's unfinished work, other than jobs, whose request holds this text; at most so many.
    work_naming: Callable[[Transaction, str, str, int], Iterable[str]] = _none_of

    # Retention. `prune` runs first, and returns how many of each thing it removed.
    prune: Callable[[Backend], Mapping[str, int]] = _empty
    expiries: Sequence[Expiry] = ()
    # Just before retention deletes the job's record.
    job_pruned: Callable[[Transaction, Job], None] = _nothing
    # Any of these keeps a job, with its trail, past its period.
    keeps_job: Callable[[Transaction], Iterable[Condition]] = _none_of
    # Any of these keeps the files of the job in that column past their period, but not from erasure.
    keeps_files: Callable[[JobId], Iterable[Condition]] = _none_of
    # Any of these keeps the job in that column, with all its files, from both retention and erasure.
    preserves_job: Callable[[JobId], Iterable[Condition]] = _none_of

    # Erasure.
    job_erased: Callable[[Transaction, Job], None] = _nothing
    # Removes the files that `job_erased` gave up, outside any transaction, and returns how many.
    purge_job: Callable[[Backend, Job], int] = lambda backend, job: 0
    before_erasing_tenant: Callable[[Backend, Caller, str], None] = _nothing
    tenant_erased: Callable[[Transaction, str], None] = _nothing
    # Clears erased text out of an index on SQLite, and names such indexes on PostgreSQL.
    scrub: Callable[[Database], None] = _nothing
    text_indexes: Sequence[str] = ()

    # Files, moves and restores. The areas are the feature's folders under each tenant's prefix.
    storage_areas: Sequence[str] = ()
    # All of them, or the newest so many.
    irreplaceable_files: Callable[[Transaction, int | None], Iterable[NamedFile]] = _none_of
    # What a job's ended executions left for its next one, by the job's id. The sweep spares these.
    drafts: Callable[[Transaction, str], Iterable[str]] = _none_of
    replaceable_files: Callable[[Transaction], Iterable[str]] = _none_of
    # After every table has been copied from the first database to the second.
    records_copied: Callable[[Transaction, Transaction], None] = _nothing
    # May return sentences for the person who restored.
    restored: Callable[[Transaction], Iterable[str] | None] = _nothing


@cache
def all_hooks() -> list[Hooks]:
    return [part.HOOKS for part in registry.parts("hooks")]


def cautions_of(job: JobView) -> list[str]:
    return [caution for hooks in all_hooks() for caution in hooks.cautions(job)]
