"""Remote records and alerts."""

import sqlalchemy as sa
from alembic import op

from cutline.store.tables.base import Json, UtcTime

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    op.create_table(
        "remote_jobs",
        sa.Column("job_id", sa.Text, sa.ForeignKey("jobs.id", ondelete="CASCADE"), primary_key=True),
        sa.Column("tenant", sa.Text, nullable=False),
        sa.Column("provider", sa.Text, nullable=False),
        sa.Column("model", sa.Text),
        sa.Column("clip_class", sa.Text, nullable=False),
        sa.Column("policy", sa.Text, nullable=False),
        sa.Column("arm", sa.Text),
        sa.Column("deadline_seconds", sa.Double, nullable=False),
        sa.Column("min_poll_seconds", sa.Double, nullable=False),
        sa.Column("submit_key", sa.Text, nullable=False),
        sa.Column("fingerprint", sa.Text),
        sa.Column("sends", sa.Integer, nullable=False),
        sa.Column("submitted_at", UtcTime, nullable=False),
        sa.Column("last_sent_at", UtcTime, nullable=False),
        sa.Column("remote_id", sa.Text),
        sa.Column("state", sa.Text),
        sa.Column("polls", sa.Integer, nullable=False),
        sa.Column("waited_seconds", sa.Double, nullable=False),
        sa.Column("queue_seconds", sa.Double),
        sa.Column("generation_seconds", sa.Double),
        sa.Column("bytes", sa.BigInteger),
        sa.Column("cost", sa.Double),
        sa.Column("cost_unit", sa.Text),
        sa.Column("checks_passed", sa.Boolean),
        sa.Column("can_cancel", sa.Boolean, nullable=False),
        sa.Column("cancel", sa.Text),
        sa.Column("cancel_key", sa.Text),
        sa.Column("cancel_requested_at", UtcTime),
        sa.Column("cancel_sent_at", UtcTime),
        sa.Column("cancels_sent", sa.Integer, nullable=False),
        sa.Column("result_may_be_destroyed", sa.Boolean, nullable=False),
        sa.Column("late", sa.Text),
        sa.Column("diagnostic_due", sa.Boolean, nullable=False),
        sa.Column("reconcile_seconds", sa.Double, nullable=False),
        sa.Column("visits", sa.Integer, nullable=False),
        sa.Column("next_visit_at", UtcTime),
        sa.Column("give_up_at", UtcTime),
        sa.Column("gave_up", sa.Boolean, nullable=False),
        sa.Column("concern", sa.Text),
        sa.Column("readings", Json, nullable=False),
        sa.CheckConstraint("cancel <> 'confirmed' OR state = 'cancelled'", name="confirmed_only_by_provider"),
        sa.Index("remote_jobs_by_purchase", "tenant", "provider", "submitted_at"),
        sa.Index("remote_jobs_by_class", "tenant", "provider", "model", "clip_class", "submitted_at"),
        sa.Index("remote_jobs_by_remote_id", "remote_id"),
        sa.Index("remote_jobs_by_fingerprint", "fingerprint"),
        sa.Index("remote_jobs_to_visit", "next_visit_at"),
    )
    op.create_table(
        "alerts",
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
