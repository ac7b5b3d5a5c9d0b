"""Uploaded images and their variants."""

import sqlalchemy as sa
from alembic import op

from cutline.store.tables.base import Json, UtcTime

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    op.create_table(
        "images",
        sa.Column("id", sa.Text, primary_key=True),
        sa.Column("tenant", sa.Text, nullable=False),
        sa.Column("name", sa.Text),
        sa.Column("source_key", sa.Text, nullable=False, unique=True),
        sa.Column("sha256", sa.Text),
        sa.Column("bytes", sa.BigInteger, nullable=False),
        sa.Column("format", sa.Text, nullable=False),
        sa.Column("width", sa.Integer, nullable=False),
        sa.Column("height", sa.Integer, nullable=False),
        sa.Column("url_secret", sa.Text, nullable=False),
        sa.Column("precompute", sa.Boolean, nullable=False),
        sa.Column("copy_sha256", sa.Text),
        sa.Column("copy_width", sa.Integer),
        sa.Column("created_by", sa.Text, nullable=False),
        sa.Column("created_at", UtcTime, nullable=False),
        sa.Column("used_at", UtcTime, nullable=False),
        sa.Column("prepare_at", UtcTime),
        sa.Column("replacing_until", UtcTime),
        sa.Column("purge_at", UtcTime),
        sa.Index("images_by_tenant", "tenant", "id"),
        sa.Index("images_to_prepare", "prepare_at"),
        sa.Index("images_to_replace", "copy_width", "used_at"),
        sa.Index("images_to_purge", "purge_at"),
    )
    op.create_table(
        "image_variants",
        sa.Column("image_id", sa.Text, sa.ForeignKey("images.id", ondelete="CASCADE"), primary_key=True),
        sa.Column("policy_version", sa.Text, primary_key=True),
        sa.Column("width", sa.Integer, primary_key=True),
        sa.Column("tenant", sa.Text, nullable=False),
        sa.Column("attempts", sa.Integer, nullable=False),
        sa.Column("claim", sa.Text),
        sa.Column("urgent", sa.Boolean, nullable=False),
        sa.Column("busy_until", UtcTime),
        sa.Column("error", sa.Text),
        sa.Column("made_at", UtcTime),
        sa.Column("files", Json),
        sa.Column("refusals", Json),
        sa.Column("search", Json),
        sa.CheckConstraint("(files IS NULL) = (made_at IS NULL)", name="files_when_made"),
        sa.Index("image_variants_by_policy", "policy_version"),
    )
    op.create_table(
        "job_images",
        sa.Column("job_id", sa.Text, sa.ForeignKey("jobs.id", ondelete="CASCADE"), primary_key=True),
        sa.Column("image_id", sa.Text, sa.ForeignKey("images.id", ondelete="CASCADE"), primary_key=True),
        sa.Column("tenant", sa.Text, nullable=False),
        sa.Index("job_images_by_image", "image_id"),
    )
    op.create_table(
        "delivery_plans",
        sa.Column("policy_version", sa.Text, primary_key=True),
        sa.Column("widths", sa.Text, primary_key=True),
        sa.Column("seen_at", UtcTime, nullable=False),
        sa.Column("backlog_before", sa.Text),
    )
