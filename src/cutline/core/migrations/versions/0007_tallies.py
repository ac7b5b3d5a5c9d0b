"""Tallies and sampled timings."""

import sqlalchemy as sa
from alembic import op

from cutline.store.tables.base import Json, UtcTime

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    op.add_column("jobs", sa.Column("tallied_events", sa.Integer))
    untallied = sa.text(
        "finished_at IS NOT NULL AND (tallied_events IS NULL OR tallied_events < event_count)"
    )
    op.create_index(
        "jobs_to_tally", "jobs", ["finished_at", "id"], sqlite_where=untallied, postgresql_where=untallied
    )
    op.create_table(
        "tallies",
        sa.Column("period", sa.Text, primary_key=True),
        sa.Column("tenant", sa.Text, primary_key=True),
        sa.Column("start", UtcTime, primary_key=True),
        sa.Column("kind", sa.Text, primary_key=True),
        sa.Column("content_class", sa.Text, primary_key=True),
        sa.Column("policy_version", sa.Text, primary_key=True),
        sa.Column("first_at", UtcTime, nullable=False),
        sa.Column("spreads", Json, nullable=False),
        sa.Index("tallies_by_age", "period", "start"),
    )
    op.create_table(
        "timings",
        sa.Column("job_id", sa.Text, sa.ForeignKey("jobs.id", ondelete="CASCADE"), primary_key=True),
        sa.Column("position", sa.Integer, primary_key=True),
        sa.Column("tenant", sa.Text, nullable=False),
        sa.Column("kind", sa.Text, nullable=False),
        sa.Column("content_class", sa.Text, nullable=False),
        sa.Column("policy_version", sa.Text, nullable=False),
        sa.Column("attempt", sa.Integer, nullable=False),
        sa.Column("stage", sa.Text, nullable=False),
        sa.Column("started_at", UtcTime, nullable=False),
        sa.Column("seconds", sa.Double, nullable=False),
        sa.Index("timings_by_age", "started_at"),
    )
