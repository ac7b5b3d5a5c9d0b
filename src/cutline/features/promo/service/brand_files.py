"""Storing and deleting a brand's logo, font and music, and recordings of narration."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Any

from cutline.base.errors import Conflict, InvalidInput, NotFound, TooLarge, Unavailable
from cutline.base.paths import file_sha256
from cutline.core.access.caller import Caller, Role
from cutline.core.backend import Backend
from cutline.core.service.uploads import upload_name
from cutline.core.store.database import Transaction
from cutline.features.promo.records import brand_file_key
from cutline.features.promo.store import brand_files as store
from cutline.features.promo.store.brand_kits import read_kits
from cutline.features.quotas.service.admission import admit_upload
from cutline.features.quotas.settings import QUOTAS
from cutline.features.quotas.store import totals
from cutline.media.processes.pool import MediaPool
from cutline.media.processes.process import Supervision
from cutline.media.processes.tasks import TaskModule
from cutline.media.rendering.brand_kit import MAX_FILE_BYTES
from cutline.media.rendering.promo import BRAND_FILE_FIELDS

if TYPE_CHECKING:
    from cutline.media.rendering import tasks as rendering
else:
    rendering = TaskModule("cutline.media.rendering.tasks")

MAX_USERS_NAMED = 5


def store_brand_file(backend: Backend, caller: Caller, path: Path, *, name: str | None = None) -> str:
    """Returns the id by which a brand names the file. The same bytes are stored and counted once."""
    caller.require(Role.SUBMITTER)
    name, size = upload_name(name or path.name), path.stat().st_size
    file_id = file_sha256(path)
    count_earlier_brand_files(backend, caller.tenant)
    with backend.database.write() as tx:
        totals.lock_use(tx, caller.tenant, QUOTAS.of(backend.settings))
        if store.is_being_removed(tx, caller.tenant, file_id):  # That removal could take the new copy.
            raise Unavailable(f"An earlier copy of {name} is being deleted. Try again in a moment.")
        if not store.has_file(tx, caller.tenant, file_id):
            admit_upload(backend, tx, caller, name, size)
        store.add_file(tx, caller.tenant, file_id, name=name, size=size)
    backend.storage.put(brand_file_key(caller.tenant, file_id), path)
    return file_id


def check_brand_files(files: Mapping[str, tuple[Path, str]]) -> None:
    """Raise `InvalidInput` unless each use's file, given with its name, can be decoded as that."""
    with closing(MediaPool(1)) as media:
        for use, (path, name) in files.items():
            if path.stat().st_size > MAX_FILE_BYTES[use]:
                raise TooLarge(
                    f"Cannot use {name} as a brand's {use}: it is over {MAX_FILE_BYTES[use]:,} bytes."
                )
            media.call(Supervision(), rendering.check_brand_file, use, path, name=name)


def delete_brand_file(backend: Backend, caller: Caller, file_id: str) -> None:
    """Raises `Conflict`, naming them, while stored kits or work that has not ended need the file."""
    caller.require(Role.SUBMITTER)
    count_earlier_brand_files(backend, caller.tenant)
    with backend.database.write() as tx:
        totals.lock_use(tx, caller.tenant, QUOTAS.of(backend.settings))
        if not store.begin_deletion(tx, caller.tenant, file_id):
            raise NotFound(f"There is no brand file {file_id}.")
        if kits := [
            kit.name for kit in read_kits(tx, caller.tenant) if file_id in kit.brand.file_ids().values()
        ]:
            raise Conflict(
                f"Brand file {file_id} is needed by a brand kit: {_named(kits)}. Change or delete it.",
                code="in_use",
            )
        store.require_unheld(tx, caller.tenant, file_id)
        if users := store.unfinished_users(tx, caller.tenant, file_id, MAX_USERS_NAMED + 1):
            raise Conflict(
                f"Brand file {file_id} is needed by work that has not ended: {_named(users)}. "
                "Let that work finish, or cancel it.",
                code="in_use",
            )
    _remove(backend, caller.tenant, file_id)


def purge_recordings(backend: Backend, tenant: str | None = None) -> int:
    """Remove the files that went with their last job, for one tenant or all, and return how many."""
    with backend.database.read() as tx:
        files = store.being_deleted(tx, tenant)
    for owner, file_id in files:
        _remove(backend, owner, file_id)
    return len(files)


def _remove(backend: Backend, tenant: str, file_id: str) -> None:
    with backend.database.write() as tx:
        if not store.claim_removal(tx, tenant, file_id):
            return
    backend.storage.delete(brand_file_key(tenant, file_id))
    with backend.database.write() as tx:
        store.complete_deletion(tx, tenant, file_id)


def count_earlier_brand_files(backend: Backend, tenant: str) -> None:
    """Index, once, the files that were stored before they had rows. Call it outside any transaction."""
    with backend.database.read() as tx:
        if store.is_scanned(tx, tenant):
            return
    found = backend.storage.sizes(brand_file_key(tenant, "").rstrip("/"))
    with backend.database.write() as tx:
        store.record_scan(tx, tenant, {key.rpartition("/")[2]: size for key, size in found.items()})


def unknown_brand_file(field: str, file_id: str) -> InvalidInput:
    where = f"brand.{field}" if field in BRAND_FILE_FIELDS else field
    return InvalidInput(f"{where}: there is no brand file {file_id}.", code="unknown_brand_file")


def admit_brand(backend: Backend, tx: Transaction, caller: Caller, spec: Mapping[str, Any]) -> None:
    promo = spec.get("promo", {})
    files = {**(promo.get("brand") or {}), "narration_file": promo.get("narration_file")}
    hold_brand_files(backend, tx, caller, files)


def hold_brand_files(backend: Backend, tx: Transaction, caller: Caller, brand: Mapping[str, Any]) -> None:
    """Deleting a brand file takes the same lock, so either it sees this use, or this sees the deletion."""
    for field in filter(brand.get, (*BRAND_FILE_FIELDS, "narration_file")):
        totals.lock_use(tx, caller.tenant, QUOTAS.of(backend.settings))
        if not store.has_file(tx, caller.tenant, brand[field]) and store.is_scanned(tx, caller.tenant):
            raise unknown_brand_file(field, brand[field])


def _named(users: list[str]) -> str:
    return ", ".join(users[:MAX_USERS_NAMED]) + (" and more" if users[MAX_USERS_NAMED:] else "")
