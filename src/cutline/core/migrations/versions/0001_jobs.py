"""Jobs, their append-only trail, and the asset cache."""

import sqlalchemy as sa
from alembic import op

from cutline.store.tables.base import Json, UtcTime

revision = "0001"
down_revision = None

# An event goes only with its job's row, which is how retention deletes a whole trail.
APPEND_ONLY = {
    "sqlite": (
        """CREATE TRIGGER events_no_update BEFORE UPDATE ON events
           BEGIN SELECT RAISE(ABORT, 'events are append-only'); END""",
        """CREATE TRIGGER events_no_delete BEFORE DELETE ON events
           WHEN EXISTS (SELECT 1 FROM jobs WHERE id = OLD.job_id)
           BEGIN SELECT RAISE(ABORT, 'events are append-only'); END""",
    ),
    "postgresql": (
        """CREATE FUNCTION refuse_event_change() RETURNS trigger LANGUAGE plpgsql AS $$
           BEGIN
               IF TG_OP = 'DELETE' AND NOT EXISTS (SELECT 1 FROM jobs WHERE id = OLD.job_id) THEN
                   RETURN OLD;
               END IF;
               RAISE EXCEPTION 'events are append-only' USING ERRCODE = 'integrity_constraint_violation';
           END $$""",
        """CREATE TRIGGER events_no_update BEFORE UPDATE ON events
           FOR EACH ROW EXECUTE FUNCTION refuse_event_change()""",
        """CREATE TRIGGER events_no_delete BEFORE DELETE ON events
           FOR EACH ROW EXECUTE FUNCTION refuse_event_change()""",
    ),
}


def upgrade() -> None:
    op.create_table(
        "jobs",
        sa.Column("id", sa.Text, primary_key=True),
        sa.Column("tenant", sa.Text, nullable=False),
        sa.Column("kind", sa.Text, nullable=False),
        sa.Column("state", sa.Text, nullable=False),
        sa.Column("reason", sa.Text),
        sa.Column("key_hash", sa.Text),
        sa.Column("request_hash", sa.Text),
        sa.Column("reference", sa.Text),
        sa.Column("max_source_bytes", sa.BigInteger, nullable=False),
        sa.Column("max_output_bytes", sa.BigInteger, nullable=False),
        sa.Column("max_seconds", sa.Double, nullable=False),
        sa.Column("max_attempts", sa.Integer, nullable=False),
        sa.Column("source_bytes", sa.BigInteger, nullable=False),
        sa.Column("output_bytes", sa.BigInteger, nullable=False),
        sa.Column("seconds", sa.Double, nullable=False),
        sa.Column("attempts", sa.Integer, nullable=False),
        sa.Column("error_code", sa.Text),
        sa.Column("retry_of", sa.Text),
        sa.Column("batch_id", sa.Text),
        sa.Column("priority", sa.Integer, nullable=False),
        sa.Column("dispatch", sa.Text, nullable=False),
        sa.Column("delivery", sa.Integer, nullable=False),
        sa.Column("ready_at", UtcTime, nullable=False),
        sa.Column("execution_id", sa.Text),
        sa.Column("lease_expires_at", UtcTime),
        sa.Column("stage", sa.Text),
        sa.Column("progress", sa.Double, nullable=False),
        sa.Column("content_class", sa.Text),
        sa.Column("policy_version", sa.Text),
        sa.Column("cancel_actor", sa.Text),
        sa.Column("cancel_requested_at", UtcTime),
        sa.Column("created_by", sa.Text, nullable=False),
        sa.Column("created_at", UtcTime, nullable=False),
        sa.Column("started_at", UtcTime),
        sa.Column("finished_at", UtcTime),
        sa.Column("expires_at", UtcTime),
        sa.Column("deadline_at", UtcTime),
        sa.Column("erased_at", UtcTime),
        sa.Column("purged_at", UtcTime),
        sa.Column("event_count", sa.Integer, nullable=False),
        sa.Column("event_hash", sa.Text, nullable=False),
        sa.Column("stage_seconds", Json, nullable=False),
        sa.Column("stage_bytes", Json, nullable=False),
        sa.Column("output", Json),
        sa.Column("error_message", sa.Text),
        sa.Column("cancel_note", sa.Text),
        sa.Column("webhook_url", sa.Text),
        sa.Column("spec", Json),
        sa.UniqueConstraint("tenant", "key_hash", name="one_job_per_key"),
        sa.CheckConstraint(
            "(state IN ('succeeded', 'failed', 'cancelled', 'timed_out')) = (finished_at IS NOT NULL)",
            name="finished_when_terminal",
        ),
        sa.CheckConstraint(
            "(state IN ('running', 'cancel_requested'))"
            " = (execution_id IS NOT NULL AND lease_expires_at IS NOT NULL)",
            name="leased_when_running",
        ),
        sa.CheckConstraint("output IS NULL OR state = 'succeeded'", name="output_only_on_success"),
        sa.Index("jobs_by_tenant", "tenant", "id"),
        sa.Index("jobs_by_state", "state", "dispatch", "priority", "id"),
        sa.Index("jobs_by_tenant_state", "tenant", "state", "id"),
        sa.Index("jobs_by_reference", "reference", "tenant"),
        sa.Index("jobs_by_batch", "batch_id", "state"),
        sa.Index("jobs_listed_by_state", "state", "id"),
        sa.Index("jobs_listed_by_kind", "kind", "id"),
        sa.Index("jobs_listed_by_batch", "batch_id", "id"),
        sa.Index("jobs_by_finish", "finished_at"),
        sa.Index("jobs_by_expiry", "state", "expires_at"),
        sa.Index("jobs_by_deadline", "state", "deadline_at"),
        sa.Index("jobs_by_erasure", "purged_at", "erased_at"),
    )
    op.create_table(
        "events",
        sa.Column("job_id", sa.Text, sa.ForeignKey("jobs.id", ondelete="CASCADE"), primary_key=True),
        sa.Column("seq", sa.Integer, primary_key=True),
        sa.Column("tenant", sa.Text, nullable=False),
        sa.Column("at", UtcTime, nullable=False),
        sa.Column("type", sa.Text, nullable=False),
        sa.Column("execution_id", sa.Text),
        sa.Column("from_state", sa.Text),
        sa.Column("to_state", sa.Text),
        sa.Column("actor", sa.Text, nullable=False),
        sa.Column("reason", sa.Text),
        sa.Column("detail", Json, nullable=False),
        sa.Column("hash", sa.Text, nullable=False),
    )
    op.create_table(
        "executions",
        sa.Column("id", sa.Text, primary_key=True),
        sa.Column("job_id", sa.Text, sa.ForeignKey("jobs.id", ondelete="CASCADE"), nullable=False),
        sa.Column("tenant", sa.Text, nullable=False),
        sa.Column("actor", sa.Text, nullable=False),
        sa.Column("queue_seconds", sa.Double, nullable=False),
        sa.Column("started_at", UtcTime, nullable=False),
        sa.Column("ended_at", UtcTime),
        sa.Column("outcome", sa.Text),
        sa.Column("cleaned_at", UtcTime),
        sa.Index("executions_by_job", "job_id"),
        sa.Index("executions_to_clean", "cleaned_at", "ended_at"),
        sa.Index("executions_by_outcome", "outcome", "ended_at"),
    )
    op.create_table(
        "objects",
        sa.Column("key", sa.Text, primary_key=True),
        sa.Column("job_id", sa.Text, sa.ForeignKey("jobs.id", ondelete="CASCADE"), nullable=False),
        sa.Column("tenant", sa.Text, nullable=False),
        sa.Column("purpose", sa.Text, nullable=False),
        sa.Column("bytes", sa.BigInteger, nullable=False),
        sa.Column("created_at", UtcTime, nullable=False),
        sa.Index("objects_by_job", "job_id"),
        sa.Index("objects_by_age", "purpose", "created_at"),
    )
    op.create_table(
        "assets",
        sa.Column("tenant", sa.Text, primary_key=True),
        sa.Column("source_id", sa.Text, primary_key=True),
        sa.Column("recipe", sa.Text, primary_key=True),
        sa.Column("key", sa.Text, nullable=False),
        sa.Column("used_at", UtcTime, nullable=False),
        sa.Column("selection", Json, nullable=False),
        sa.Index("assets_by_use", "used_at"),
    )
    op.create_table(
        "job_sources",
        sa.Column("job_id", sa.Text, sa.ForeignKey("jobs.id", ondelete="CASCADE"), primary_key=True),
        sa.Column("position", sa.Integer, primary_key=True),
        sa.Column("tenant", sa.Text, nullable=False),
        sa.Column("source_id", sa.Text, nullable=False),
        sa.Column("bytes", sa.BigInteger, nullable=False),
    )
    op.create_table(
        "manifests",
        sa.Column("job_id", sa.Text, sa.ForeignKey("jobs.id", ondelete="CASCADE"), primary_key=True),
        sa.Column("tenant", sa.Text, nullable=False),
        sa.Column("manifest", Json, nullable=False),
    )
    for statement in APPEND_ONLY[op.get_bind().dialect.name]:
        op.execute(statement)
