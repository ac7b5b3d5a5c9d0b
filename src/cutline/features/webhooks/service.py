"""A tenant's signing secret, and what became of a job's webhook."""

from __future__ import annotations

from datetime import datetime, timedelta

from pydantic import BaseModel, Field

from cutline.base.errors import Conflict, NotFound
from cutline.base.validation import NO_NUL, Strict
from cutline.core.access.caller import Caller, Role
from cutline.core.backend import Backend
from cutline.core.store.database import Transaction
from cutline.core.store.jobs import get_job
from cutline.core.store.trail import lock_job
from cutline.features.webhooks import store
from cutline.features.webhooks.store import WebhookState
from cutline.fetching.sources import check_url

DEFAULT_OVERLAP_HOURS = 24
MAX_OVERLAP_HOURS = 720


class WebhookSecret(BaseModel):
    tenant: str
    secret: str = Field(repr=False, description="Give it to a Standard Webhooks library as it is.")
    created_at: datetime
    previous_until: datetime | None = Field(description="Until when the secret before it also signs.")


class Rotation(Strict):
    overlap_hours: float = Field(
        DEFAULT_OVERLAP_HOURS,
        ge=0,
        le=MAX_OVERLAP_HOURS,
        description="How long the old secret goes on signing beside the new one; 0 ends it at once.",
    )


class TenantUrl(Strict):
    url: str | None = Field(
        max_length=2048, pattern=NO_NUL, description="Told of every decision; null for none."
    )


class Delivery(BaseModel):
    id: str = Field(description="The `webhook-id` header, which is the same in every attempt.")
    job_id: str
    decision: int | None = Field(description="The `seq` of the event that it tells of; null for the ending.")
    to_tenant: bool = Field(description="It goes to the tenant's URL, and not to the job's.")
    state: WebhookState
    attempts: int
    due_at: datetime | None = Field(description="When the next attempt may start.")
    last_attempt_at: datetime | None
    last_status: int | None = Field(description="The receiver's last HTTP status.")
    last_error: str | None = Field(description="A code, such as `refused` or `address_refused`.")


class WebhookDelivery(Delivery):
    """A job's first webhook, which is that of its ending if it has one."""

    others: list[Delivery] = Field(description="Those that tell of decisions.")


def get_tenant_url(backend: Backend, caller: Caller) -> TenantUrl:
    caller.require(Role.ADMIN)
    with backend.database.read() as tx:
        return TenantUrl(url=store.tenant_url(tx, caller.tenant))


def set_tenant_url(backend: Backend, caller: Caller, wanted: TenantUrl) -> TenantUrl:
    caller.require(Role.ADMIN)
    url = None if wanted.url is None else check_url(wanted.url)
    with backend.database.write() as tx:
        store.set_tenant_url(tx, caller.tenant, url)
    return TenantUrl(url=url)


def webhook_secret(backend: Backend, caller: Caller) -> WebhookSecret:
    caller.require(Role.ADMIN)
    with backend.database.write() as tx:
        return WebhookSecret.model_validate(vars(store.secret_of(tx, caller.tenant)))


def rotate_webhook_secret(backend: Backend, caller: Caller, rotation: Rotation) -> WebhookSecret:
    caller.require(Role.ADMIN)
    with backend.database.write() as tx:
        secret = store.rotate_secret(tx, caller.tenant, overlap=timedelta(hours=rotation.overlap_hours))
    return WebhookSecret.model_validate(vars(secret))


def job_webhook(backend: Backend, caller: Caller, job_id: str) -> WebhookDelivery:
    with backend.database.read() as tx:
        return _delivery(tx, get_job(tx, job_id, tenant=caller.scope).id)


def resend_webhook(backend: Backend, caller: Caller, job_id: str) -> WebhookDelivery:
    """Send the ending again now, and any decision that did not arrive, under the same ids."""
    caller.require(Role.OPERATOR)
    with backend.database.write() as tx:
        job = lock_job(tx, get_job(tx, job_id, tenant=caller.scope).id)
        if job.erased_at:
            raise Conflict(f"Job {job.id} was erased, and its webhook URL with it.", code="erased")
        store.start_over(tx, job.id)
        return _delivery(tx, job.id)


def _delivery(tx: Transaction, job_id: str) -> WebhookDelivery:
    found = [{**vars(one), "decision": one.decision or None} for one in store.webhooks_of(tx, job_id)]
    if not found:
        raise NotFound(f"Job {job_id} has no webhook URL, or has not ended.", code="no_webhook")
    return WebhookDelivery.model_validate({**found[0], "others": found[1:]})
