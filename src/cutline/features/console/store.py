"""Console sessions, each stored as the hash of its token."""

from __future__ import annotations

from datetime import timedelta

import sqlalchemy as sa

from cutline.core.store.database import Transaction
from cutline.features.console.tables import sessions


def add_session(tx: Transaction, token_hash: str, key_id: str, *, lifetime: timedelta, per_key: int) -> None:
    """Expired sessions go now, and so do the key's oldest beyond *per_key*."""
    tx.serialize("sessions")
    tx.execute(sa.insert(sessions).values(token_hash=token_hash, key_id=key_id, expires_at=tx.now + lifetime))
    newest_first = sa.select(sessions.c.token_hash).order_by(sessions.c.expires_at.desc())
    surplus = newest_first.where(sessions.c.key_id == key_id).offset(per_key)
    tx.execute(
        sa.delete(sessions).where((sessions.c.expires_at <= tx.now) | sessions.c.token_hash.in_(surplus))
    )


def key_of_session(tx: Transaction, token_hash: str) -> str | None:
    live = (sessions.c.token_hash == token_hash, sessions.c.expires_at > tx.now)
    key_id: str | None = tx.scalar(sa.select(sessions.c.key_id).where(*live))
    return key_id


def remove_session(tx: Transaction, token_hash: str) -> None:
    tx.execute(sa.delete(sessions).where(sessions.c.token_hash == token_hash))


def end_sessions(tx: Transaction) -> None:
    """Somebody may have signed out since the backup."""
    tx.execute(sa.delete(sessions))
