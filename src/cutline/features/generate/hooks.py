"""Shows, explains and settles the remote work of `generate` jobs."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from pydantic import BaseModel

from cutline.core.access.caller import Caller
from cutline.core.audit.store import Beside
from cutline.core.backend import Backend
from cutline.core.chores.retention import Expiry
from cutline.core.chores.schedule import Chore
from cutline.core.hooks import Hooks
from cutline.core.jobs.events import Event
from cutline.core.jobs.record import Dispatch, Job
from cutline.core.registry import later
from cutline.core.store.database import Transaction
from cutline.features.generate import GENERATE
from cutline.features.generate.records import Kept
from cutline.features.generate.service.provider_views import ProviderView, view_providers
from cutline.features.generate.store.unsettled import any_unsettled
from cutline.features.generate.tables import remote_jobs

if TYPE_CHECKING:
    from cutline.core.service import submitting
    from cutline.features.generate.chores import reconciler
    from cutline.features.generate.service import explain_remote
    from cutline.features.generate.store import finishes, reconciling
else:
    (submitting,) = later("cutline.core", "service.submitting")
    reconciler, explain_remote, finishes, reconciling = later(
        __package__, "chores.reconciler", "service.explain_remote", "store.finishes", "store.reconciling"
    )


class _JobFields(BaseModel):
    provider: ProviderView | None = None


def _purchase(events: Sequence[Event]) -> dict[str, Any]:
    bought = [event.detail for event in events if event.type in ("provider.submitted", "provider.attached")]
    return {name: bought[-1].get(name) for name in ("provider", "remote_id")} if bought else {}


def _reconcile_if_needed(backend: Backend) -> None:
    with backend.database.read() as tx:
        is_needed = any_unsettled(tx)
    if is_needed:
        reconciler.reconcile_briefly(backend)


def _admit(backend: Backend, tx: Transaction, caller: Caller, spec: Mapping[str, Any]) -> None:
    if finish := spec.get("finish"):
        submitting.admit(backend, tx, caller, finish)


def _has_finish(job: Job) -> bool:
    return bool(job.kind == GENERATE and job.spec and job.spec.get("finish"))


def _job_created(tx: Transaction, job: Job) -> None:
    if _has_finish(job):
        finishes.create_finish(tx, job)


def _job_ended(tx: Transaction, job: Job) -> Job | None:
    if job.dispatch is Dispatch.WAITING:
        finishes.finish_ended(tx, job)
    if job.kind != GENERATE:
        return None
    job = reconciling.job_ended(tx, job)
    finishes.purchase_ended(tx, job)
    return job


def _explain(tx: Transaction, job: Job, events: Sequence[Event]) -> Iterable[str]:
    if job.dispatch is Dispatch.WAITING:
        return explain_remote.finish_sentences(tx, job)
    return explain_remote.remote_sentences(tx, job)


_AUDITED = remote_jobs.c["job_id", "tenant", "provider", "remote_id"]

HOOKS = Hooks(
    attempt_ended=lambda tx, job: reconciling.attempt_detail(tx, job) if job.kind == GENERATE else {},
    admit=_admit,
    job_created=_job_created,
    job_ended=_job_ended,
    job_fields=_JobFields,
    view_jobs=lambda tx, jobs: {
        job_id: {"provider": view} for job_id, view in view_providers(tx, jobs).items()
    },
    explain=_explain,
    quoted_job=lambda tx, job: finishes.finish_of(tx, job) if _has_finish(job) else None,
    audited=[Beside("remote record", _AUDITED, _purchase, is_required=True)],
    chores=[
        Chore(run=reconciler.reconcile, every_seconds=0.5, before_commands=_reconcile_if_needed),
        Chore(run=reconciler.keep_late_results, every_seconds=0.5),
    ],
    signs_of_work=reconciling.signs_of_work,
    expiries=[
        Expiry.of_objects("late_results", "late_results_days", Kept.LATE_RESULT),
        Expiry.of_objects("diagnostics", "timings_days", Kept.DIAGNOSTIC),
    ],
    keeps_job=reconciling.keeps_job,
)
