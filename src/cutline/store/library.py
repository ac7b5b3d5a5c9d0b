"""Library entries: one for each published video."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import sqlalchemy as sa

from cutline.clips.facts import ClipFacts
from cutline.jobs.names import new_id
from cutline.jobs.record import Job
from cutline.store.database import Transaction
from cutline.store.tables.library import library


@dataclass(frozen=True, kw_only=True)
class NewEntry:
    name: str
    sha256: str
    facts: ClipFacts
    texts: Sequence[str]


def add_published(tx: Transaction, job: Job, entry: NewEntry) -> None:
    """Write a job's entry, in the transaction that publishes it."""
    values = {"tenant": job.tenant, "job_id": job.id, "name": entry.name, "sha256": entry.sha256}
    tx.execute(sa.insert(library).values(id=new_id("clip"), created_at=tx.now, **values))
