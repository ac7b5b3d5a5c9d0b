"""Its part in the core's work."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager

from cutline.core.backend import Backend
from cutline.core.hooks import Hooks
from cutline.features.webhooks import store


@contextmanager
def _sending(backend: Backend, is_busy: Callable[[], bool]) -> Iterator[None]:
    from cutline.features.webhooks.chores.sender import WebhookSender  # Only a worker needs it.

    with closing(WebhookSender(backend, is_busy=is_busy)) as sender:
        sender.start()
        yield


HOOKS = Hooks(
    job_ended=store.announce,
    beside_worker=_sending,
    signs_of_work=store.signs_of_work,
    unfinished_since=store.unfinished_since,
)
