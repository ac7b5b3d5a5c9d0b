"""Erasures that are not yet complete."""

import sqlalchemy as sa

from cutline.core.store.tables.base import metadata

# Text that is gone from every row, but may still lie in the database's own files, indexes or statistics.
# Without a job, it was a batch's or a tenant's.
pending_erasures = sa.Table(
    "pending_erasures",
    metadata,
    sa.Column("id", sa.Text, primary_key=True),
    sa.Column("tenant", sa.Text, nullable=False),
    sa.Column("job_id", sa.Text, sa.ForeignKey("jobs.id")),
    sa.Column("files", sa.Integer, nullable=False),
    sa.Column("scrubbed", sa.Boolean, nullable=False),
    sa.Index("pending_erasures_by_job", "job_id"),
)
