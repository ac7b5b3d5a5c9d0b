"""Which policies servers deliver by, and which images still wait for their usual widths."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import datetime, timedelta

import sqlalchemy as sa

from cutline.jobs.names import new_id
from cutline.store.database import Transaction
from cutline.store.delivery.images import IMAGE_COLUMNS, IS_VISIBLE, Image, to_image
from cutline.store.tables.images import delivery_plans as plans
from cutline.store.tables.images import images


@dataclass(frozen=True, kw_only=True)
class Plan:
    policy_version: str
    widths: str


def announce_plan(tx: Transaction, plan: Plan) -> None:
    """Say that a server delivers by *plan*. If that is news, all earlier images become its backlog."""
    insert = tx.upsert(plans).values(**vars(plan), seen_at=tx.now, backlog_before=new_id("img"))
    tx.execute(insert.on_conflict_do_update(index_elements=list(plans.primary_key), set_={"seen_at": tx.now}))


def has_images_to_prepare(tx: Transaction, plan: Plan) -> bool:
    return bool(tx.scalar(_next_due(tx)) or tx.scalar(_backlog(plan)))


def take_image_to_prepare(tx: Transaction, plan: Plan, lease: timedelta) -> Image | None:
    """The upload that has waited longest, or else the backlog's newest. It is due again after *lease*."""
    tx.serialize("prepare images")
    image_id = tx.scalar(_next_due(tx)) or _take_from_backlog(tx, plan)
    query = (
        sa.update(images)
        .where(images.c.id == image_id, images.c.precompute, IS_VISIBLE)
        .values(prepare_at=tx.now + lease)
        .returning(*IMAGE_COLUMNS)
    )
    return next(map(to_image, tx.execute(query).all()), None)


def schedule_preparation(tx: Transaction, image_id: str, at: datetime | None) -> None:
    tx.execute(sa.update(images).where(images.c.id == image_id, IS_VISIBLE).values(prepare_at=at))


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


def _take_from_backlog(tx: Transaction, plan: Plan) -> str | None:
    if (before := tx.scalar(_backlog(plan))) is None:
        return None
    image_id: str | None = tx.scalar(sa.select(sa.func.max(images.c.id)).where(images.c.id < before))
    tx.execute(sa.update(plans).filter_by(**vars(plan)).values(backlog_before=image_id))
    return image_id


def _next_due(tx: Transaction) -> sa.Select[str]:
    return sa.select(images.c.id).where(images.c.prepare_at <= tx.now).order_by(images.c.prepare_at).limit(1)


def _backlog(plan: Plan) -> sa.Select[str]:
    return sa.select(plans.c.backlog_before).filter_by(**vars(plan))
