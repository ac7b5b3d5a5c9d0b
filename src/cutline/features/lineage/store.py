"""Recording and reading what was made from what."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Mapping

import sqlalchemy as sa

from cutline.base.errors import Conflict, TooLarge
from cutline.core.jobs.record import Job
from cutline.core.jobs.states import State
from cutline.core.store.database import Condition, Transaction
from cutline.core.store.jobs import get_jobs, to_job
from cutline.core.store.tables.base import unindexed
from cutline.core.store.tables.jobs import jobs
from cutline.core.store.visibility import JobId
from cutline.features.generate import GENERATE
from cutline.features.lineage.records import Ancestor, Origin
from cutline.features.lineage.tables import lineage

MAX_ANCESTORS = 1000


def link_named_sources(tx: Transaction, job: Job) -> None:
    sources = (job.spec or {}).get("sources", ())
    link(tx, job, {source["location"] for source in sources if source["kind"] == "job"})


def link(tx: Transaction, job: Job, source_ids: Collection[str]) -> None:
    """Record that *job* is made from these jobs, and so from all that they were. Safe to repeat."""
    if not source_ids:
        return
    own = sa.select(jobs.c.id, jobs.c.kind).where(jobs.c.id.in_(source_ids), jobs.c.tenant == job.tenant)
    kinds = {row.id: row.kind for row in tx.execute(own)}
    found = {source_id: (1, kind == GENERATE) for source_id, kind in kinds.items()}
    further = (one for line in ancestors(tx, kinds.keys()).values() for one in line)
    for one in sorted(further, key=lambda one: one.depth):
        found.setdefault(one.source_id, (one.depth + 1, one.is_generated))
    if len(found) > MAX_ANCESTORS:
        raise TooLarge(
            f"A video may be made from {MAX_ANCESTORS:,} others, and this one is from {len(found):,}."
        )
    rows = [
        {
            "job_id": job.id,
            "tenant": job.tenant,
            "source_id": one,
            "depth": depth,
            "is_generated": is_generated,
        }
        for one, (depth, is_generated) in found.items()
    ]
    if rows:
        tx.execute(tx.upsert(lineage).on_conflict_do_nothing(), rows)


def ancestors(tx: Transaction, job_ids: Collection[str]) -> dict[str, list[Ancestor]]:
    """The nearest first."""
    found = defaultdict(list)
    query = sa.select(lineage).where(lineage.c.job_id.in_(job_ids)).order_by(*lineage.c["depth", "source_id"])
    for row in tx.execute(query):
        found[row.job_id].append(
            Ancestor(source_id=row.source_id, depth=row.depth, is_generated=row.is_generated)
        )
    return found


def origins(tx: Transaction, job_ids: Collection[str]) -> dict[str, Origin]:
    lines = ancestors(tx, job_ids)
    kinds = tx.execute(sa.select(jobs.c.id, jobs.c.kind).where(jobs.c.id.in_(job_ids)))
    return {job_id: origin(kind, lines[job_id]) for job_id, kind in kinds}


def origin(kind: str, line: Collection[Ancestor]) -> Origin:
    is_generated = kind == GENERATE or any(one.is_generated for one in line)
    return Origin(made_from=[one.source_id for one in line], generated=is_generated)


def made_into(tx: Transaction, **which: str) -> list[str]:
    """The jobs that have, or may yet publish, a video made from those with these column values."""
    users = sa.select(lineage.c.job_id).where(lineage.c.source_id.in_(_chosen(which)))
    return _not_erased(tx, users, sa.or_(jobs.c.finished_at.is_(None), jobs.c.state == State.SUCCEEDED))


def made_from(tx: Transaction, **which: str) -> list[str]:
    """The sources, at any depth, of the jobs with these column values."""
    return _not_erased(tx, sa.select(lineage.c.source_id).where(lineage.c.job_id.in_(_chosen(which))))


def finishes() -> sa.Select[tuple[str]]:
    """The ids of the jobs that were made together with a purchase. Later ones may use its clip too."""
    user, source = jobs.alias(), jobs.alias()
    query = sa.select(lineage.c.job_id).join_from(lineage, user, user.c.id == lineage.c.job_id)
    query = query.join(source, source.c.id == lineage.c.source_id)
    return query.where(lineage.c.is_generated, source.c.created_at == user.c.created_at)


def is_finish(tx: Transaction, job_id: str) -> bool:
    return bool(tx.scalar(finishes().where(lineage.c.job_id == job_id).limit(1)))


def finishes_without_video(tx: Transaction, **which: str) -> list[str]:
    """Those of the jobs with these column values. Each has much of its purchase's request, and its error."""
    theirs = finishes().where(lineage.c.source_id.in_(_chosen(which)))
    return _not_erased(tx, theirs, jobs.c.finished_at.is_not(None), jobs.c.state != State.SUCCEEDED)


def lender_of(job: Job) -> str | None:
    """A video with no title or reference takes the name of its first source, if that is another job's."""
    spec = job.spec or {}
    first: Mapping[str, str] = next(iter(spec.get("sources", ())), {})
    has_own = job.reference or spec.get("promo", {}).get("title")
    return first["location"] if first.get("kind") == "job" and not has_own else None


def borrowers(tx: Transaction, job_id: str) -> dict[str, str]:
    """The published videos that may have this one's name, each with the job that it had it from."""
    users = sa.select(lineage.c.job_id).where(lineage.c.source_id == job_id)
    query = sa.select(jobs).where(jobs.c.id.in_(users), unindexed(jobs.c.state) == State.SUCCEEDED.value)
    found: dict[str, str] = {}
    for job in map(to_job, tx.execute(query.where(jobs.c.reference.is_(None)).order_by(jobs.c.id)).all()):
        # Nothing says whose name a pruned lender had.
        if (lender := lender_of(job)) and (lender == job_id or lender in found or not get_jobs(tx, [lender])):
            found[job.id] = lender
    return found


def _chosen(which: Mapping[str, str]) -> sa.Select[tuple[str]]:
    return sa.select(jobs.c.id).filter_by(**which).correlate(None)


def _not_erased(tx: Transaction, job_ids: sa.Select[tuple[str]], *conditions: Condition) -> list[str]:
    query = sa.select(jobs.c.id).where(jobs.c.id.in_(job_ids), jobs.c.erased_at.is_(None), *conditions)
    return list(tx.scalars(query.order_by(jobs.c.id)))


def require_unused(tx: Transaction, job_id: str) -> None:
    """Raises `Conflict` while a job that has not ended has this one's video as a source."""
    if user := tx.scalar(_live_users(sa.literal(job_id)).limit(1)):
        raise Conflict(
            f"The video of job {job_id} is needed by job {user}. Let that finish, or cancel it.",
            code="in_use",
        )


def is_needed(job_id: JobId) -> list[Condition]:
    return [_live_users(job_id).exists()]


def _live_users(job_id: JobId) -> sa.Select[tuple[str]]:
    user = jobs.alias()
    query = sa.select(user.c.id).join_from(lineage, user, user.c.id == lineage.c.job_id)
    return query.where(lineage.c.source_id == job_id, lineage.c.depth == 1, user.c.finished_at.is_(None))
