"""What a provider can say of a job."""

from __future__ import annotations

from enum import StrEnum


class RemoteState(StrEnum):
    QUEUED = "queued"
    PROCESSING = "processing"
    SUCCEEDED = "succeeded"
    FAILED = "failed"
    CANCELLED = "cancelled"
    GONE = "gone"  # Deleted where that is how a job is cancelled. It does not say that the work stopped.

    @property
    def is_terminal(self) -> bool:
        return self not in (RemoteState.QUEUED, RemoteState.PROCESSING)
