"""A batch: many listings, each of which becomes a job when its turn comes."""

from __future__ import annotations

import json
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from typing import Annotated, Any, ClassVar

from pydantic import BaseModel, ConfigDict, Field

from cutline.base.flag import Flag
from cutline.base.text import digest
from cutline.core.jobs.budget import Budget
from cutline.core.jobs.names import POLICY_ACTOR
from cutline.core.jobs.record import Dispatch, Job
from cutline.core.jobs.states import State

# The reason with which policy cancels a job whose listing a later batch has changed.
REPLACED = "replaced"


class BatchState(StrEnum):
    READING = "reading"  # Its listings are being stored.
    RUNNING = "running"
    PAUSED = "paused"
    FINISHED = "finished"  # Every listing has an outcome, good or bad.
    CANCELLED = "cancelled"

    @property
    def has_ended(self) -> bool:
        return self in (BatchState.FINISHED, BatchState.CANCELLED)


class ItemState(StrEnum):
    PENDING = "pending"
    CHECKING = "checking"  # Its words are unchanged; its pictures are still to be compared.
    STARTED = "started"  # Its job is queued or running.
    SUCCEEDED = "succeeded"
    FAILED = "failed"  # Also when its job ran out of attempts or budget.
    CANCELLED = "cancelled"
    TIMED_OUT = "timed_out"
    UNCHANGED = "unchanged"  # An earlier job's video still holds.
    REPLACED = "replaced"  # A later batch has a newer version of it.
    INVALID = "invalid"
    SKIPPED = "skipped"


WAITING_STATES = (ItemState.PENDING, ItemState.CHECKING)
OPEN_STATES = (*WAITING_STATES, ItemState.STARTED)


def is_replaced(job: Job) -> bool:
    return job.state is State.CANCELLED and job.cancel_actor == POLICY_ACTOR and job.reason == REPLACED


def has_failed(job: Job) -> bool:
    """Who cancelled decides, since a person may give any reason. Nobody asks when attempts run out."""
    by_policy = job.state is State.CANCELLED and job.cancel_actor in (None, POLICY_ACTOR)
    return job.state is State.FAILED or (by_policy and not is_replaced(job))


class Ceiling(BaseModel):
    """Running time, and bytes read and written, summed over jobs. None is no ceiling."""

    model_config = ConfigDict(frozen=True, extra="forbid", json_schema_serialization_defaults_required=True)
    always_hashed: ClassVar = "max_seconds max_bytes"
    help_panel: ClassVar = "Budget"

    max_seconds: Annotated[float | None, Flag("--max-total-seconds")] = Field(
        None, gt=0, le=1e10, allow_inf_nan=False, description="Running time of all the jobs together."
    )
    max_bytes: Annotated[int | None, Flag("--max-total-bytes")] = Field(
        None, ge=1, le=10**15, description="Bytes read and written by all the jobs."
    )

    def over(self, defaults: Ceiling) -> Ceiling:
        return defaults.model_copy(update=self.model_dump(exclude_none=True))


class Spent(BaseModel):
    model_config = ConfigDict(frozen=True, json_schema_serialization_defaults_required=True)

    seconds: float = 0.0
    bytes: int = 0

    def __add__(self, other: Spent) -> Spent:
        return Spent(seconds=round(self.seconds + other.seconds, 3), bytes=self.bytes + other.bytes)


@dataclass(frozen=True, kw_only=True)
class Batch:
    """*spec* is what its jobs share, and *feed* what was learnt in reading. Both are erasable."""

    id: str
    tenant: str
    state: BatchState
    reason: str | None
    note: str | None
    feed: Mapping[str, Any] | None
    spec: Mapping[str, Any] | None
    budget: Budget
    ceiling: Ceiling
    spent: Spent
    counts: Mapping[str, int]
    dispatch: Dispatch
    reads_paths: bool
    # The process that is reading the feed, or running the batch in the foreground, keeps moving this on.
    attended_until: datetime | None
    request_hash: str | None
    created_by: str
    created_at: datetime
    finished_at: datetime | None
    erased_at: datetime | None

    @property
    def presets(self) -> list[str]:
        """In the order in which they were asked for."""
        return [self.spec["preset"]["name"], *self.spec.get("other_presets", ())] if self.spec else []

    @property
    def catalogue(self) -> str | None:
        """None once erased, and for a batch from before its options were kept."""
        return (self.spec or {}).get("catalogue")

    def preset_of(self, item: Item) -> str | None:
        return item.preset or next(iter(self.presets), None)


@dataclass(frozen=True, kw_only=True)
class Item:
    """One listing of a batch, for one preset.

    *listing_key* is the same for every version of a listing's video, and *fingerprint* for one version.
    A row that gives no video has no fingerprint.
    """

    position: int
    row: int
    state: ItemState
    reference: str | None
    listing: Mapping[str, Any] | None
    listing_key: str | None = None
    fingerprint: str | None = None
    job_id: str | None = None
    code: str | None = None
    message: str | None = None

    @property
    def images(self) -> list[str]:
        """The web addresses and absolute paths of its pictures and clips."""
        return list(self.listing["images"]) if self.listing else []

    @property
    def preset(self) -> str | None:
        return self.listing.get("preset") if self.listing else None

    @property
    def item_ids(self) -> list[str]:
        """What the shop's own feed calls each of its variants."""
        return list(self.listing.get("item_ids", ())) if self.listing else []

    @property
    def content_hash(self) -> str | None:
        """A hash of what its video would claim: price, title and features, but not pictures or look."""
        if not (self.listing and self.fingerprint):
            return None
        return digest(json.dumps(self.listing["promo"], sort_keys=True))[:32]

    @property
    def price_tag(self) -> str | None:
        """The currency, and a hash of the price as it would be shown."""
        words = self.listing["promo"] if self.listing else {}
        if not words.get("price"):
            return None
        amounts = json.dumps([words.get(name) for name in ("price", "was_price", "price_from")])
        return f"{words.get('currency', 'USD')} {digest(amounts)[:32]}"

    @property
    def price_until(self) -> datetime | None:
        until = self.listing and self.listing.get("price_until")
        return datetime.fromisoformat(until) if until else None

    @property
    def warnings(self) -> list[dict[str, str]]:
        """What was cut or left out in reading and planning."""
        return list(self.listing.get("warnings", ())) if self.listing else []

    def job_spec(self, shared: Mapping[str, Any]) -> dict[str, Any]:
        """The listing's words and pictures, laid over what its batch's jobs have in common."""
        shared = shared.get("other_presets", {}).get(self.preset, shared)
        words = self.listing["promo"] if self.listing else {}
        roles = (self.listing or {}).get("roles", {})
        sources = [
            {"kind": "path" if image[0] == "/" else "url", "location": image, **roles.get(image, {})}
            for image in self.images
        ]
        promo = {**shared["promo"], **words, **(self.listing or {}).get("look", {})}
        look = {"preset": shared["preset"], "template": shared.get("template")}
        if "open_length" in shared:  # Its absence marks a video from before a feed's clips were read.
            look["open_length"] = shared["open_length"]
        return {"promo": promo, **look, "sources": sources, "warnings": self.warnings}


class BatchEvent(BaseModel):
    """Who changed a batch's state, and why."""

    model_config = ConfigDict(frozen=True)

    at: datetime
    type: str
    actor: str
    reason: str | None
