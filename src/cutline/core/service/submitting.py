"""What creating a job involves, whatever its kind."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

from pydantic import TypeAdapter

from cutline.base.errors import Conflict
from cutline.base.validation import validating
from cutline.core.access.caller import Caller, Role
from cutline.core.access.ceiling import require_within_ceiling
from cutline.core.backend import Backend
from cutline.core.hooks import all_hooks
from cutline.core.jobs.budget import BudgetRequest
from cutline.core.jobs.names import ShortText
from cutline.core.jobs.options import ADDED_OPTIONS, JobOptions
from cutline.core.jobs.record import Dispatch, Job, NewJob
from cutline.core.jobs.retries import hash_request, options_again
from cutline.core.kinds import kinds
from cutline.core.remembering import urls_of
from cutline.core.service.views import JobView, view_job
from cutline.core.store import intents
from cutline.core.store.database import Transaction
from cutline.core.store.jobs import get_job
from cutline.core.store.visibility import require_request
from cutline.core.vetting import require_may_start, vetting


def submit(
    backend: Backend,
    caller: Caller,
    kind: str,
    *,
    request: Mapping[str, Any],
    make_spec: Callable[[], Mapping[str, Any]],
    options: JobOptions,
    key: str | None,
    dispatch: Dispatch,
    again: Job | None = None,
) -> JobView:
    """Create a job, unless *key* already made one from the same *request* and *options*.

    *make_spec* checks the request against the world, so it is not called for a repeat.
    *again* is the job whose own request this repeats, and whose expiry it keeps.
    """
    caller.require(Role.SUBMITTER)
    inherited_expiry = again.expires_at if again else None
    request_hash = hash_request(kind, request, options)
    if key is not None:
        with validating("idempotency key"):
            _KEY.validate_python(key)
    with backend.database.read() as tx:
        if key is not None and (existing := intents.find_by_key(tx, caller.tenant, key, request_hash)):
            return view_job(tx, kinds()[kind].answer_with(tx, existing))
        if options.retry_of:
            _require_finished(get_job(tx, options.retry_of, tenant=caller.tenant))
        if inherited_expiry and inherited_expiry <= tx.now:
            raise Conflict(
                f"Job {options.retry_of} expired at {inherited_expiry:%Y-%m-%d %H:%M:%S} UTC, "
                "so it cannot be tried again. Make a new request with what holds now.",
                code="expired",
            )
    require_within_ceiling(backend, caller, options.budget)
    new = NewJob(
        tenant=caller.tenant,
        kind=kind,
        spec=make_spec(),
        budget=options.budget.over(backend.settings.budget),
        actor=caller.actor,
        dispatch=dispatch,
        key=key,
        request_hash=request_hash,
        reference=options.reference,
        metadata=options.metadata or None,
        expires_at=options.expires_at or inherited_expiry,
        retry_of=options.retry_of,
        options={
            name: check(text) for name, check in ADDED_OPTIONS.items() if (text := getattr(options, name))
        },
    )
    vetting(backend, caller.tenant)(new.spec)
    if dispatch is Dispatch.QUEUE:
        backend.connect_queue()
    max_queued = backend.settings.max_queued_jobs if dispatch is Dispatch.QUEUE else None
    with backend.database.write() as tx:
        retries = (hooks.create_retry(tx, again, new, max_queued) for hooks in all_hooks() if again)
        job = next(filter(None, retries), None) or intents.create(tx, new, max_queued=max_queued)
        admit(backend, tx, caller, new.spec)
        require_may_start(tx, backend.settings, job)
        return view_job(tx, kinds()[kind].answer_with(tx, job))


def admit(backend: Backend, tx: Transaction, caller: Caller, spec: Mapping[str, Any]) -> None:
    """Let any feature refuse the work that *tx* has just stored. Call it after taking every other lock."""
    for hooks in all_hooks():
        hooks.admit(backend, tx, caller, spec)


def retry(
    backend: Backend,
    caller: Caller,
    job_id: str,
    *,
    budget: BudgetRequest,
    key: str | None,
    dispatch: Dispatch,
) -> JobView:
    """A new job with a finished one's request, expiry and budget, apart from the limits in *budget*."""
    with backend.database.read() as tx:
        job = get_job(tx, job_id, tenant=caller.scope)
        require_request(tx, backend.settings, caller, job)
    if (spec := job.spec) is None:
        raise Conflict(f"Job {job.id} was erased, so it cannot be tried again.", code="erased")
    options = options_again(job, budget, retry_of=job.id)
    if not caller.may_read_paths and any(source["kind"] == "path" for source in spec.get("sources", ())):
        raise Conflict(f"Job {job.id} reads local files, so only the command line can try it again.")
    if dispatch is Dispatch.FOREGROUND:
        backend.memory.require_network(f"Job {job.id}", urls_of(job))
    owner = caller.model_copy(update={"tenant": job.tenant})
    return submit(
        backend,
        owner,
        job.kind,
        request={},
        make_spec=lambda: spec,
        options=options,
        key=key,
        dispatch=dispatch,
        again=job,
    )


def _require_finished(job: Job) -> None:
    if not job.state.is_terminal:
        raise Conflict(f"Job {job.id} is still {job.state}; only a finished job can be tried again.")


_KEY: TypeAdapter[str] = TypeAdapter(ShortText)
