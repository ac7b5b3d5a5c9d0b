"""What each video showed. A row is written in the commit that publishes the video."""

from __future__ import annotations

import sqlalchemy as sa

from cutline.core.jobs.record import Job
from cutline.core.store.database import Transaction
from cutline.features.promo.records import Storyboard
from cutline.features.promo.tables import storyboards


def save(tx: Transaction, job: Job, storyboard: Storyboard) -> None:
    document = storyboard.model_dump(mode="json")
    tx.execute(sa.insert(storyboards).values(job_id=job.id, tenant=job.tenant, storyboard=document))


def find(tx: Transaction, job: Job) -> Storyboard | None:
    document = tx.scalar(sa.select(storyboards.c.storyboard).filter_by(job_id=job.id))
    return Storyboard.model_validate(document) if document else None


def forget(tx: Transaction, job: Job) -> None:
    tx.execute(sa.delete(storyboards).filter_by(job_id=job.id))
