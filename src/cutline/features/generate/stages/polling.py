"""The wait stage. The provider's verdict, the deadline or a cancel ends it; a bad answer never does."""

from __future__ import annotations

from typing import Any

from cutline.base.errors import CutlineError
from cutline.core.execution.run import Run
from cutline.features.generate.records import Remote
from cutline.features.generate.stages.work import ClipWork, reported
from cutline.providers.protocol import Handle, ProviderError, RemoteState, Status

# Polls thin out as the wait grows, which delays a clip by at most this share of its wait.
SLACK_SHARE = 0.05
LONGEST_INTERVAL_SECONDS = 30.0
PROMPT_RETRIES = 3
LAST_POLL_LEAD_SECONDS = 10.0
SHORTEST_PATIENCE_SECONDS = 2.0
MAX_READINGS_WITHOUT_URL = 4


def wait(run: Run, work: ClipWork) -> dict[str, int]:
    countdown, remote = work.countdown, work.remote
    assert remote.remote_id is not None
    handle = Handle(id=remote.remote_id, model=remote.model)
    failures = without_url = 0
    with run.meter.paused():
        while True:
            polls = countdown.count_poll()
            # One call that hangs must leave time for others.
            patience = max(countdown.left / 3, SHORTEST_PATIENCE_SECONDS)
            try:
                status = work.provider.status(handle, countdown.call("while_polling", at_most=patience))
            except ProviderError as error:
                failures, retry_after = failures + 1, error.retry_after
                if countdown.note_reading(f"HTTP {error.status}" if error.status else error.code):
                    remote = countdown.save()
            else:
                failures, retry_after = 0, status.retry_after
                if countdown.note_reading(status.state):
                    remote = countdown.save(**_learned(remote, status, countdown.waited))
                if status.state is RemoteState.SUCCEEDED and status.video_url:
                    work.remote, work.video_url = remote, status.video_url
                    return {"polls": polls}
                without_url += status.state is RemoteState.SUCCEEDED
                _raise_for_ending(remote, status, without_url)
            interval = poll_interval(
                cadence=work.provider.capabilities.poll_seconds,
                sparse=remote.min_poll_seconds,
                waited=countdown.waited,
                left=countdown.left,
                failures=failures,
            )
            run.sleep(max(interval, retry_after or 0), checkpoint="between_polls")


def poll_interval(*, cadence: float, sparse: float, waited: float, left: float, failures: int) -> float:
    """Never less than the provider's *cadence*, and never so long that no poll fits before the deadline."""
    backoff = cadence * 1.5 ** min(max(0, failures - PROMPT_RETRIES), 50)
    wanted = max(sparse, min(max(backoff, waited * SLACK_SHARE), LONGEST_INTERVAL_SECONDS))
    return max(cadence, min(wanted, max(left - LAST_POLL_LEAD_SECONDS, left / 2)))


def _learned(remote: Remote, status: Status, waited: float) -> dict[str, Any]:
    """Where the provider gives no times, they are as our polls saw them."""
    if not remote.may_be_working:
        return {}
    queued = remote.queue_seconds
    if queued is None and status.state is not RemoteState.QUEUED:
        queued = waited if remote.state is RemoteState.QUEUED else 0.0
    learned: dict[str, Any] = {"state": status.state, "queue_seconds": queued}
    if status.state.is_terminal:
        learned["generation_seconds"] = round(waited - (queued or 0), 3)
    return learned | reported(status)


def _raise_for_ending(remote: Remote, status: Status, without_url: int) -> None:
    said = f": {status.error}" if status.error else "."
    if status.state is RemoteState.FAILED:
        raise CutlineError(f"{remote.provider} could not make the clip{said}", code="provider_failed")
    if status.state is RemoteState.CANCELLED:
        message = f"The job was cancelled at {remote.provider}, and not by Cutline{said}"
        raise CutlineError(message, code="provider_cancelled")
    if without_url >= MAX_READINGS_WITHOUT_URL:
        message = f"{remote.provider} reports success, but gives no URL for the clip{said}"
        raise CutlineError(message, code="provider_gave_no_clip")
