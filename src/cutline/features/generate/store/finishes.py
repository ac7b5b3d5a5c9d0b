"""A purchase and its finish are made in one transaction, and each one's ending is passed on in its own."""

from __future__ import annotations

import sqlalchemy as sa

from cutline.core.jobs.names import POLICY_ACTOR
from cutline.core.jobs.record import Dispatch, Job, NewJob
from cutline.core.jobs.states import State
from cutline.core.store import intents
from cutline.core.store.database import Transaction
from cutline.core.store.jobs import get_job, to_job
from cutline.core.store.tables.jobs import jobs
from cutline.core.store.trail import lock_job, read_events, update_job
from cutline.core.store.transitions import offer
from cutline.core.store.warnings import warnings_of_request
from cutline.features.images.records import Source
from cutline.features.lineage.store import finishes
from cutline.features.lineage.tables import lineage
from cutline.features.promo import PROMO


def create_finish(tx: Transaction, purchase: Job) -> None:
    assert purchase.spec is not None
    clip = Source(kind="job", location=purchase.id).model_dump(mode="json")
    earlier = finish_of(tx, get_job(tx, purchase.retry_of)) if purchase.retry_of else None
    limits = purchase.budget
    new = NewJob(
        tenant=purchase.tenant,
        kind=PROMO,
        spec={**purchase.spec["finish"], "sources": [clip]},
        # It can read any clip that the purchase may keep.
        budget=limits.model_copy(
            update={"max_source_bytes": max(limits.max_source_bytes, limits.max_output_bytes)}
        ),
        actor=purchase.created_by,
        dispatch=Dispatch.WAITING,
        reference=purchase.reference,
        metadata=purchase.metadata,
        expires_at=purchase.expires_at,
        retry_of=earlier.id if earlier else None,
        options=purchase.options,
    )
    intents.create(tx, new)


def finish_of(tx: Transaction, purchase: Job) -> Job | None:
    query = sa.select(jobs).where(jobs.c.id.in_(finishes().where(lineage.c.source_id == purchase.id)))
    return next(map(to_job, tx.execute(query.order_by(jobs.c.id).limit(1)).all()), None)


def purchase_ended(tx: Transaction, purchase: Job) -> None:
    """Start the finish; or cancel it, if there is no clip or somebody asked the purchase to stop."""
    if not ((finish := finish_of(tx, purchase)) and (finish := lock_job(tx, finish.id)).waits_for):
        return
    assert finish.spec is not None
    # The caller follows the finish, so it carries the purchase's warnings and its error.
    spec = {
        **finish.spec,
        "warnings": [*(one.model_dump() for one in purchase.warnings), *finish.spec["warnings"]],
    }
    finish = update_job(tx, finish, spec=spec, warnings=warnings_of_request(spec))
    if purchase.cancel_actor not in (None, POLICY_ACTOR):
        _stop(tx, finish, like=purchase)
    elif purchase.state is not State.SUCCEEDED:
        if error := purchase.error:
            finish = update_job(tx, finish, error_code=error.code, error_message=error.message)
        intents.cancel(tx, finish, actor=POLICY_ACTOR, reason=f"source_{purchase.state}")
    elif (finish := update_job(tx, finish, dispatch=purchase.dispatch, ready_at=tx.now)).waits_for_a_worker:
        offer(tx, finish)


def finish_ended(tx: Transaction, finish: Job) -> None:
    """A *finish* that is cancelled while it waits takes its purchase with it. They expire together."""
    if finish.state is not State.CANCELLED:
        return
    if (purchase := lock_job(tx, purchase_of(tx, finish))).state in (State.QUEUED, State.RUNNING):
        _stop(tx, purchase, like=finish)


def purchase_of(tx: Transaction, finish: Job) -> str:
    return str(tx.execute(sa.select(lineage.c.source_id).filter_by(job_id=finish.id, depth=1)).scalar_one())


def _stop(tx: Transaction, job: Job, *, like: Job) -> None:
    # From the trail, since a job that outran its cancel ends with no reason, or with its failure's.
    trail = read_events(tx, like.id)
    asked = next(one for one in trail if one.to_state in (State.CANCEL_REQUESTED, State.CANCELLED))
    actor, reason = like.cancel_actor or POLICY_ACTOR, asked.reason or "source_cancelled"
    intents.cancel(tx, job, actor=actor, reason=reason, detail={"with_job": like.id})
