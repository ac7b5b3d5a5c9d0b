"""One attempt at a webhook: what it says, how it is signed, and when to try again."""

from __future__ import annotations

import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

from pydantic import BaseModel, Field

from cutline.core.jobs.budget import Usage
from cutline.core.jobs.record import Job, JobError, Output
from cutline.core.jobs.states import State
from cutline.core.kinds import KindName
from cutline.fetching.errors import FetchError
from cutline.fetching.guard import AllowList

ANSWER_SECONDS = 15
RETRY_SECONDS = (1, 5, 30, 120, 600, 1800, 7200, 18_000, 36_000, 86_400)
MAX_ATTEMPTS = len(RETRY_SECONDS) + 1
JITTER = 0.2
LONGEST_RETRY_AFTER_SECONDS = 3600
GONE = 410

_FINAL_ERRORS = ("address_refused", "invalid_url", "erased")


class EndedJob(BaseModel):
    """The fields of a job that a receiver acts on."""

    id: str
    kind: KindName
    state: State
    reason: str | None
    tenant: str
    reference: str | None
    attempts: int
    created_at: datetime
    finished_at: datetime
    retry_of: str | None
    batch_id: str | None
    usage: Usage
    error: JobError | None
    output: Output | None


class WebhookPayload(BaseModel):
    type: str = Field(description="`job.succeeded`, `job.failed`, `job.cancelled` or `job.timed_out`.")
    timestamp: datetime = Field(description="When the job ended.")
    data: EndedJob


@dataclass(frozen=True, kw_only=True)
class Attempt:
    """*error* is a code, and None where the receiver took the webhook."""

    error: str | None
    status: int | None = None
    retry_after: float | None = None

    def retry_in(self, attempts: int) -> float | None:
        """The seconds until the next attempt, after this many; None if there is to be none."""
        if self.error in (None, *_FINAL_ERRORS) or self.status == GONE or attempts >= MAX_ATTEMPTS:
            return None
        backoff = RETRY_SECONDS[attempts - 1] * (1 + JITTER * random.random())
        return max(backoff, min(self.retry_after or 0, LONGEST_RETRY_AFTER_SECONDS))


def post_webhook(
    job: Job, message_id: str, secrets: Sequence[str], *, allow: AllowList, tick: Callable[[], None]
) -> Attempt:
    """Send it as Standard Webhooks describes, with one signature for each secret."""
    from standardwebhooks import Webhook

    from cutline.fetching import http

    if job.webhook_url is None:
        return Attempt(error="erased")
    ended = EndedJob.model_validate(vars(job))
    body = WebhookPayload(type=f"job.{job.state}", timestamp=ended.finished_at, data=ended).model_dump_json()
    now = datetime.now(UTC)
    headers = {
        "Content-Type": "application/json",
        "webhook-id": message_id,
        "webhook-timestamp": str(int(now.timestamp())),
        "webhook-signature": " ".join(Webhook(secret).sign(message_id, now, body) for secret in secrets),
    }
    try:
        with http.stream(
            "POST",
            job.webhook_url,
            allow=allow,
            seconds=ANSWER_SECONDS,
            tick=tick,
            headers=headers,
            content=body.encode(),
        ) as answer:
            error = None if 200 <= answer.status < 300 else "refused"
            return Attempt(error=error, status=answer.status, retry_after=http.retry_after(answer.headers))
    except FetchError as failure:
        return Attempt(error=failure.code)
