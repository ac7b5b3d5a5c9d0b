"""What an operator can do about remote work. It is all audited, and none of it changes a job's state."""

from __future__ import annotations

import json
from typing import Any

from pydantic import BaseModel, ConfigDict, Field

from cutline.base.errors import InvalidInput, NotFound
from cutline.base.validation import worded
from cutline.core.access.caller import Caller, Role
from cutline.core.backend import Backend
from cutline.core.jobs.record import Job, KeptObject
from cutline.core.service import jobs
from cutline.core.service.views import JobView
from cutline.core.store.jobs import get_job
from cutline.core.store.objects import find_object
from cutline.core.store.trail import count_events, lock_job
from cutline.features.generate.chores.late import fetch_late_result
from cutline.features.generate.chores.reconciler import BRIEF_SECONDS, DOWNLOAD_SECONDS, VISIT_SECONDS, visit
from cutline.features.generate.records import Kept, Late, Remote
from cutline.features.generate.service.spec import working_provider
from cutline.features.generate.store import purchases
from cutline.features.generate.store.remote import audit, get_remote
from cutline.providers.protocol import Call, Handle, Provider, ProviderError

# For each actor: a player that seeks asks for the clip again and again.
MAX_DOWNLOAD_EVENTS = 5


class Attachment(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", str_strip_whitespace=True)

    remote_id: str = Field(
        max_length=200,
        pattern=worded(
            r"^\.*[!-\-/-~][!-~]*$", "the provider's id, in ASCII with no spaces, and not dots alone"
        ),
        description="As the provider shows it.",
    )


def attach_remote_id(backend: Backend, caller: Caller, job_id: str, attachment: Attachment) -> JobView:
    """Name the provider's job that a submit of unknown outcome made.

    If the job has ended, that work is then cancelled, or its clip kept as a late result.

    Raises:
        Conflict: The job has no such submit, or another job holds this id.
        InvalidInput: The provider knows no job with this id.
    """
    job, remote = _operated(backend, caller, job_id)
    if remote.remote_id != attachment.remote_id:
        with backend.database.read() as tx:
            purchases.require_attachable(tx, remote, attachment.remote_id)
        _require_known(_provider(backend, remote), remote, attachment.remote_id)
        with backend.database.write() as tx:
            purchases.attach_by_hand(tx, job.id, attachment.remote_id, actor=caller.actor)
    for downloads in (False, True):
        visit(backend, job.id, seconds=BRIEF_SECONDS, downloads=downloads)
    return jobs.get_job(backend, caller, job.id)


def late_result(backend: Backend, caller: Caller, job_id: str) -> KeptObject:
    """The clip that was paid for and not published; fetched now, if the reconciler has not managed to."""
    job, remote = _operated(backend, caller, job_id)
    if remote.late in (Late.PENDING, Late.LOST) and not job.erased_at:
        fetch_late_result(
            backend, _provider(backend, remote), remote, seconds=DOWNLOAD_SECONDS, operator=caller.actor
        )
    with backend.database.write() as tx:
        job = lock_job(tx, job.id)
        if job.erased_at or (kept := find_object(tx, job.id, Kept.LATE_RESULT)) is None:
            gone = " any more" if job.erased_at or remote.late is Late.KEPT else ""
            raise NotFound(f"Job {job.id} has no late result{gone}.", code="no_late_result")
        if count_events(tx, job.id, "late_result.downloaded", actor=caller.actor) < MAX_DOWNLOAD_EVENTS:
            audit(tx, remote, "late_result.downloaded", {"bytes": kept.bytes}, actor=caller.actor)
    return kept


def diagnostic(backend: Backend, caller: Caller, job_id: str) -> dict[str, Any]:
    """The record that was stored when the job timed out."""
    with backend.database.read() as tx:
        job = get_job(tx, job_id, tenant=caller.scope)
        kept = None if job.erased_at else find_object(tx, job.id, Kept.DIAGNOSTIC)
    if kept is None:
        raise NotFound(
            f"Job {job.id} has no diagnostic record; one is kept for a while after a provider timeout.",
            code="no_diagnostic",
        )
    record: dict[str, Any] = json.loads(b"".join(backend.storage.read(kept.key)))
    return record


def _operated(backend: Backend, caller: Caller, job_id: str) -> tuple[Job, Remote]:
    caller.require(Role.OPERATOR)
    with backend.database.read() as tx:
        job = get_job(tx, job_id, tenant=caller.scope)
        return job, get_remote(tx, job.id)


def _provider(backend: Backend, remote: Remote) -> Provider:
    from cutline.providers.adapters import open_provider  # Loads the HTTP client.

    table = working_provider(backend.settings, remote.provider)
    return open_provider(remote.provider, table, backend.settings.allow_list)


def _require_known(provider: Provider, remote: Remote, remote_id: str) -> None:
    """An id can be attached only once, so a mistyped one must not get that far."""
    try:
        provider.status(Handle(id=remote_id, model=remote.model), Call(seconds=VISIT_SECONDS))
    except ProviderError as error:
        if error.status in (400, 404, 422):
            raise InvalidInput(
                f"{remote.provider} knows no job {remote_id}.", code="unknown_remote_id"
            ) from None
        raise
