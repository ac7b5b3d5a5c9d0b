"""Follows up the remote work of ended jobs until it is settled, or its time to give up has come."""

from __future__ import annotations

from concurrent.futures import ThreadPoolExecutor
from functools import partial

from cutline.core.backend import Backend
from cutline.features.generate.chores.settling import BRIEF_SECONDS, reachable_providers, visit
from cutline.features.generate.store import reconciling

VISIT_SECONDS = 15.0
DOWNLOAD_SECONDS = 120.0
VISITS_AT_ONCE = 32
DOWNLOADS_AT_ONCE = 8


def reconcile(backend: Backend, seconds: float = VISIT_SECONDS) -> None:
    """Repeat cancels, look for lost submits and read states."""
    _visit_due(backend, seconds=seconds, downloads=False, limit=VISITS_AT_ONCE)
    _notice_unattended(backend)


def keep_late_results(backend: Backend, seconds: float = DOWNLOAD_SECONDS) -> None:
    """A chore of its own, so that no cancel waits for a download."""
    _visit_due(backend, seconds=seconds, downloads=True, limit=DOWNLOADS_AT_ONCE)


def reconcile_briefly(backend: Backend) -> None:
    """Both chores, for a command that someone is waiting for."""
    reconcile(backend, BRIEF_SECONDS)
    keep_late_results(backend, BRIEF_SECONDS)


def _visit_due(backend: Backend, *, seconds: float, downloads: bool, limit: int) -> None:
    if not (providers := reachable_providers(backend)):
        return
    with backend.database.read() as tx:
        job_ids = reconciling.due(tx, providers, downloads=downloads, limit=limit)
    with ThreadPoolExecutor(limit, thread_name_prefix="reconcile") as threads:
        list(threads.map(partial(visit, backend, seconds=seconds, downloads=downloads), job_ids))


def _notice_unattended(backend: Backend) -> None:
    with backend.database.read() as tx:
        job_ids = reconciling.unattended(tx, reachable_providers(backend), VISITS_AT_ONCE)
    for job_id in job_ids:
        with backend.database.write() as tx:
            reconciling.note_unattended(tx, job_id)
