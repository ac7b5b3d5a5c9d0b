"""The state machine. This table is its only definition."""

from __future__ import annotations

from collections.abc import Mapping
from enum import StrEnum


class State(StrEnum):
    QUEUED = "queued"
    RUNNING = "running"
    CANCEL_REQUESTED = "cancel_requested"
    SUCCEEDED = "succeeded"
    FAILED = "failed"
    CANCELLED = "cancelled"
    TIMED_OUT = "timed_out"

    @property
    def is_terminal(self) -> bool:
        return self not in TRANSITIONS


TRANSITIONS: Mapping[State, frozenset[State]] = {
    State.QUEUED: frozenset({State.RUNNING, State.CANCELLED, State.TIMED_OUT}),
    State.RUNNING: frozenset(
        {
            State.SUCCEEDED,
            State.FAILED,
            State.CANCEL_REQUESTED,
            State.TIMED_OUT,
            State.CANCELLED,
            State.QUEUED,
        }
    ),
    State.CANCEL_REQUESTED: frozenset({State.CANCELLED, State.SUCCEEDED, State.FAILED}),
}

LIVE_STATES = tuple(TRANSITIONS)
LEASED_STATES = (State.RUNNING, State.CANCEL_REQUESTED)
TERMINAL_STATES = tuple(state for state in State if state.is_terminal)


def is_legal(from_state: State | None, to_state: State) -> bool:
    """Whether a job may make this move; None is a job that does not exist yet."""
    if from_state is None:
        return to_state is State.QUEUED
    return to_state in TRANSITIONS.get(from_state, ())
