"""Making, listing and revoking links."""

from __future__ import annotations

import re
import secrets
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from typing import Annotated

from pydantic import AwareDatetime, Field

from cutline.base.errors import Conflict, Forbidden, InvalidInput, NotFound
from cutline.base.flag import Flag
from cutline.base.validation import Strict
from cutline.core.access.caller import Caller, Role
from cutline.core.backend import Backend
from cutline.core.jobs.names import new_id
from cutline.core.jobs.record import Job
from cutline.core.service.pages import DEFAULT_PAGE_SIZE, Page, page_of
from cutline.core.store.database import Transaction
from cutline.core.store.jobs import get_job
from cutline.core.store.trail import lock_job
from cutline.features.batches.store.listings import version_of
from cutline.features.links import references, store
from cutline.features.links.records import Link, Status
from cutline.features.links.service.targets import targets
from cutline.features.links.service.views import PREFIX, Address, LinkView, view_links

SECRET_BYTES = 20
MAX_LINKS_PER_JOB = 200
MAX_LIFETIME = timedelta(days=36_525)

_CAUSES = {
    Status.PENDING: "it is waiting for approval",
    Status.REJECTED: "it was rejected",
    Status.WITHDRAWN: "it was withdrawn",
    Status.REMOVED: "it is no longer stored",
    Status.UNLISTED: "its listing, or that of a video in it, is withdrawn",
    Status.OUTDATED: "its listing, or that of a video in it, now has another price or other words",
    Status.SALE_ENDED: "its sale or its `expires_at`, or that of a video in it, is over",
}


class LinkRequest(Strict):
    follow: bool = Field(
        False, description="Serve the current, approved video of this listing and preset, whichever that is."
    )
    expires_at: Annotated[AwareDatetime | None, Flag(metavar="TIME")] = Field(
        None, description="When the link stops, such as 2027-01-31T23:59+01:00."
    )


def create_link(
    backend: Backend, caller: Caller, job_id: str, request: LinkRequest, address: Address
) -> LinkView:
    """Each plain link is a new one. Asking again for one that follows gives the same link.

    Raises:
        InvalidInput: The time has passed, or the job has nothing to follow.
        Conflict: The job is erased, or a plain link could not serve its video now.
    """
    caller.require(Role.SUBMITTER)
    with backend.database.write() as tx:
        job = get_job(tx, job_id, tenant=caller.scope)
        require_own(caller, job.created_by, "Making a link to another key's video")
        if request.expires_at and not tx.now < request.expires_at < tx.now + MAX_LIFETIME:
            raise InvalidInput(f"expires_at must be within 100 years after now, {tx.now:%Y-%m-%dT%H:%M:%SZ}.")
        if job.batch_id:
            tx.serialize(f"batches:{job.tenant}")
        job = lock_job(tx, job.id)
        if job.erased_at:
            raise Conflict(f"Job {job.id} was erased.", code="video_removed")
        link = new_link(tx, caller, job, expires_at=request.expires_at)
        link = _following(tx, link, job) if request.follow else _plain(tx, link, job)
        same = (one for one in store.following(tx, [link.subject or ""]) if one.preset == link.preset)
        if earlier := next((one for one in same if one.expires_at == link.expires_at), None):
            return view_links(tx, [earlier], address, caller)[0]
        if store.count_of_job(tx, job.id) >= MAX_LINKS_PER_JOB:
            message = f"Job {job.id} has had {MAX_LINKS_PER_JOB} links, which is the limit."
            raise Conflict(message, code="too_many_links")
        store.add(tx, link, job)
        return view_links(tx, [link], address, caller)[0]


def new_link(tx: Transaction, caller: Caller, job: Job, *, expires_at: datetime | None = None) -> Link:
    return Link(
        id=new_id("link"),
        tenant=job.tenant,
        secret=secrets.token_hex(SECRET_BYTES),
        job_id=job.id,
        expires_at=expires_at and expires_at.astimezone(UTC),
        created_by=caller.actor,
        created_at=tx.now,
    )


def require_own(caller: Caller, made_by: str, action: str) -> None:
    caller.require(Role.SUBMITTER)
    if made_by != caller.actor and not caller.has(Role.OPERATOR):
        raise Forbidden(f"{action} needs the operator role.")


def _plain(tx: Transaction, link: Link, job: Job) -> Link:
    if not job.output:
        raise Conflict(f"Job {job.id} has no video: it is {job.state}.", code="not_published")
    if (status := targets(tx, [link])[0].status) is not Status.SERVING:
        message = f"The video of job {job.id} cannot be made public: {_CAUSES[status]}."
        raise Conflict(message, code=f"video_{status}")
    return link


def _following(tx: Transaction, link: Link, job: Job) -> Link:
    subject, preset = _subject(tx, job)
    if subject is None:
        message = f"Job {job.id} has no reference, so there is nothing to follow. Make a plain link."
        raise InvalidInput(message, code="nothing_to_follow")
    link = replace(link, subject=subject, preset=preset)
    if job.batch_id:
        return link
    tx.serialize(f"links:{subject}")
    history = {
        one.id: one for one in [*store.namesakes(tx, job), job] if references.subject_of(one) == subject
    }
    repeats = {one.id: one.retry_of or "" for one in history.values() if store.is_repeat(tx, one)}
    # A try that is gone speaks through its retry, from its own place in the order.
    places = {job_id: earlier for job_id, earlier in repeats.items() if earlier not in history}
    for one in sorted(history.values(), key=lambda one: (places.get(one.id, one.id), one.id)):
        stated = history.get(link.stated_by or "")
        link = references.after(link, stated, one, is_repeat=bool(stated) and repeats.get(one.id) in history)
    return link


def _subject(tx: Transaction, job: Job) -> tuple[str | None, str | None]:
    """What a link from this job would follow, and its preset where the subject does not say that."""
    if job.batch_id:
        return version_of(tx, job.id)[0], None
    return (references.subject_of(job), references.preset_of(job)) if job.reference else (None, None)


def list_links(
    backend: Backend,
    caller: Caller,
    address: Address,
    *,
    job_id: str | None = None,
    cursor: str | None = None,
    limit: int = DEFAULT_PAGE_SIZE,
) -> Page[LinkView]:
    """Newest first. A job's links include those that follow its listing."""
    caller.require(Role.SUBMITTER)
    with backend.database.read() as tx:
        job = None if job_id is None else get_job(tx, job_id, tenant=caller.scope)
        of = [store.of_job(job.id, *_subject(tx, job))] if job else []
        found = store.list_links(tx, caller.scope, *of, before=cursor, limit=limit + 1)
        return page_of(view_links(tx, found, address, caller), limit, lambda link: link.id)


def get_link(backend: Backend, caller: Caller, link_id: str, address: Address) -> LinkView:
    caller.require(Role.SUBMITTER)
    with backend.database.read() as tx:
        return view_links(tx, [store.get_link(tx, link_id, tenant=caller.scope)], address, caller)[0]


def id_of_link(backend: Backend, given: str) -> str:
    """Whoever finds a link where it should not be has its address, not its id."""
    if not (secret := re.search(f"{PREFIX}/([0-9a-f]+)/", given)):
        return given
    with backend.database.read() as tx:
        if (link := store.by_secret(tx, secret[1])) is None:
            raise NotFound("No link has this address.")
    return link.id


def revoke_link(backend: Backend, caller: Caller, link_id: str, address: Address) -> LinkView:
    """For good. A repeat changes nothing."""
    with backend.database.write() as tx:
        link = store.get_link(tx, link_id, tenant=caller.scope)
        require_own(caller, link.created_by, "Revoking a link that another key made")
        store.revoke(tx, link, actor=caller.actor)
    return get_link(backend, caller, link_id, address)


def reinstate_links(backend: Backend, caller: Caller) -> int:
    """Let the links that a restore suspended serve again, and return how many."""
    caller.require(Role.ADMIN)
    with backend.database.write() as tx:
        return store.set_suspended(tx, caller.scope, False)
