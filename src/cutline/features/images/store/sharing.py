"""Which of the uploads that erased jobs used are also needed elsewhere."""

from __future__ import annotations

import sqlalchemy as sa
from pydantic import BaseModel, Field

from cutline.core.store.database import Transaction
from cutline.core.store.tables.jobs import jobs
from cutline.features.images.tables.images import images, job_images, served_images

JOBS_NAMED = 10


class SharedUpload(BaseModel):
    id: str
    name: str
    served: bool = Field(description="A signed URL of it has been used, so a page may show it.")
    other_jobs: int = Field(description="How many jobs that are not erased use it.")
    job_ids: list[str] = Field(description=f"The newest {JOBS_NAMED} of them.")


def is_served(tx: Transaction, image_id: str) -> bool:
    return bool(tx.scalar(sa.select(served_images).where(served_images.c.image_id == image_id)))


def note_served(tx: Transaction, image_id: str) -> None:
    still_there = sa.select(images.c.id).where(images.c.id == image_id)
    tx.execute(tx.upsert(served_images).from_select(["image_id"], still_there).on_conflict_do_nothing())


def uploads_of(tx: Transaction, **which: str) -> tuple[list[str], list[SharedUpload]]:
    """The uploads of the jobs with these column values: the ids of their own, and those that are shared.

    They stay locked, so no new job can take one up before *tx* ends.
    """
    chosen = sa.select(jobs.c.id).filter_by(**which).correlate(None)
    used = sa.select(job_images.c.image_id).where(job_images.c.job_id.in_(chosen))
    query = sa.select(images.c.id, images.c.name).where(images.c.id.in_(used), images.c.purge_at.is_(None))
    own, shared = [], []
    for image_id, name in tx.execute(query.order_by(images.c.id).with_for_update()).all():
        others = (
            sa.select(jobs.c.id, sa.func.count().over())
            .join(job_images, job_images.c.job_id == jobs.c.id)
            .where(job_images.c.image_id == image_id, jobs.c.erased_at.is_(None), jobs.c.id.not_in(chosen))
        )
        found = tx.execute(others.order_by(jobs.c.id.desc()).limit(JOBS_NAMED)).all()
        served = is_served(tx, image_id)
        if found or served:
            count, job_ids = found[0][1] if found else 0, [row.id for row in found]
            shared.append(
                SharedUpload(id=image_id, name=name, served=served, other_jobs=count, job_ids=job_ids)
            )
        else:
            own.append(image_id)
    return own, shared
