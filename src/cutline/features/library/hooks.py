"""Keeps the library in step with published, erased and pruned videos."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import fields
from typing import TYPE_CHECKING, Any

from cutline.core.audit.store import Beside
from cutline.core.hooks import Hooks
from cutline.core.jobs.events import Event
from cutline.core.jobs.names import SYSTEM_ACTOR
from cutline.core.jobs.record import Job
from cutline.core.registry import later
from cutline.core.settings import Settings
from cutline.core.store.database import Transaction
from cutline.features.library.settings import TAGGING
from cutline.features.library.tables import library
from cutline.media.tagging.records import ANALYSES

if TYPE_CHECKING:
    from cutline.core.execution.publishing import Video
    from cutline.features.library.store import analyses, entries, search_index
else:
    analyses, entries, search_index = later(
        __package__, "store.analyses", "store.entries", "store.search_index"
    )


def _add_entry(tx: Transaction, settings: Settings, job: Job, video: Video) -> None:
    from cutline.features.library.records import NewEntry, Source

    new = NewEntry(**{field.name: getattr(video, field.name) for field in fields(NewEntry)})
    entry = entries.add_published(tx, job, new, Source(video.texts_source))
    analyses.request(tx, entry, ANALYSES, TAGGING.of(settings), actor=SYSTEM_ACTOR, priority=job.priority)


def _published_hash(events: Sequence[Event]) -> dict[str, Any]:
    return {"sha256": next(event for event in reversed(events) if event.to_state).detail.get("sha256")}


HOOKS = Hooks(
    video_published=_add_entry,
    video_removed=entries.remove_entry,
    audited=[Beside("library entry", library.c["job_id", "tenant", "sha256"], _published_hash)],
    job_erased=entries.erase,
    tenant_erased=entries.forget_tenant,
    scrub=search_index.scrub,
    text_indexes=["library_fts"],
    records_copied=entries.index_copied_entries,
)
