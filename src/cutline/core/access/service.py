"""Making, revoking and recognising API keys."""

from __future__ import annotations

import secrets
from datetime import datetime
from typing import Annotated

from pydantic import ConfigDict, Field, StringConstraints

from cutline.base.errors import CutlineError, Forbidden, InvalidInput, QuotaExceeded
from cutline.base.text import digest
from cutline.base.validation import Strict, validating, worded
from cutline.core.access import store
from cutline.core.access.caller import Caller, Role
from cutline.core.access.store import KeyView
from cutline.core.backend import Backend
from cutline.core.jobs.names import DEFAULT_TENANT, SYSTEM_ACTOR, Tenant, new_id
from cutline.core.jobs.options import Moment
from cutline.core.service.pages import DEFAULT_PAGE_SIZE, Page, page_of
from cutline.core.store.database import Transaction

KEY_PREFIX = "cutline_"
KEY_BYTES = 24
HINT_CHARACTERS = 4
MAX_LIVE_KEYS_PER_TENANT = 1000

KeyName = Annotated[
    str,
    StringConstraints(
        min_length=1,
        max_length=64,
        pattern=worded(r"^[^\x00-\x1f\x7f-\x9f]*$", "one line, with no tab or other control character"),
    ),
]


class Unauthenticated(CutlineError):
    """No key came, or one that is unknown, revoked or expired."""

    code = "unauthenticated"


class KeyRequest(Strict):
    name: KeyName = Field(description="What the key is for. Trails show it, and it cannot be erased there.")
    role: Role
    tenant: Tenant | None = Field(
        None, description="By default, what the caller sees: its tenant, or the whole installation."
    )
    expires_at: Moment | None = Field(
        None, description="When it stops working. By default never, or with the key that makes it."
    )


class NewKey(KeyView):
    model_config = ConfigDict(title="NewKey")

    key: str = Field(repr=False, description="The secret. It is not stored, and is shown only this once.")


def create_key(
    backend: Backend, caller: Caller, request: KeyRequest, *, caller_expires_at: datetime | None = None
) -> NewKey:
    caller.require(Role.ADMIN)
    tenant = request.tenant or caller.scope
    if caller.scope not in (None, tenant):
        raise Forbidden(f"An admin of tenant {caller.tenant} can make keys only for that tenant.")
    expires_at = request.expires_at or caller_expires_at
    if expires_at and caller_expires_at and expires_at > caller_expires_at:
        raise Forbidden(
            f"This key expires at {_shown(caller_expires_at)}, and can make none that outlives it."
        )
    with backend.database.write() as tx:
        tx.serialize("keys")
        if expires_at and expires_at <= tx.now:
            raise InvalidInput(f"Wanted an expires_at in the future, got {_shown(expires_at)}.")
        if tenant and store.count_live_keys(tx, tenant) >= MAX_LIVE_KEYS_PER_TENANT:
            raise QuotaExceeded(
                f"Tenant {tenant} already has {MAX_LIVE_KEYS_PER_TENANT} keys; revoke one first.",
                code="too_many_keys",
            )
        return _mint(
            tx, name=request.name, role=request.role, tenant=tenant, actor=caller.actor, expires_at=expires_at
        )


def create_first_key(backend: Backend) -> NewKey | None:
    """An admin key to the whole installation, unless there ever was one. Of many callers, one gets it."""
    with backend.database.write() as tx:
        tx.serialize("keys")
        if store.had_installation_key(tx, Role.ADMIN):
            return None
        return _mint(tx, name="admin", role=Role.ADMIN, tenant=None, actor=SYSTEM_ACTOR)


def list_keys(
    backend: Backend, caller: Caller, *, cursor: str | None = None, limit: int = DEFAULT_PAGE_SIZE
) -> Page[KeyView]:
    """Newest first, revoked ones too."""
    caller.require(Role.ADMIN)
    with backend.database.read() as tx:
        found = store.list_keys(tx, caller.scope, before=cursor, limit=limit + 1)
    return page_of(found, limit, lambda key: key.id)


def revoke_key(backend: Backend, caller: Caller, key_id: str) -> KeyView:
    """No request is admitted with the key once this returns. Its jobs go on."""
    caller.require(Role.ADMIN)
    with backend.database.write() as tx:
        store.revoke_key(tx, store.get_key(tx, key_id, tenant=caller.scope).id, actor=caller.actor)
        return store.get_key(tx, key_id)


def recognise(backend: Backend, secret: str) -> KeyView:
    """The live key with this secret. Nothing is cached, so a revocation holds on every server at once."""
    with backend.database.read() as tx:
        return _require_live(tx, store.find_unrevoked_key(tx, digest(secret)))


def live_key(backend: Backend, key_id: str) -> KeyView:
    """The key that something else, such as a session, stands for."""
    with backend.database.read() as tx:
        return _require_live(tx, store.get_key(tx, key_id))


def caller_for(key: KeyView, tenant: str | None = None) -> Caller:
    """Who *key* is. An installation's key that names a *tenant* acts as a key of that tenant would."""
    if key.tenant and tenant not in (None, key.tenant):
        raise Forbidden(f"This key acts only for tenant {key.tenant}.")
    acts_for = key.tenant or tenant
    with validating("tenant"):
        return Caller(
            actor=key.actor,
            role=key.role,
            tenant=DEFAULT_TENANT if acts_for is None else acts_for,
            all_tenants=acts_for is None,
        )


def _require_live(tx: Transaction, key: KeyView | None) -> KeyView:
    if key is None or key.revoked_at:
        raise Unauthenticated("The key is unknown or revoked.")
    if key.expires_at and key.expires_at <= tx.now:
        raise Unauthenticated(f"The key expired at {_shown(key.expires_at)}.")
    return key


def _shown(moment: datetime) -> str:
    return f"{moment:%Y-%m-%d %H:%M:%S} UTC"


def _mint(
    tx: Transaction,
    *,
    name: str,
    role: Role,
    tenant: str | None,
    actor: str,
    expires_at: datetime | None = None,
) -> NewKey:
    secret = KEY_PREFIX + secrets.token_hex(KEY_BYTES)
    key = store.add_key(
        tx,
        id=new_id("key"),
        tenant=tenant,
        name=name,
        role=role,
        secret_hash=digest(secret),
        hint=secret[-HINT_CHARACTERS:],
        created_by=actor,
        expires_at=expires_at,
    )
    return NewKey(key=secret, **vars(key))
