"""The index of the asset cache, and each job's sources and manifest."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import sqlalchemy as sa

from cutline.core.jobs.record import Job
from cutline.core.store.database import Transaction
from cutline.core.store.retention import Old
from cutline.features.images.tables.assets import assets, job_sources, manifests
from cutline.features.quotas.store.things import Things


@dataclass(frozen=True, kw_only=True)
class FetchedSource:
    source_id: str  # The SHA-256 of its bytes.
    bytes: int


@dataclass(frozen=True, kw_only=True)
class CachedAsset:
    source_id: str
    recipe: str
    key: str
    selection: Mapping[str, Any]
    finding: Mapping[str, Any] | None  # What the source shows. It is stored inside the selection.


def record_sources(tx: Transaction, job: Job, sources: Mapping[int, FetchedSource]) -> None:
    tx.execute(sa.delete(job_sources).where(job_sources.c.job_id == job.id))
    rows = [
        {"job_id": job.id, "tenant": job.tenant, "position": position, **vars(source)}
        for position, source in sources.items()
    ]
    tx.execute(sa.insert(job_sources), rows)


def recorded_sources(tx: Transaction, job_id: str) -> dict[int, FetchedSource]:
    rows = tx.execute(sa.select(job_sources).where(job_sources.c.job_id == job_id))
    return {row.position: FetchedSource(source_id=row.source_id, bytes=row.bytes) for row in rows}


def use_assets(tx: Transaction, tenant: str, wanted: Collection[tuple[str, str]]) -> list[CachedAsset]:
    """The cached assets with these source ids and recipes; using one restarts its retention period."""
    query = (
        sa.update(assets)
        .where(assets.c.tenant == tenant, assets.c.source_id.in_({source_id for source_id, _ in wanted}))
        .where(sa.tuple_(assets.c.source_id, assets.c.recipe).in_(list(wanted)))
        .values(used_at=tx.now)
        .returning(assets.c.source_id, assets.c.recipe, assets.c.key, assets.c.selection)
    )
    return [
        CachedAsset(finding=row.selection.pop("finding", None), **row._mapping) for row in tx.execute(query)
    ]


def cached_findings(tx: Transaction, tenant: str, source_ids: Collection[str]) -> list[tuple[str, Any]]:
    """What was found in these sources, with whichever of their assets it was cached."""
    query = sa.select(assets.c.source_id, assets.c.selection["finding"])
    rows = tx.execute(query.where(assets.c.tenant == tenant, assets.c.source_id.in_(source_ids)))
    return [(source_id, finding) for source_id, finding in rows if finding]


def add_asset(tx: Transaction, tenant: str, asset: CachedAsset) -> None:
    selection = {**asset.selection, "finding": asset.finding} if asset.finding else asset.selection
    latest = {"key": asset.key, "selection": selection, "used_at": tx.now}
    insert = tx.upsert(assets).values(tenant=tenant, source_id=asset.source_id, recipe=asset.recipe, **latest)
    tx.execute(insert.on_conflict_do_update(index_elements=list(assets.primary_key), set_=latest))


def record_manifest(tx: Transaction, job: Job, manifest: Mapping[str, Any]) -> None:
    insert = tx.upsert(manifests).values(job_id=job.id, tenant=job.tenant, manifest=manifest)
    tx.execute(insert.on_conflict_do_update(index_elements=["job_id"], set_={"manifest": manifest}))


def read_manifest(tx: Transaction, job_id: str) -> Mapping[str, Any] | None:
    manifest: Mapping[str, Any] | None = tx.scalar(
        sa.select(manifests.c.manifest).where(manifests.c.job_id == job_id)
    )
    return manifest


def old_assets(tx: Transaction, old: Old, limit: int) -> list[str]:
    return list(tx.scalars(sa.select(assets.c.key).where(old(assets.c.used_at)).limit(limit)))


def forget_assets(tx: Transaction, keys: list[str], before: datetime) -> None:
    """One that was used meanwhile keeps its row, since its user may have stored the file again."""
    tx.execute(sa.delete(assets).where(assets.c.used_at <= before, assets.c.key.in_(keys)))


def forget_cached(tx: Transaction, tenant: str, source_id: str) -> None:
    tx.execute(sa.delete(assets).filter_by(tenant=tenant, source_id=source_id))


def any_old_assets(tx: Transaction, old: Old) -> bool:
    return bool(old_assets(tx, old, 1))


def stored_assets(tenant: str) -> Things:
    cached = sa.func.coalesce(sa.func.sum(assets.c.selection[("chosen", "bytes")].as_integer()), 0)
    query = sa.select(assets.c.source_id, sa.null(), cached, sa.func.max(assets.c.used_at))
    return query.where(assets.c.tenant == tenant).group_by(assets.c.source_id)
