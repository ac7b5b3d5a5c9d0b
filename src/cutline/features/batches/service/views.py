"""Batches and their listings as callers see them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from datetime import datetime

from pydantic import ConfigDict, Field

from cutline.base.validation import View
from cutline.base.warning import ResultWarning
from cutline.core.access.caller import Caller
from cutline.core.jobs.budget import Budget
from cutline.core.jobs.record import Dispatch, Job, Output
from cutline.core.settings import Settings
from cutline.core.store import visibility
from cutline.core.store.database import Transaction
from cutline.core.store.jobs import get_jobs
from cutline.features.batches.listings import Outdated
from cutline.features.batches.records import (
    OPEN_STATES,
    WAITING_STATES,
    Batch,
    BatchEvent,
    BatchState,
    Ceiling,
    Item,
    ItemState,
    Spent,
    has_failed,
)
from cutline.features.batches.store import batches, videos
from cutline.features.batches.store.listings import Fate, fates
from cutline.media.rendering.promo import DEFAULT_CURRENCY

EVENTS_SHOWN = 50
_WORDLESS: dict[str, object] = dict.fromkeys(("title", "price", "was_price", "message")) | {
    "images": [],
    "warnings": [],
}


class FeedFacts(View):
    name: str
    format: str
    encoding: str | None
    columns: dict[str, list[str]] = Field(description="The headings that each field was read from.")
    warnings: list[str]


class BatchItem(View):
    position: int
    row: int = Field(description="Its row in the feed, or its line in XML and JSON Lines; 0 if it has none.")
    reference: str | None
    preset: str | None
    title: str | None
    price: str | None
    currency: str | None = Field(description="Without one, the video shows no price.")
    was_price: str | None
    price_from: bool
    price_until: datetime | None = Field(description="When a sale starts or ends, and so changes the price.")
    images: list[str]
    state: ItemState
    job_id: str | None = Field(description="For an unchanged listing, the earlier job that made its video.")
    superseded_by: str | None = Field(description="The job that has since made this listing a newer video.")
    reason: str | None = Field(description="A code for why it has no video.")
    message: str | None
    output: Output | None
    outdated: Outdated | None = Field(description="Why its video is no longer the listing's current one.")
    removed: bool = Field(False, description="Its video has been erased or deleted, or has expired.")
    review: str | None = Field(description="Whether its video is pending, approved, rejected or withdrawn.")
    warnings: list[ResultWarning] = Field(description="What the feed gave, but was left out or changed.")


class BatchView(View):
    model_config = ConfigDict(title="Batch")

    id: str
    state: BatchState
    reason: str | None = Field(description="A code for why it is paused or cancelled.")
    note: str | None
    tenant: str
    feed: FeedFacts | None
    catalogue: str | None
    cover_job_id: str | None = Field(description="The job of its first video, whose poster may stand for it.")
    queued: bool = Field(description="Workers run it, rather than the command that started it.")
    presets: list[str]
    total: int = Field(description="Listings, each counted once for each preset, as they are in `counts`.")
    counts: dict[ItemState, int]
    progress: float = Field(description="The share of its listings that have an outcome.")
    budget: Budget
    ceiling: Ceiling
    spent: Spent = Field(description="By the jobs that have ended, and in comparing pictures.")
    created_by: str
    created_at: datetime
    finished_at: datetime | None
    erased_at: datetime | None
    events: list[BatchEvent] = Field(description=f"Its last {EVENTS_SHOWN} changes of state.")


def shown_state(state: ItemState, batch: Batch | None) -> ItemState:
    is_cancelled = batch is not None and batch.state is BatchState.CANCELLED
    return ItemState.CANCELLED if is_cancelled and state in WAITING_STATES else state


def progress_of(counts: Mapping[ItemState, int] | Mapping[str, int]) -> tuple[int, int]:
    """How many listings have an outcome, and how many there are."""
    total = sum(counts.values())
    return total - sum(counts.get(state, 0) for state in OPEN_STATES), total


def view_batch(tx: Transaction, batch: Batch) -> BatchView:
    counts: Counter[ItemState] = Counter()
    for state in ItemState:
        counts[shown_state(state, batch)] += batch.counts.get(state, 0)
    done, total = progress_of(counts)
    return BatchView.model_validate(
        vars(batch)
        | {
            "queued": batch.dispatch is Dispatch.QUEUE,
            "catalogue": batch.catalogue,
            "cover_job_id": videos.first_video(tx, batch),
            "presets": batch.presets,
            "total": total,
            "counts": dict(counts),
            "progress": done / total if total else 0.0,
            "events": batches.read_events(tx, batch.id, last=EVENTS_SHOWN),
        }
    )


def view_items(
    tx: Transaction, settings: Settings, caller: Caller, batch: Batch, items: Sequence[Item]
) -> list[BatchItem]:
    jobs = get_jobs(tx, [item.job_id for item in items if item.job_id])
    made = [job.id for job in jobs.values() if job.output]
    known, words = fates(tx, made), visibility.standings(tx, made)
    removed = set(made) - videos.still_stored(tx, made)
    views = [
        view_item(
            item,
            batch,
            jobs.get(job_id := item.job_id or ""),
            known[job_id],
            words.get(job_id),
            removed=job_id in removed,
        )
        for item in items
    ]
    if batch.created_by == caller.actor:
        return views
    hidden: set[str | None] = {*visibility.withheld(tx, settings, caller, jobs.values())}
    if visibility.hides_work(tx, settings, caller, batch.tenant):
        hidden |= {item.job_id for item in items} - jobs.keys()  # The listings that have no job.
    return [view.model_copy(update=_WORDLESS) if view.job_id in hidden else view for view in views]


def view_item(
    item: Item,
    batch: Batch | None = None,
    job: Job | None = None,
    fate: Fate | None = None,
    review: str | None = None,
    *,
    removed: bool = False,
) -> BatchItem:
    listing = item.listing or {"promo": {}}
    words = listing["promo"]
    state = shown_state(item.state, batch)
    reason, message = item.code, item.message
    if batch and state is not item.state:
        reason = batch.reason
    elif job and job.state.is_terminal and not job.output and state not in WAITING_STATES:
        reason, message = job.reason, _why_no_video(job)
    return BatchItem(
        position=item.position,
        row=item.row,
        reference=item.reference,
        preset=batch.preset_of(item) if batch else item.preset,
        title=words.get("title"),
        price=words.get("price") or listing.get("price_not_shown"),
        currency=words.get("currency", DEFAULT_CURRENCY if "price" in words else None),
        was_price=words.get("was_price"),
        price_from=words.get("price_from", False),
        price_until=listing.get("price_until"),
        images=item.images,
        state=state,
        job_id=item.job_id,
        superseded_by=fate.superseded_by if fate else None,
        reason=reason,
        message=message,
        output=job.output if job and not job.erased_at else None,
        outdated=fate.outdated if fate else None,
        removed=removed or bool(job and job.output and job.erased_at),
        review=review,
        warnings=_warnings(item, job, review),
    )


def _why_no_video(job: Job) -> str | None:
    if has_failed(job) and job.cancel_actor:  # An error would be that of an earlier attempt.
        return f"Its job ran out of its {(job.reason or '').replace('_', ' ')}."
    return job.error.message if job.error and not job.cancel_actor else None


def _warnings(item: Item, job: Job | None, review: str | None) -> list[ResultWarning]:
    """What planning found comes from the item, since an unchanged listing's job was planned from another."""
    found = [ResultWarning(**warning) for warning in item.warnings]
    if job and job.spec:
        planned = [ResultWarning(**warning) for warning in job.spec.get("warnings", ())]
        found += [warning for warning in job.warnings if warning not in planned + found]
    if review in visibility.TAKEN_BACK:
        message = f"Its video was {review}. Another is made once the listing changes, or with --force."
        found.append(ResultWarning(code=f"video_{review}", message=message))
    return found
