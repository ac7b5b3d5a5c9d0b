"""Uploaded images, the variants made of them, and the jobs that use them."""

import sqlalchemy as sa

from cutline.core.store.tables.base import metadata
from cutline.store.tables.base import Json, UtcTime

_WAITING = sa.text("prepare_at IS NOT NULL")

# A row with a `purge_at` is hidden: it is still arriving, or deleted. It stays until no writer can still
# store a file for it.
images = sa.Table(
    "images",
    metadata,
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
    sa.Column("copy_bytes", sa.BigInteger),
    sa.Column("created_by", sa.Text, nullable=False),
    sa.Column("created_at", UtcTime, nullable=False),
    sa.Column("used_at", UtcTime, nullable=False),
    sa.Column("prepare_at", UtcTime),
    sa.Column("replacing_until", UtcTime),
    sa.Column("purge_at", UtcTime),
    sa.Index("images_by_tenant", "tenant", "id"),
    sa.Index("images_to_prepare", "tenant", "id", sqlite_where=_WAITING, postgresql_where=_WAITING),
    sa.Index("images_to_replace", "copy_width", "used_at"),
    sa.Index("images_to_purge", "purge_at"),
)

# One image at one width under one policy, in every format. `files` is NULL until it has been made.
image_variants = sa.Table(
    "image_variants",
    metadata,
    sa.Column("image_id", sa.Text, sa.ForeignKey("images.id", ondelete="CASCADE"), primary_key=True),
    sa.Column("policy_version", sa.Text, primary_key=True),
    sa.Column("width", sa.Integer, primary_key=True),
    sa.Column("tenant", sa.Text, nullable=False),
    sa.Column("attempts", sa.Integer, nullable=False),
    sa.Column("retry_at", UtcTime),
    sa.Column("error", sa.Text),
    sa.Column("made_at", UtcTime),
    sa.Column("files", Json),
    sa.Column("bytes", sa.BigInteger),
    sa.Column("refusals", Json),
    sa.Column("search", Json),
    sa.CheckConstraint("(files IS NULL) = (made_at IS NULL)", name="files_when_made"),
    sa.Index("image_variants_by_policy", "policy_version"),
)

job_images = sa.Table(
    "job_images",
    metadata,
    sa.Column("job_id", sa.Text, sa.ForeignKey("jobs.id", ondelete="CASCADE"), primary_key=True),
    sa.Column("image_id", sa.Text, sa.ForeignKey("images.id", ondelete="CASCADE"), primary_key=True),
    sa.Column("tenant", sa.Text, nullable=False),
    sa.Index("job_images_by_image", "image_id"),
)

# The policies and widths that servers deliver by. These are settings, so they belong to no tenant.
delivery_plans = sa.Table(
    "delivery_plans",
    metadata,
    sa.Column("policy_version", sa.Text, primary_key=True),
    sa.Column("widths", sa.Text, primary_key=True),
    sa.Column("seen_at", UtcTime, nullable=False),
    sa.Column("started_at", UtcTime),
)

# Uploads that have been fetched by a signed URL.
served_images = sa.Table(
    "served_images",
    metadata,
    sa.Column("image_id", sa.Text, sa.ForeignKey("images.id", ondelete="CASCADE"), primary_key=True),
)
