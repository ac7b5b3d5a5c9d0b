"""The submit stage. A submit that may have arrived is sent again only where the provider deduplicates."""

from __future__ import annotations

import base64
import time
from collections.abc import Callable
from datetime import datetime
from functools import partial

from cutline.base.aspect import aspect_ratio
from cutline.base.errors import CutlineError, Unavailable
from cutline.base.warning import ResultWarning
from cutline.core.backend import Backend
from cutline.core.execution.run import Run
from cutline.core.execution.stopping import Stop
from cutline.core.jobs.endings import Outcome
from cutline.core.jobs.record import Job
from cutline.core.jobs.states import State
from cutline.core.store.database import Transaction
from cutline.core.store.trail import lock_job
from cutline.features.generate.records import Concern, Remote
from cutline.features.generate.stages.work import ClipWork, Countdown, read_remote
from cutline.features.generate.store import purchases, remote_history
from cutline.features.generate.store.remote import find_remote, get_remote, save_remote
from cutline.providers.deadlines import HISTORY_RUNS, choose_deadline, clip_class
from cutline.providers.protocol import Call, Matches, Order, Provider, ProviderError
from cutline.providers.settings import ProviderSettings

TRIES = 4
# A provider that names a wait is only keeping its rate limit, which a burst meets again and again.
MAX_NAMED_WAITS = 50
FIRST_PAUSE_SECONDS = 0.25


class SubmitOutcomeUnknown(CutlineError):
    code = Concern.SUBMIT_OUTCOME_UNKNOWN.value


def submit(run: Run, work: ClipWork) -> None:
    with run.meter.paused():
        remote = read_remote(run)
        if remote is None or remote.remote_id is None:
            remote = _buy(run, work, remote)
    work.remote = remote


def look_up(
    backend: Backend, provider: Provider, table: ProviderSettings, remote: Remote, call: Call, *, actor: str
) -> Remote:
    """Attach the job that a lost submit made, if the provider shows exactly one that it can be."""
    start, end = purchases.window(remote.submitted_at, remote.last_sent_at, table.request_seconds)
    matches = provider.find(remote.model, remote.fingerprint or "", start, end, call)
    if not (matches.complete and matches.ids):
        return remote
    with backend.database.write() as tx:
        return purchases.attach_sole_match(tx, remote.job_id, matches.ids, matches.unreadable, actor=actor)


def _buy(run: Run, work: ClipWork, remote: Remote | None) -> Remote:
    may_send = remote is None or not remote.sends or work.provider.capabilities.deduplicates
    order = _order(run, work) if may_send else None  # Otherwise this attempt only looks the job up.
    if remote is None or not remote.sends:
        assert order is not None
        remote = _open_record(run, work, order)
    restored_at = run.write(lambda tx, job: purchases.restored_at(tx, job.id))
    error: ProviderError | None = None
    tries = named_waits = 0
    while tries < TRIES:
        named_wait = None
        try:
            if restored_at and not remote.sends:
                rule_out_earlier_purchase(run, work, remote, restored_at)
            _send_or_look_up(run, work, order)
        except ProviderError as raised:
            error, named_wait = raised, raised.retry_after
        remote = read_remote(run) or remote  # A fenced execution, too, may have got the answer by now.
        if remote.remote_id:
            return remote
        run.tick("while_submitting")
        if error and not error.retryable:
            break
        is_throttled = bool(named_wait) and not remote.sends
        pause = max(FIRST_PAUSE_SECONDS * 2**tries, named_wait or 0)
        named_waits += is_throttled
        tries += not is_throttled or named_waits > MAX_NAMED_WAITS
        if (
            is_throttled
            and named_waits >= TRIES
            and work.countdown.left - pause < remote.deadline_seconds / 2
        ):
            pause = remote.deadline_seconds  # A clip bought this late would be cancelled, and billed.
        if tries < TRIES or is_throttled:
            run.sleep(pause, checkpoint="between_submits")
    raise _failure(run, work, remote, error)


def _send_or_look_up(run: Run, work: ClipWork, order: Order | None) -> None:
    if order and _send(run, work, order):
        return
    if work.provider.capabilities.can_look_up and (remote := read_remote(run)):
        call = work.countdown.call("while_looking_up")
        look_up(run.backend, work.provider, work.table, remote, call, actor=run.lease.actor)


def _failure(run: Run, work: ClipWork, remote: Remote, error: ProviderError | None) -> CutlineError:
    if not remote.sends:
        return error or Unavailable("An earlier attempt's submit turned out to have been refused.")
    may_resend = work.provider.capabilities.deduplicates and run.job.attempts < run.job.budget.max_attempts
    if error and error.retryable and may_resend:
        return error
    cause = f" {error.message}" if error else ""
    return SubmitOutcomeUnknown(
        f"A submit to {remote.provider} may have been accepted, but its id is not known. Nothing more was "
        f"bought, so as not to pay twice.{cause}"
    )


def _open_record(run: Run, work: ClipWork, order: Order) -> Remote:
    group = remote_history.ClipGroup(
        tenant=run.job.tenant,
        provider=work.request.provider,
        model=order.model,
        clip_class=clip_class(work.request, from_image=bool(work.sources)),
    )
    with run.backend.database.read() as tx:
        history = [] if work.request.deadline_seconds else remote_history.durations(tx, group, HISTORY_RUNS)
    deadline = choose_deadline(work.request, work.table, history, job_id=run.job.id)

    def change(tx: Transaction, job: Job) -> Remote:
        if (remote := find_remote(tx, job.id)) is None:
            remote = Remote(
                job_id=job.id,
                **vars(group),
                policy=deadline.policy,
                arm=deadline.arm,
                deadline_seconds=round(deadline.seconds, 3),
                min_poll_seconds=deadline.min_poll_seconds,
                submit_key=purchases.submit_key(tx, job),
                fingerprint=order.fingerprint,
                sends=0,
                submitted_at=tx.now,
                last_sent_at=tx.now,
                remote_id=None,
                can_cancel=work.provider.capabilities.can_cancel,
                reconcile_seconds=work.table.reconcile_seconds,
            )
            purchases.open_record(tx, job, remote)
        elif not remote.may_have_bought:  # The model's inputs may have changed since it was refused.
            remote = save_remote(tx, remote, model=order.model, fingerprint=order.fingerprint)
        work.countdown = Countdown(run, tx, lock_job(tx, job.id), remote)
        return remote

    return run.write(change)


def _send(run: Run, work: ClipWork, order: Order) -> bool:
    """Send the submit if that cannot buy twice; returns whether it was sent."""

    def permit(tx: Transaction, job: Job) -> Remote | None:
        if job.state is State.CANCEL_REQUESTED:
            raise Stop(Outcome.STOPPED, "before_purchase")
        cap, deduplicates = work.table.max_jobs_per_day, work.provider.capabilities.deduplicates
        return purchases.begin_send(tx, get_remote(tx, job.id), cap=cap, deduplicates=deduplicates)

    run.checkpoint("before_purchase")
    if (remote := run.write(permit)) is None:
        return False
    call = Call(seconds=work.countdown.left, tick=_patient_tick(run, work.countdown))
    try:
        handle = work.provider.submit(order, key=remote.submit_key, deadline_seconds=call.seconds, call=call)
    except ProviderError as error:
        if not error.maybe_sent:
            _write_unfenced(run, partial(purchases.take_back_send, sent=remote))
        raise
    _write_unfenced(
        run, lambda tx: purchases.record_remote_id(tx, run.job.id, handle.id, actor=run.lease.actor)
    )
    return True


def _patient_tick(run: Run, countdown: Countdown) -> Callable[[], None]:
    """Abandoning a submit loses the id of paid work, so only the deadline or a shutdown interrupts it."""
    give_up = float("inf")

    def tick() -> None:
        nonlocal give_up
        if run.signal.outcome is Outcome.SHUTDOWN:
            give_up = min(give_up, time.monotonic() + run.settings.shutdown_seconds)
        if time.monotonic() >= give_up or not countdown.left:
            run.tick("while_submitting")

    return tick


def _order(run: Run, work: ClipWork) -> Order:
    call = Call(seconds=work.table.request_seconds, tick=lambda: run.tick("while_reading_schema"))
    order = work.provider.order(work.request, _first_frame(run, work), call)
    run.warn(*order.warnings)
    return order


def _first_frame(run: Run, work: ClipWork) -> str | None:
    if not work.assets:
        return None
    (asset,) = work.selected
    source, aspect = asset.selection.source, work.request.aspect
    if source and aspect:
        ratio = source.width / source.height / aspect_ratio(aspect)
        if lost := round(100 - 100 * min(ratio, 1 / ratio)):
            message = (
                f"{work.sources[0].name} ({source.width}x{source.height}) was cut to {aspect} "
                f"around its centre, and lost {lost}% of its {'width' if ratio > 1 else 'height'}."
            )
            run.warn(ResultWarning(code="first_frame_cropped", message=message))
    encoded = base64.b64encode(asset.path.read_bytes()).decode()
    return f"data:{asset.selection.chosen.format.media_type};base64,{encoded}"


def _write_unfenced(run: Run, change: Callable[[Transaction], object]) -> None:
    def attempt() -> None:
        with run.backend.database.write() as tx:
            change(tx)

    run.insist(attempt)


def rule_out_earlier_purchase(run: Run, work: ClipWork, remote: Remote, restored_at: datetime) -> None:
    """A job from a restored backup may have bought its clip after that backup was made.

    A person resumed it, so it may buy, unless the provider's history leaves room for a purchase.
    Then that is recorded as a submit of unknown outcome: it is attached by the usual rules, and never resent.
    """
    can = work.provider.capabilities
    if can.deduplicates:  # The key comes from the job's id, so it is the one that was sent before.
        return
    why = "cannot be searched for an earlier purchase"
    if can.can_look_up:
        start, end = purchases.window(run.job.created_at, restored_at, work.table.request_seconds)
        call = work.countdown.call("while_looking_up")
        try:
            matches = work.provider.find(remote.model, remote.fingerprint or "", start, end, call)
        except ProviderError as error:
            if error.retryable:
                raise
            matches = Matches()
        with run.backend.database.read() as tx:
            unclaimed = purchases.not_held(tx, [*matches.ids, *matches.unreadable])
        if unclaimed or not matches.complete:
            run.write(
                lambda tx, job: purchases.assume_sent(tx, job, until=restored_at, actor=run.lease.actor)
            )
            return
        why = "shows no earlier purchase for it"
    message = f"This job was resumed after a restore. {remote.provider} {why}, so it was sent as a new one."
    run.warn(ResultWarning(code="bought_after_restore", message=message))
