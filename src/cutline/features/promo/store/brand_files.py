"""The index of brand files. A row comes before its file, and goes after it."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from datetime import timedelta
from typing import Any

import sqlalchemy as sa

from cutline.core.hooks import all_hooks
from cutline.core.jobs.states import LIVE_STATES
from cutline.core.store.database import Condition, Transaction
from cutline.core.store.inventory import NamedFile
from cutline.core.store.preserving import require_unpreserved
from cutline.core.store.tables.jobs import jobs
from cutline.features.promo.tables import brand_files, brand_kits, brand_scans
from cutline.features.quotas.store.things import Things

REMOVAL_TIME = timedelta(minutes=5)  # The longest that removing one stored file is taken to last.


def is_scanned(tx: Transaction, tenant: str) -> bool:
    return tx.scalar(sa.select(brand_scans.c.tenant).where(brand_scans.c.tenant == tenant)) is not None


def record_scan(tx: Transaction, tenant: str, sizes: Mapping[str, int]) -> None:
    """Index the files that a search of the storage found, unless another process was quicker."""
    first = tx.upsert(brand_scans).values(tenant=tenant).on_conflict_do_nothing()
    if tx.execute(first.returning(brand_scans.c.tenant)).first():
        for file_id, size in sizes.items():
            row = {"tenant": tenant, "id": file_id, "bytes": size, "created_at": tx.now, "deleting": False}
            tx.execute(tx.upsert(brand_files).values(row).on_conflict_do_nothing())


def forget_scans(tx: Transaction) -> None:
    """Files that were stored after a backup have no rows in it, until their storage is searched again."""
    tx.execute(sa.delete(brand_scans))


def named_files(tx: Transaction, newest: int | None) -> Iterator[NamedFile]:
    """None counts among the *newest*, which identify a storage: any other has the same logo at that key."""
    if newest is not None:
        return
    # Any command may ask for the newest as it starts, and this loads the whole template language.
    from cutline.features.promo.records import brand_file_key

    query = sa.select(brand_files.c.tenant, brand_files.c.id).filter_by(deleting=False)
    for tenant, file_id in tx.execute(query):
        key = brand_file_key(tenant, file_id)
        yield NamedFile(tenant=tenant, owner=file_id, purpose="brand file", key=key)


def has_file(tx: Transaction, tenant: str, file_id: str) -> bool:
    """If it has, no deletion begins until *tx* ends."""
    query = sa.select(brand_files.c.id).filter_by(tenant=tenant, id=file_id, deleting=False)
    return tx.scalar(query.with_for_update()) is not None


def add_file(tx: Transaction, tenant: str, file_id: str, *, name: str | None, size: int) -> None:
    latest = {"name": name, "deleting": False}
    insert = tx.upsert(brand_files).values(tenant=tenant, id=file_id, bytes=size, created_at=tx.now, **latest)
    tx.execute(insert.on_conflict_do_update(index_elements=["tenant", "id"], set_=latest))


def begin_deletion(tx: Transaction, tenant: str, file_id: str) -> bool:
    """From here on no new work can name the file. False if there is none."""
    query = sa.update(brand_files).filter_by(tenant=tenant, id=file_id).values(deleting=True)
    return bool(tx.execute(query).rowcount)


def claim_removal(tx: Transaction, tenant: str, file_id: str) -> bool:
    """False if the file has been stored again. Otherwise its row's time says when the removal began."""
    query = sa.update(brand_files).filter_by(tenant=tenant, id=file_id, deleting=True)
    return bool(tx.execute(query.values(created_at=tx.now)).rowcount)


def is_being_removed(tx: Transaction, tenant: str, file_id: str) -> bool:
    query = sa.select(brand_files.c.deleting, brand_files.c.created_at).filter_by(tenant=tenant, id=file_id)
    row = tx.execute(query.with_for_update()).first()
    return bool(row and row.deleting and row.created_at > tx.now - REMOVAL_TIME)


def complete_deletion(tx: Transaction, tenant: str, file_id: str) -> None:
    tx.execute(sa.delete(brand_files).filter_by(tenant=tenant, id=file_id, deleting=True))


def forget_brand_files(tx: Transaction, tenant: str) -> None:
    tx.execute(sa.delete(brand_files).filter_by(tenant=tenant))


def require_unheld(tx: Transaction, tenant: str, file_id: str) -> None:
    require_unpreserved(tx, _holds(jobs.c.spec, f'"{file_id}"'), tenant=tenant)


def unfinished_users(tx: Transaction, tenant: str, file_id: str, limit: int) -> list[str]:
    """The ids of the jobs, and other work, that have not ended and whose requests name the file."""
    text = f'"{file_id}"'
    names_it = _holds(jobs.c.spec, text)
    query = sa.select(jobs.c.id).where(jobs.c.tenant == tenant, jobs.c.state.in_(LIVE_STATES), names_it)
    return [*_other_work(tx, tenant, text, limit), *sorted(tx.scalars(query.limit(limit)))][:limit]


def withdraw_recording(
    tx: Transaction, tenant: str, spec: Mapping[str, Any] | None, job_id: str = ""
) -> None:
    """Begin to delete the narration file of a job or batch that is going, unless something else names it."""
    spec = spec or {}
    file_id = (spec.get("finish") or spec).get("promo", {}).get("narration_file")
    if not (file_id and has_file(tx, tenant, file_id)):
        return
    text = f'"{file_id}"'
    other_job = sa.select(jobs.c.id).where(
        jobs.c.tenant == tenant, jobs.c.id != job_id, _holds(jobs.c.spec, text)
    )
    kit = sa.select(brand_kits.c.name).where(brand_kits.c.tenant == tenant, _holds(brand_kits.c.brand, text))
    if not (tx.scalar(other_job.limit(1)) or tx.scalar(kit.limit(1)) or _other_work(tx, tenant, text, 1)):
        begin_deletion(tx, tenant, file_id)


def being_deleted(tx: Transaction, tenant: str | None) -> list[tuple[str, str]]:
    """Tenants and ids."""
    query = sa.select(brand_files.c.tenant, brand_files.c.id).filter_by(deleting=True)
    return [(row.tenant, row.id) for row in tx.execute(query.filter_by(tenant=tenant) if tenant else query)]


def _holds(document: sa.Column[Any], text: str) -> Condition:
    return sa.cast(document, sa.Text).contains(text, autoescape=True)


def _other_work(tx: Transaction, tenant: str, text: str, limit: int) -> list[str]:
    return [found for hooks in all_hooks() for found in hooks.work_naming(tx, tenant, text, limit)]


def stored_brand_files(tenant: str) -> Things:
    return sa.select(*brand_files.c["id", "name", "bytes", "created_at"]).filter_by(tenant=tenant)
