"""The index of brand files."""

from __future__ import annotations

import sqlalchemy as sa

from cutline.core.store.tables.base import metadata
from cutline.store.tables.base import UtcTime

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
# Schema 0008 had no rows for brand files. These tenants' storage has been searched for such files.
brand_scans = sa.Table("brand_scans", metadata, sa.Column("tenant", sa.Text, primary_key=True))
