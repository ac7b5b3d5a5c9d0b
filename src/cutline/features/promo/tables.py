"""Brand files and kits, templates, and what each video showed."""

from __future__ import annotations

import sqlalchemy as sa

from cutline.core.store.tables.base import metadata
from cutline.store.tables.base import Json, UtcTime

brand_files = sa.Table(
    "brand_files",
    metadata,
    sa.Column("tenant", sa.Text, primary_key=True),
    sa.Column("id", sa.Text, primary_key=True),
    sa.Column("name", sa.Text),
    sa.Column("bytes", sa.BigInteger, nullable=False),
    sa.Column("created_at", UtcTime, nullable=False),
    sa.Column("deleting", sa.Boolean, nullable=False),
)
# Schema 0008 had no rows for brand files, nor has a backup for later ones.
# These tenants' storage has been searched for such files.
brand_scans = sa.Table("brand_scans", metadata, sa.Column("tenant", sa.Text, primary_key=True))

templates = sa.Table(
    "templates",
    metadata,
    sa.Column("tenant", sa.Text, primary_key=True),
    sa.Column("name", sa.Text, primary_key=True),
    sa.Column("version", sa.Integer, primary_key=True),
    sa.Column("yaml", sa.Text, nullable=False),
    sa.Column("description", sa.Text, nullable=False),
    sa.Column("fields", Json, nullable=False),
    sa.Column("created_by", sa.Text, nullable=False),
    sa.Column("created_at", UtcTime, nullable=False),
)

brand_kits = sa.Table(
    "brand_kits",
    metadata,
    sa.Column("tenant", sa.Text, primary_key=True),
    sa.Column("name", sa.Text, primary_key=True),
    sa.Column("brand", Json, nullable=False),
    sa.Column("updated_by", sa.Text, nullable=False),
    sa.Column("updated_at", UtcTime, nullable=False),
)

storyboards = sa.Table(
    "storyboards",
    metadata,
    sa.Column("job_id", sa.Text, sa.ForeignKey("jobs.id", ondelete="CASCADE"), primary_key=True),
    sa.Column("tenant", sa.Text, nullable=False),
    sa.Column("storyboard", Json, nullable=False),
)
