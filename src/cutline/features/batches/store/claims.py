"""Whether the price and words in a video still hold, and those in the videos that it was made from.

A newer look ends no claim: `superseded` says only which video a listing has now.
"""

from __future__ import annotations

from collections.abc import Collection
from datetime import datetime
from typing import Any, NamedTuple

import sqlalchemy as sa

from cutline.core.jobs.record import Purpose
from cutline.core.store.database import Condition, Transaction
from cutline.core.store.tables.base import unindexed
from cutline.core.store.tables.jobs import jobs, objects
from cutline.core.store.visibility import JobId
from cutline.features.batches.listings import Outdated
from cutline.features.batches.tables import listing_jobs, listings
from cutline.features.lineage.tables import lineage
from cutline.features.promo import PROMO

_WAS_DRAWN = ~lineage.c.is_generated  # Of a source: a bought clip has no price on it.

_MAKER, _VERSION, _SAID = jobs.alias(), listing_jobs.alias(), listings.alias()
_CLAIMS = _MAKER.outerjoin(_VERSION, _VERSION.c.job_id == _MAKER.c.id).outerjoin(
    _SAID, _SAID.c.listing_key == _VERSION.c.listing_key
)
_OF_SOURCES = _CLAIMS.join(lineage, (lineage.c.source_id == _MAKER.c.id) & _WAS_DRAWN)
_IS_BATCHED = _MAKER.c.batch_id.is_not(None)
_UNTIL = sa.case((_IS_BATCHED, _SAID.c.price_until), else_=_MAKER.c.expires_at)
_IS_WITHDRAWN = _IS_BATCHED & (_SAID.c.content_hash.is_(None) | _SAID.c.hidden_by.is_not(None))
_HAS_CHANGED = _IS_BATCHED & (
    _SAID.c.content_hash.is_distinct_from(_VERSION.c.content_hash) | _SAID.c.repriced_by.is_not(None)
)
_GRAVEST_FIRST = (Outdated.WITHDRAWN, Outdated.CHANGED, Outdated.PRICE_LAPSED)


class Claim(NamedTuple):
    """Why it no longer holds, if it does not; and when it is known to end."""

    outdated: Outdated | None = None
    until: datetime | None = None


def claims(tx: Transaction, job_ids: Collection[str]) -> dict[str, Claim]:
    """Each job's video holds only as long as all that went into it, at any depth."""
    if not job_ids:
        return {}
    verdict = (_ended(tx.now), _UNTIL)
    own = sa.select(_MAKER.c.id, *verdict).select_from(_CLAIMS).where(_MAKER.c.id.in_(job_ids))
    theirs = sa.select(lineage.c.job_id, *verdict).select_from(_OF_SOURCES)
    found = dict.fromkeys(job_ids, Claim())
    for job_id, why, until in tx.execute(own.union_all(theirs.where(lineage.c.job_id.in_(job_ids)))):
        so_far = found[job_id]
        found[job_id] = Claim(
            next((one for one in _GRAVEST_FIRST if one in (why, so_far.outdated)), None),
            min(filter(None, (until, so_far.until)), default=None),
        )
    return found


def has_sources(job_id: JobId) -> Condition:
    """Whether it may show another video's price."""
    return sa.exists().where(lineage.c.job_id == job_id, _WAS_DRAWN)


def may_end(job: sa.FromClause) -> Condition:
    """Whether a job outside batches has a claim to look up. Of those, only what Cutline drew has a price."""
    is_drawn = job.c.batch_id.is_(None) & (job.c.kind == PROMO)
    return is_drawn & (job.c.expires_at.is_not(None) | has_sources(job.c.id))


def has_ended(job_id: JobId, now: datetime) -> Condition:
    """What `claims` says of a job that `may_end`, for a query to filter by. False for any other."""
    job, ended = jobs.alias(), _ended(now).is_not(None)
    own = sa.exists().select_from(_CLAIMS).where(_MAKER.c.id == job.c.id, ended)
    theirs = sa.exists().select_from(_OF_SOURCES).where(lineage.c.job_id == job.c.id, ended)
    return sa.exists().where(job.c.id == job_id, may_end(job), own | theirs).correlate_except(job)


def keeps_job(tx: Transaction) -> list[Condition]:
    """Only a source's record says when its price ends, so that stays while another video shows it."""
    is_shown = sa.exists().where(
        lineage.c.source_id == jobs.c.id,
        _WAS_DRAWN,
        objects.c.job_id == lineage.c.job_id,
        unindexed(objects.c.purpose) == Purpose.VIDEO.value,
    )
    return [(jobs.c.batch_id.is_not(None) | jobs.c.expires_at.is_not(None)) & is_shown]


def _ended(now: datetime) -> sa.Case[Any]:
    causes = (_IS_WITHDRAWN, _HAS_CHANGED, now >= _UNTIL)
    return sa.case(*((cause, why.value) for cause, why in zip(causes, _GRAVEST_FIRST, strict=True)))
