"""Alerts: things that an operator should look at."""

import sqlalchemy as sa

from cutline.core.store.tables.base import metadata
from cutline.store.tables.base import Json, UtcTime

alerts = sa.Table(
    "alerts",
    metadata,
    sa.Column("id", sa.Text, primary_key=True),
    sa.Column("tenant", sa.Text, nullable=False),
    sa.Column("kind", sa.Text, nullable=False),
    sa.Column("subject", sa.Text, nullable=False),
    sa.Column("job_id", sa.Text, sa.ForeignKey("jobs.id", ondelete="CASCADE")),
    sa.Column("message", sa.Text, nullable=False),
    sa.Column("detail", Json, nullable=False),
    sa.Column("raised_at", UtcTime, nullable=False),
    sa.Column("cleared_at", UtcTime),
    sa.Column("cleared_by", sa.Text),
    sa.UniqueConstraint("tenant", "kind", "subject", name="one_alert_per_subject"),
    sa.Index("alerts_by_clearing", "cleared_at", "id"),
    sa.Index("alerts_by_job", "job_id"),
)
