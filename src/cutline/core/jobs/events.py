"""Audit events, and the hash chain that links one job's events."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Collection, Iterator, Sequence
from datetime import datetime
from typing import Any

from cutline.base.validation import Frozen
from cutline.core.jobs.states import State, is_legal

MAX_DETAIL_BYTES = 2048
CHAIN_START = "0" * 64


class Event(Frozen):
    """One entry of a job's trail. It holds codes and numbers, never a user's text, a URL or a secret."""

    job_id: str
    seq: int
    at: datetime
    type: str
    execution_id: str | None
    from_state: State | None
    to_state: State | None
    actor: str
    reason: str | None
    detail: dict[str, Any]
    hash: str

    def hash_after(self, previous_hash: str) -> str:
        """SHA-256 of the previous hash followed by this event's other fields as sorted, compact JSON."""
        fields = self.model_dump(mode="json", exclude={"hash"})
        text = json.dumps(fields, sort_keys=True, separators=(",", ":"))
        return hashlib.sha256((previous_hash + text).encode()).hexdigest()


def chain_faults(events: Sequence[Event], malformed: Collection[int] = ()) -> Iterator[str]:
    """What is wrong with one job's *events*. Those numbered in *malformed* could not be read."""
    previous_hash, expected_seq = CHAIN_START, 1
    reached: State | None = None
    is_whole = True
    for event in events:
        if event.seq != expected_seq:
            is_whole = False
            yield from missing_events(expected_seq, event.seq - 1, malformed)
        elif event.hash_after(previous_hash) != event.hash:
            is_whole = False
            yield f"event {event.seq} was edited"
        elif (
            is_whole
            and event.to_state
            and not (event.from_state is reached and is_legal(reached, event.to_state))
        ):
            yield f"event {event.seq} moves from {reached} to {event.to_state}, which is not allowed"
        reached = event.to_state or reached
        previous_hash, expected_seq = event.hash, event.seq + 1


def missing_events(first: int, last: int, malformed: Collection[int]) -> Iterator[str]:
    if first > last:
        yield f"event {last + 1} is out of order"
    elif sum(first <= seq <= last for seq in malformed) <= last - first:
        yield f"event {first} is missing" if first == last else f"events {first} to {last} are missing"
