"""Pending erasures, served uploads and remembered settings."""

from datetime import UTC, datetime

import sqlalchemy as sa
from alembic import op

from cutline.store.tables.base import Json, UtcTime

revision = "0012"
down_revision = "0011"

_UNKNOWN_SETTINGS = (
    "retention.sources_days",
    "retention.late_results_days",
    "retention.timings_days",
    "fetch_allow",
    "images",
)


def upgrade() -> None:
    op.create_table(
        "pending_erasures",
        sa.Column("id", sa.Text, primary_key=True),
        sa.Column("tenant", sa.Text, nullable=False),
        sa.Column("job_id", sa.Text, sa.ForeignKey("jobs.id")),
        sa.Column("files", sa.Integer, nullable=False),
        sa.Column("scrubbed", sa.Boolean, nullable=False),
        sa.Index("pending_erasures_by_job", "job_id"),
    )
    # Earlier erasures may have left text in the database's files or statistics.
    op.execute(
        "INSERT INTO pending_erasures (id, tenant, files, scrubbed) SELECT 'upgrade', '', 0, false WHERE"
        " EXISTS (SELECT 1 FROM jobs WHERE erased_at IS NOT NULL)"
        " OR EXISTS (SELECT 1 FROM batches WHERE erased_at IS NOT NULL)"
    )

    op.create_table(
        "served_images",
        sa.Column("image_id", sa.Text, sa.ForeignKey("images.id", ondelete="CASCADE"), primary_key=True),
    )
    # Requests were not recorded, so any upload that has a variant may be on a page.
    op.execute("INSERT INTO served_images SELECT DISTINCT image_id FROM image_variants")

    remembered = op.create_table(
        "remembered_settings",
        sa.Column("name", sa.Text, primary_key=True),
        sa.Column("source", sa.Text, primary_key=True),
        sa.Column("host", sa.Text, nullable=False),
        sa.Column("value", Json),
        sa.Column("since", UtcTime, nullable=False),
    )
    in_use = " OR ".join(f"EXISTS (SELECT 1 FROM {table})" for table in ("jobs", "images", "batches"))
    if op.get_bind().scalar(sa.text(f"SELECT {in_use}")):
        unknown = {"source": "upgrade", "host": "", "since": datetime.now(UTC)}
        op.bulk_insert(remembered, [{"name": name, **unknown} for name in _UNKNOWN_SETTINGS])
