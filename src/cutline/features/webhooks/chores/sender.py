"""Empties the outbox of webhooks. Any number of senders may share it."""

from __future__ import annotations

import logging
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from datetime import timedelta

from cutline.base.errors import INTERNAL_ERROR, Unavailable
from cutline.core.backend import Backend
from cutline.core.jobs.record import Job
from cutline.core.store.jobs import get_job
from cutline.features.webhooks import store
from cutline.features.webhooks.chores.attempt import ANSWER_SECONDS, MAX_ATTEMPTS, Attempt, post_webhook
from cutline.features.webhooks.store import Webhook

POLL_SECONDS = 0.25
CLAIM_TERM = timedelta(seconds=2 * ANSWER_SECONDS)
CLOSING_SECONDS = 2

# Requests open at once. A slow receiver fills its own share, and leaves the rest to the others.
MAX_OPEN = 64
MAX_OPEN_PER_TENANT = 16
MAX_OPEN_PER_RECEIVER = 4

log = logging.getLogger(__name__)


class _Abandoned(Exception):
    """The sender is closing, and the receiver has not answered."""


class WebhookSender:
    """Sends at least once: a sender that dies after sending leaves a claim, which another takes over."""

    def __init__(self, backend: Backend, *, is_busy: Callable[[], bool] = lambda: True) -> None:
        """The outbox is looked at only while *is_busy* says that anything may be due."""
        self._backend = backend
        self._is_busy = is_busy
        self._open: dict[Webhook, threading.Thread] = {}
        self._wake = threading.Event()
        self._abandon_at: float | None = None
        self._thread = threading.Thread(target=self._run, name="webhooks", daemon=True)

    def start(self) -> None:
        self._thread.start()

    def close(self) -> None:
        """Send what is due, give open requests a moment to be answered, and hand back the rest."""
        self._abandon_at = time.monotonic() + CLOSING_SECONDS
        self._wake.set()
        self._thread.join(CLOSING_SECONDS)
        for thread in self._open.copy().values():
            thread.join(max(self._abandon_at + CLOSING_SECONDS - time.monotonic(), 0))

    def _run(self) -> None:
        closing = False
        while not closing:
            if not self._wake.wait(POLL_SECONDS) and not self._is_busy():
                continue
            self._wake.clear()
            closing = self._abandon_at is not None
            with _failures_logged():
                while self._start_next():
                    pass

    def _start_next(self) -> bool:
        """False when there is nothing to send, or no room to."""
        open_now = self._open.copy()
        if len(open_now) >= MAX_OPEN or self._is_out_of_time():
            return False
        with self._backend.database.read() as tx:
            job_id = store.next_due(
                tx,
                busy=_full((webhook.receiver for webhook in open_now), MAX_OPEN_PER_RECEIVER),
                busy_tenants=_full((webhook.tenant for webhook in open_now), MAX_OPEN_PER_TENANT),
            )
        if job_id is None:
            return False
        with self._backend.database.write() as tx:
            webhook = store.claim(tx, job_id, term=CLAIM_TERM)
            if webhook is None:
                return True
            job = get_job(tx, job_id)
            secrets = store.secret_of(tx, job.tenant).in_use(tx.now)
        thread = threading.Thread(target=self._send, args=[webhook, job, secrets], daemon=True)
        self._open[webhook] = thread
        thread.start()
        return True

    def _send(self, webhook: Webhook, job: Job, secrets: list[str]) -> None:
        with _failures_logged():
            try:
                self._record(webhook, self._attempt(webhook, job, secrets))
            except _Abandoned:
                with self._backend.database.write() as tx:
                    store.hand_back(tx, webhook)
        del self._open[webhook]
        self._wake.set()

    def _attempt(self, webhook: Webhook, job: Job, secrets: list[str]) -> Attempt:
        if webhook.attempts > MAX_ATTEMPTS:  # The last attempt's sender died.
            return Attempt(error=INTERNAL_ERROR)
        allow = self._backend.settings.allow_list
        return post_webhook(job, webhook.id, secrets, allow=allow, tick=self._tick)

    def _record(self, webhook: Webhook, attempt: Attempt) -> None:
        retry_in = attempt.retry_in(webhook.attempts)
        with self._backend.database.write() as tx:
            store.settle(tx, webhook, status=attempt.status, error=attempt.error, retry_in=retry_in)
        fields = {"job_id": webhook.job_id, "attempt": webhook.attempts, "status": attempt.status}
        if attempt.error is None:
            log.info("webhook.delivered", extra=fields)
        else:
            action = "webhook.failed" if retry_in is None else "webhook.postponed"
            log.warning(action, extra=fields | {"error": attempt.error})

    def _is_out_of_time(self) -> bool:
        return self._abandon_at is not None and time.monotonic() > self._abandon_at

    def _tick(self) -> None:
        if self._is_out_of_time():
            raise _Abandoned


def _full(names: Iterable[str], limit: int) -> list[str]:
    return [name for name, count in Counter(names).items() if count >= limit]


@contextmanager
def _failures_logged() -> Iterator[None]:
    """Nothing is lost by going on: a claim that is not settled runs out."""
    try:
        yield
    except Unavailable as error:
        log.warning("webhook.outbox_unreachable", extra={"cause": error.message})
    except Exception:
        log.exception("webhook.sender_failed")
