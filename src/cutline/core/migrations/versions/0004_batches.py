"""Batches and their listings."""

import sqlalchemy as sa
from alembic import op

from cutline.store.tables.base import Json, UtcTime

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.create_table(
        "batches",
        sa.Column("id", sa.Text, primary_key=True),
        sa.Column("tenant", sa.Text, nullable=False),
        sa.Column("state", sa.Text, nullable=False),
        sa.Column("reason", sa.Text),
        sa.Column("dispatch", sa.Text, nullable=False),
        sa.Column("reads_paths", sa.Boolean, nullable=False),
        sa.Column("attended_until", UtcTime),
        sa.Column("key_hash", sa.Text),
        sa.Column("request_hash", sa.Text),
        sa.Column("created_by", sa.Text, nullable=False),
        sa.Column("created_at", UtcTime, nullable=False),
        sa.Column("finished_at", UtcTime),
        sa.Column("erased_at", UtcTime),
        sa.Column("budget", Json, nullable=False),
        sa.Column("ceiling", Json, nullable=False),
        sa.Column("spent", Json, nullable=False),
        sa.Column("counts", Json, nullable=False),
        sa.Column("note", sa.Text),
        sa.Column("feed", Json),
        sa.Column("spec", Json),
        sa.UniqueConstraint("tenant", "key_hash", name="one_batch_per_key"),
        sa.Index("batches_by_tenant", "tenant", "id"),
        sa.Index("batches_by_state", "state", "id"),
    )
    op.create_table(
        "batch_items",
        sa.Column("batch_id", sa.Text, sa.ForeignKey("batches.id", ondelete="CASCADE"), primary_key=True),
        sa.Column("position", sa.Integer, primary_key=True),
        sa.Column("tenant", sa.Text, nullable=False),
        sa.Column("row", sa.Integer, nullable=False),
        sa.Column("state", sa.Text, nullable=False),
        sa.Column("listing_key", sa.Text),
        sa.Column("fingerprint", sa.Text),
        sa.Column("job_id", sa.Text),
        sa.Column("superseded_by", sa.Text),
        sa.Column("checking_until", UtcTime),
        sa.Column("code", sa.Text),
        sa.Column("message", sa.Text),
        sa.Column("reference", sa.Text),
        sa.Column("etags", Json),
        sa.Column("listing", Json),
        sa.Index("batch_items_by_state", "state", "batch_id", "position"),
        sa.Index("batch_items_by_listing", "listing_key", "state"),
        sa.Index("batch_items_by_job", "job_id"),
    )
    op.create_table(
        "batch_events",
        sa.Column("batch_id", sa.Text, sa.ForeignKey("batches.id", ondelete="CASCADE"), primary_key=True),
        sa.Column("seq", sa.Integer, primary_key=True),
        sa.Column("tenant", sa.Text, nullable=False),
        sa.Column("at", UtcTime, nullable=False),
        sa.Column("type", sa.Text, nullable=False),
        sa.Column("actor", sa.Text, nullable=False),
        sa.Column("reason", sa.Text),
    )
    op.create_table(
        "batch_days",
        sa.Column("tenant", sa.Text, primary_key=True),
        sa.Column("day", sa.Date, primary_key=True),
        sa.Column("seconds", sa.Double, nullable=False),
        sa.Column("bytes", sa.BigInteger, nullable=False),
    )
