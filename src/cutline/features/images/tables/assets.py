"""Gated pictures, and which job used which."""

import sqlalchemy as sa

from cutline.core.store.tables.base import metadata
from cutline.store.tables.base import Json, UtcTime

# The index of each tenant's content-addressed cache.
assets = sa.Table(
    "assets",
    metadata,
    sa.Column("tenant", sa.Text, primary_key=True),
    sa.Column("source_id", sa.Text, primary_key=True),
    sa.Column("recipe", sa.Text, primary_key=True),
    sa.Column("key", sa.Text, nullable=False),
    sa.Column("used_at", UtcTime, nullable=False),
    sa.Column("selection", Json, nullable=False),
    sa.Index("assets_by_use", "used_at"),
)

# What each job fetched: a retry finds its finished assets by it, and erasure their cached copies.
job_sources = sa.Table(
    "job_sources",
    metadata,
    sa.Column("job_id", sa.Text, sa.ForeignKey("jobs.id", ondelete="CASCADE"), primary_key=True),
    sa.Column("position", sa.Integer, primary_key=True),
    sa.Column("tenant", sa.Text, nullable=False),
    sa.Column("source_id", sa.Text, nullable=False),
    sa.Column("bytes", sa.BigInteger, nullable=False),
)

manifests = sa.Table(
    "manifests",
    metadata,
    sa.Column("job_id", sa.Text, sa.ForeignKey("jobs.id", ondelete="CASCADE"), primary_key=True),
    sa.Column("tenant", sa.Text, nullable=False),
    sa.Column("manifest", Json, nullable=False),
)
