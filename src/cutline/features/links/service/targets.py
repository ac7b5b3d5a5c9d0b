"""Which video a link serves now. It is worked out for each request, so nothing has to catch up first."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime

from cutline.core.store.database import Transaction
from cutline.core.store.jobs import get_jobs
from cutline.features.batches.listings import Outdated, Standing
from cutline.features.batches.store import listings
from cutline.features.batches.store.claims import Claim, claims
from cutline.features.links import references, store
from cutline.features.links.records import Link, Status
from cutline.features.links.store import Video

_OF_LISTING = {
    Outdated.WITHDRAWN: Status.UNLISTED,
    Outdated.CHANGED: Status.NOT_READY,
    Outdated.PRICE_LAPSED: Status.SALE_ENDED,
}
_OF_CLAIM = _OF_LISTING | {Outdated.CHANGED: Status.OUTDATED}


@dataclass(frozen=True)
class Target:
    """Only a link that is serving has a *video*. It is known to stop at *until*."""

    status: Status
    video: Video | None = None
    until: datetime | None = None


def targets(tx: Transaction, links: Sequence[Link]) -> list[Target]:
    """One for each link."""
    known = listings.standings(tx, [link.subject for link in links if not link.stated_by])
    best = [standing.best.job_id for standing in known.values() if standing.best]
    videos = store.videos(tx, [*best, *(link.job_id for link in links if not link.subject)])
    found = []
    for link in links:
        if link.revoked_at:
            target = Target(Status.REVOKED)
        elif link.expires_at and link.expires_at <= tx.now:
            target = Target(Status.EXPIRED)
        elif link.suspended:
            target = Target(Status.SUSPENDED)
        elif link.stated_by:
            target = _of_reference(tx, link, link.stated_by)
        elif link.subject:
            target = _of_listing(tx, link.subject, known[link.subject], videos)
        else:
            target = _of_one(tx, videos.get(link.job_id))
        ends = filter(None, (target.until, link.expires_at))
        found.append(Target(target.status, target.video, min(ends, default=None)))
    return found


def _of_one(tx: Transaction, video: Video | None) -> Target:
    if video is None or not video.is_stored:
        return Target(Status.REMOVED)
    claim = claims(tx, [video.job_id])[video.job_id] if video.is_batched else Claim(until=video.expires_at)
    return Target(_OF_CLAIM[claim.outdated]) if claim.outdated else _first_fit(tx, [video], claim.until)


def _with_its_sources(tx: Transaction, video: Video, until: datetime | None) -> Target:
    claim = claims(tx, [video.job_id])[video.job_id] if video.has_sources else Claim()
    if claim.outdated:
        return Target(_OF_CLAIM[claim.outdated])
    return Target(Status.SERVING, video, min(filter(None, (until, claim.until)), default=None))


def _of_listing(tx: Transaction, key: str, standing: Standing, videos: dict[str, Video]) -> Target:
    best = standing.best
    outdated = standing.outdated(best.job_id if best else "", tx.now)
    if outdated or not (best and standing.statement):
        return Target(_OF_LISTING[outdated or Outdated.CHANGED])

    def newest_first() -> Iterator[Video]:
        yield videos[best.job_id]
        yield from _videos(tx, listings.forerunners(tx, key, best))

    return _first_fit(tx, newest_first(), standing.statement.price_until)


def _of_reference(tx: Transaction, link: Link, stated_by: str) -> Target:
    stated = get_jobs(tx, [stated_by]).get(stated_by)
    if stated is None or stated.erased_at:
        return Target(Status.REMOVED)
    job_ids = [] if link.repriced else references.agreeing(stated, store.namesakes(tx, stated))
    return _first_fit(tx, _videos(tx, job_ids), stated.expires_at)


def _videos(tx: Transaction, job_ids: Sequence[str]) -> list[Video]:
    found = store.videos(tx, job_ids)
    return [found[job_id] for job_id in job_ids if job_id in found]


def _first_fit(tx: Transaction, newest_first: Iterable[Video], until: datetime | None) -> Target:
    """A video that was never approved has replaced nothing. One that was taken back leaves the link empty."""
    if until and until <= tx.now:
        return Target(Status.SALE_ENDED)
    causes = []
    for video in newest_first:
        if video.is_fit and video.is_stored:
            return _with_its_sources(tx, video, until)
        causes.append(Status.REMOVED if video.is_fit else Status(video.standing or Status.PENDING))
        if causes[-1] not in (Status.PENDING, Status.REJECTED):
            break
    return Target(causes[0] if causes else Status.NOT_READY)
