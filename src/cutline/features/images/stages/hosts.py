"""Bounds what one process asks of each host, so that a slow one holds up only its own jobs."""

from __future__ import annotations

import threading
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from urllib.parse import urlsplit

from cutline.core.execution.slots import TICK_SECONDS

DOWNLOADS_PER_HOST = 8
JOBS_PER_HOST = 8
JOBS_PER_TENANT = 32
JOBS_IN_ALL = 64


def host_of(url: str) -> str:
    return urlsplit(url).netloc.rpartition("@")[2].lower()


class Hosts:
    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._lines: dict[str, deque[object]] = defaultdict(deque)
        self._jobs: Counter[tuple[str, str | None]] = Counter()  # By tenant and host; None is any host.

    def is_crowded(self, tenant: str, hosts: Collection[str]) -> bool:
        """Whether one more job would be too many. A tenant with none downloading may always start one."""
        with self._changed:
            if not (hosts and (own := self._jobs[tenant, None])):
                return False
            return (
                own >= JOBS_PER_TENANT
                or sum(jobs for (_, host), jobs in self._jobs.items() if host is None) >= JOBS_IN_ALL
                or any(self._jobs[tenant, host] >= JOBS_PER_HOST for host in hosts)
            )

    @contextmanager
    def visiting(self, tenant: str, hosts: Collection[str]) -> Iterator[None]:
        """Count one job that downloads from *hosts*."""
        this_job = Counter({(tenant, host) for host in (*hosts, None)})
        with self._changed:
            self._jobs += this_job
        try:
            yield
        finally:
            with self._changed:
                self._jobs -= this_job

    @contextmanager
    def turn(self, host: str, tick: Callable[[], None]) -> Iterator[None]:
        """Wait in line for one download from *host*. *tick* may raise to leave the line."""
        ticket = object()
        with self._changed:
            line = self._lines[host]
            line.append(ticket)
        try:
            while True:
                with self._changed:
                    if self._changed.wait_for(lambda: line.index(ticket) < DOWNLOADS_PER_HOST, TICK_SECONDS):
                        break
                tick()
            yield
        finally:
            with self._changed:
                line.remove(ticket)
                if not line:
                    del self._lines[host]
                self._changed.notify_all()


HOSTS = Hosts()
