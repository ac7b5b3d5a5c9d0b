"""Checks that a job's record, and the rows that belong to it, agree with its trail."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from typing import Any

from cutline.core.audit.store import Trail, rows_beside
from cutline.core.jobs.budget import Budget
from cutline.core.jobs.events import Event, chain_faults, missing_events
from cutline.core.jobs.states import LEASED_STATES, State

MAX_VALUE_CHARACTERS = 80

_FROM_FIRST_EVENT = ("kind", "tenant", "retry_of", "batch_id", *Budget.model_fields)
_USAGE = ("source_bytes", "output_bytes", "seconds")
_COUNTED_OUTCOMES = ("published", "permanent_error", "retryable_error", "lease_lost", "stopped", "timed_out")


def trail_faults(trail: Trail) -> list[str]:
    """The record is compared only with a trail that is sound in itself."""
    events, record = trail.events, trail.record
    malformed = [seq for seq, _ in trail.malformed if isinstance(seq, int)]
    faults = [f"event {seq} is malformed: its `{field}` cannot be read" for seq, field in trail.malformed]
    faults += chain_faults(events, malformed)
    last_seq = events[-1].seq if events else 0
    if isinstance(record["event_count"], int) and record["event_count"] > last_seq:
        faults += missing_events(last_seq + 1, record["event_count"], malformed)
    if faults:
        return faults
    if not events or (events[-1].seq, events[-1].hash) != (record["event_count"], record["event_hash"]):
        return ["the last event is not the one that the job's record names"]
    moves = [event for event in events if event.to_state]
    if (reached := moves[-1].to_state if moves else None) != record["state"]:
        return [f"the trail ends in {reached}, but the job is {_shown(record['state'])}"]
    output = record["output"]
    found = record | {"output.sha256": output.get("sha256") if isinstance(output, dict) else output}
    faults += _differences("record", found, _vouched(events, moves))
    return [*faults, *_counter_faults(record, events, moves), *_faults_beside(trail, moves)]


def _vouched(events: Sequence[Event], moves: Sequence[Event]) -> dict[str, Any]:
    """The values that the record must have."""
    first, last = moves[0], moves[-1]
    assert last.to_state is not None
    started = next((move for move in moves if move.to_state is State.RUNNING), None)
    asked = next((move for move in moves if _asks_to_cancel(move)), None)
    erased = next((event for event in events if event.type == "erasure.requested"), None)
    vouched = {name: first.detail[name] for name in _FROM_FIRST_EVENT if name in first.detail} | {
        "created_by": first.actor,
        "created_at": first.at,
        "started_at": started and started.at,
        "finished_at": last.at if last.to_state.is_terminal else None,
        "reason": last.reason,
        "execution_id": last.execution_id if last.to_state in LEASED_STATES else None,
        "cancel_actor": asked and asked.actor,
        "cancel_requested_at": asked and asked.at,
        "erased_at": erased and erased.at,
        "output.sha256": last.detail.get("sha256") if last.to_state is State.SUCCEEDED else None,
    }
    if last.to_state not in LEASED_STATES:
        ending = next((move.detail for move in reversed(moves) if "outcome" in move.detail), None)
        totals = ending or dict.fromkeys(_USAGE, 0)
        names = (*_USAGE, "content_class", "policy_version")
        vouched |= {name: totals[name] for name in names if name in totals}
        if last.to_state is State.SUCCEEDED or "error" in totals:
            vouched["error_code"] = totals.get("error")
    return vouched


def _asks_to_cancel(move: Event) -> bool:
    at_once = (move.from_state, move.to_state) == (State.QUEUED, State.CANCELLED)
    return at_once or move.to_state is State.CANCEL_REQUESTED


def _counter_faults(record: dict[str, Any], events: Sequence[Event], moves: Sequence[Event]) -> Iterator[str]:
    """A running job's usage only grows, and an attempt that was handed back may have been refunded."""
    begun = [move.detail.get("attempt") for move in moves if move.to_state is State.RUNNING]
    attempts = begun[-1] if begun else 0
    is_running = moves[-1].to_state in LEASED_STATES
    ending = next((move for move in reversed(moves) if "outcome" in move.detail), None)
    handed_back = ending and ending.to_state is State.QUEUED and ending.reason not in _COUNTED_OUTCOMES
    if not (
        handed_back and not is_running and isinstance(attempts, int) and record["attempts"] == attempts - 1
    ):
        yield from _differences("record", record, {"attempts": attempts})
    totals = next((event.detail for event in reversed(events) if event.type == "stage.finished"), {})
    for name in _USAGE if is_running else ():
        now, then = record[name], totals.get(name, 0)
        if not (isinstance(now, int | float) and isinstance(then, int | float) and now >= then):
            yield from _differences("record", record, {name: then})


def _faults_beside(trail: Trail, moves: Sequence[Event]) -> Iterator[str]:
    tenant = trail.record["tenant"]
    if trail.tenants != {tenant}:
        yield "its events belong to another tenant than its record"
    for name, rows in trail.beside.items():
        # A file's key starts with the tenant that stored it.
        if any(
            row["tenant"] != tenant or not row.get("key", f"{tenant}/").startswith(f"{tenant}/")
            for row in rows
        ):
            yield f"its {name} belongs to another tenant than its record"
    for beside in rows_beside():
        for row in trail.beside[beside.name] or [{}] * beside.is_required:
            yield from _differences(beside.name, row, beside.vouched(trail.events))
    executions = {row["id"]: row for row in trail.beside["execution"]}
    outcomes = {move.execution_id: move.detail["outcome"] for move in moves if "outcome" in move.detail}
    for start in (move for move in moves if move.to_state is State.RUNNING):
        if execution := executions.get(start.execution_id):
            vouched = {
                "actor": start.actor,
                "started_at": start.at,
                "outcome": outcomes.get(start.execution_id),
            }
            yield from _differences("execution", execution, vouched)
        else:
            yield f"the execution that event {start.seq} began has no record"


def _differences(subject: str, found: dict[str, Any], vouched: Mapping[str, Any]) -> Iterator[str]:
    for name, wanted in vouched.items():
        value = found.get(name)
        # SQLite prints a float with 15 digits.
        if value == wanted or (isinstance(value, float) and _is_close(value, wanted)):
            continue
        if name == "tenant":  # Whoever asks may not be allowed to know of the other one.
            yield "the trail says that the job belongs to another tenant"
        else:
            yield f"the {subject}'s {name} is {_shown(value)}, but the trail says {_shown(wanted)}"


def _is_close(value: float, wanted: Any) -> bool:
    return isinstance(wanted, float) and math.isclose(value, wanted, rel_tol=1e-13)


def _shown(value: Any) -> str:
    text = "empty" if value is None else value.isoformat() if isinstance(value, datetime) else str(value)
    return text[:MAX_VALUE_CHARACTERS]
