"""What a tenant stores, against its quotas."""

from __future__ import annotations

from fastapi import APIRouter, FastAPI
from starlette.middleware import Middleware

from cutline.core.service.pages import DEFAULT_PAGE_SIZE, Items, Page
from cutline.features.quotas.incoming import Incoming
from cutline.features.quotas.records import StorageUse, StoredKind, StoredThing
from cutline.features.quotas.service import storage
from cutline.web.dependencies import AppBackend, CurrentCaller, Cursor, Limit, PathId
from cutline.web.problems import problems

router = APIRouter(prefix="/v1", tags=["storage"])


@router.get("/storage")
def get_storage_use(backend: AppBackend, caller: CurrentCaller) -> Items[StorageUse]:
    """The tenant's use and quotas. An installation's key gets every tenant's, largest first."""
    return storage.storage_use(backend, caller)


@router.get("/storage/{kind}")
def list_stored(
    backend: AppBackend,
    caller: CurrentCaller,
    kind: StoredKind,
    cursor: Cursor = None,
    limit: Limit = DEFAULT_PAGE_SIZE,
) -> Page[StoredThing]:
    """The tenant's things of one kind, with the bytes that deleting each would free."""
    return storage.list_stored(backend, caller, kind, cursor=cursor, limit=limit)


@router.delete("/storage/{kind}/{thing_id}", status_code=204, responses=problems(409))
def delete_stored(backend: AppBackend, caller: CurrentCaller, kind: StoredKind, thing_id: PathId) -> None:
    """Clips and videos need the operator role, feeds the admin role, and the rest the submitter role."""
    storage.delete_stored(backend, caller, kind, thing_id)


@router.post("/storage/cache/clear", status_code=204)
def clear_cache(backend: AppBackend, caller: CurrentCaller) -> None:
    """Delete all the tenant's cached pictures. Jobs make again what they need. Needs the submitter role."""
    storage.clear_cache(backend, caller)


def extend(app: FastAPI) -> None:
    app.user_middleware.append(Middleware(Incoming, settings=app.state.backend.settings))
