"""The embeddings of each entry's scenes. An entry from before they were kept has a row with no model."""

from __future__ import annotations

import secrets
from collections.abc import Collection, Iterator
from typing import Any, NamedTuple

import sqlalchemy as sa

from cutline.core.store.database import Condition, Transaction
from cutline.features.library.records import Entry
from cutline.features.library.tables import NO_MODEL, embeddings, search_rows
from cutline.media.tagging.records import Embeddings

SHARDS = 128


class Shard(NamedTuple):
    """Some of a tenant's embeddings by one model. Any change among them gives another *stamp*."""

    tenant: str
    model: str
    number: int
    stamp: tuple[int, int]


def row_of(entry: Entry, model: str, embedded: Embeddings) -> dict[str, Any]:
    place = {"shard": secrets.randbelow(SHARDS), "stamp": secrets.randbits(31)}
    return {"entry_id": entry.id, "tenant": entry.tenant, "model": model, **place, **dict(embedded)}


def replace(tx: Transaction, entry: Entry, model: str, embedded: Embeddings) -> None:
    tx.execute(sa.delete(embeddings).where(embeddings.c.entry_id == entry.id))
    tx.execute(sa.insert(embeddings), row_of(entry, model, embedded))


def shards(tx: Transaction, tenant: str | None, model: str) -> list[Shard]:
    place = embeddings.c["tenant", "model", "shard"]
    query = sa.select(*place, sa.func.count(), sa.func.sum(embeddings.c.stamp)).group_by(*place)
    rows = tx.execute(query.where(embeddings.c.model == model, *_of(tenant)))
    return [Shard(row[0], row[1], row[2], (row[3], int(row[4]))) for row in rows]


def read(tx: Transaction, wanted: Collection[Shard]) -> Iterator[tuple[Shard, list[sa.Row[Any]]]]:
    """For each shard in turn, its entries' `key` in the search index, `spans` and `vectors`.

    Each comes with the stamp of those very rows: on PostgreSQL, they may have changed since `shards`.
    """
    query = sa.select(search_rows.c.key, *embeddings.c["stamp", "spans", "vectors"])
    query = query.join(search_rows, search_rows.c.entry_id == embeddings.c.entry_id)
    place = sa.tuple_(*embeddings.c["tenant", "model", "shard"])
    for shard in wanted:
        rows = list(tx.execute(query.where(place == shard[:3])))
        yield shard._replace(stamp=(len(rows), sum(row.stamp for row in rows))), rows


def has_any(tx: Transaction, tenant: str | None) -> bool:
    return bool(tx.scalar(sa.select(sa.exists().where(embeddings.c.model > NO_MODEL, *_of(tenant)))))


def lacking(tenant: str | None, model: str) -> sa.Subquery:
    """The `entry_id` of each clip that has embeddings by another *model*, or by none."""
    # As two ranges, which the index can serve.
    others = (
        sa.select(embeddings.c.entry_id).where(side, *_of(tenant))
        for side in (embeddings.c.model < model, embeddings.c.model > model)
    )
    return sa.union_all(*others).subquery()


def _of(tenant: str | None) -> list[Condition]:
    return [embeddings.c.tenant == tenant] if tenant else []
