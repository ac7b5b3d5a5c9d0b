"""Which policies servers deliver by, and which images still wait for their usual widths."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import datetime, timedelta

import sqlalchemy as sa

from cutline.core.store.database import Transaction
from cutline.features.images.store.images import IMAGE_COLUMNS, IS_VISIBLE, Image, to_image
from cutline.features.images.tables.images import delivery_plans as plans
from cutline.features.images.tables.images import images

PLAN_IN_USE_FOR = timedelta(minutes=2)


@dataclass(frozen=True, kw_only=True)
class Plan:
    policy_version: str
    widths: str


def start_plan(tx: Transaction, plan: Plan) -> None:
    """Say that a server has started with *plan*. If that is a change, every image waits for its widths."""
    tx.serialize("delivery plans")
    if _latest_plan(tx) != plan:
        wanted = sa.select(images.c.id).where(images.c.precompute, IS_VISIBLE)
        unlocked = images.c.id.in_(wanted.with_for_update(skip_locked=True))  # Waiting could deadlock.
        tx.execute(sa.update(images).where(unlocked).values(prepare_at=tx.now))
    announce_plan(tx, plan)
    tx.execute(sa.update(plans).filter_by(**vars(plan)).values(started_at=tx.now))


def announce_plan(tx: Transaction, plan: Plan) -> None:
    """Say that a server still delivers by *plan*."""
    insert = tx.upsert(plans).values(**vars(plan), seen_at=tx.now, started_at=tx.now)
    tx.execute(insert.on_conflict_do_update(index_elements=list(plans.primary_key), set_={"seen_at": tx.now}))


def image_to_prepare(tx: Transaction, plan: Plan, *, last_tenant: str) -> str | None:
    """The newest waiting image of the tenant whose turn follows *last_tenant*'s.

    None while servers with a newer plan are running: during a deploy, the work is theirs.
    """
    waiting = (images.c.prepare_at.is_not(None), images.c.prepare_at <= tx.now)
    query = (
        sa.select(images.c.id).where(*waiting).order_by(images.c.tenant.desc(), images.c.id.desc()).limit(1)
    )
    if (first := tx.scalar(query)) is None:
        return None
    if _latest_plan(tx, plans.c.seen_at > tx.now - PLAN_IN_USE_FOR) not in (plan, None):
        return None
    image_id: str = tx.scalar(query.where(images.c.tenant < last_tenant)) or first
    return image_id


def begin_preparation(tx: Transaction, image_id: str, *, hold: timedelta) -> Image | None:
    """Have other servers pass over the image for a while. None if one of them was quicker."""
    query = sa.update(images).where(images.c.id == image_id, images.c.prepare_at <= tx.now)
    rows = tx.execute(query.values(prepare_at=tx.now + hold).returning(*IMAGE_COLUMNS))
    return next(map(to_image, rows.all()), None)


def end_preparation(tx: Transaction, begun: Image, *, is_done: bool) -> None:
    """Changes nothing if the image was withdrawn meanwhile, or waits for a newer plan."""
    query = sa.update(images).where(images.c.id == begun.id, images.c.prepare_at == begun.prepare_at)
    tx.execute(query.values(prepare_at=None if is_done else tx.now))


def retired_policies(tx: Transaction, unseen_since: datetime) -> list[str]:
    """The versions that no server has announced lately. The last one announced stays, however long ago."""
    last_seen = sa.func.max(plans.c.seen_at)
    rows = tx.execute(sa.select(plans.c.policy_version, last_seen).group_by(plans.c.policy_version)).all()
    latest = max((seen for _, seen in rows), default=None)
    return [version for version, seen in rows if seen <= unseen_since and seen != latest]


def forget_policy(tx: Transaction, policy_version: str, unseen_since: datetime) -> None:
    tx.execute(
        sa.delete(plans).where(plans.c.policy_version == policy_version, plans.c.seen_at <= unseen_since)
    )


def _latest_plan(tx: Transaction, *conditions: sa.ColumnElement[bool]) -> Plan | None:
    query = sa.select(plans.c.policy_version, plans.c.widths).where(*conditions)
    row = tx.execute(query.order_by(plans.c.started_at.desc()).limit(1)).first()
    return None if row is None else Plan(**row._mapping)
