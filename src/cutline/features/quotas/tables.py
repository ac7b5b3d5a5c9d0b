"""What each tenant stores."""

import sqlalchemy as sa

from cutline.core.store.tables.base import metadata
from cutline.store.tables.base import UtcTime

# A tenant's use is the sum of its rows. Triggers, which only migrations define, add a row for each change to
# the tables that record stored things, so no writer can forget to, and none waits for a shared counter.
storage_use = sa.Table(
    "storage_use",
    metadata,
    sa.Column("tenant", sa.Text, nullable=False),
    sa.Column("kind", sa.Text, nullable=False),
    sa.Column("bytes", sa.BigInteger, nullable=False),
    sa.Column("things", sa.BigInteger, nullable=False),
    sa.Index("storage_use_by_tenant", "tenant"),
    info={"derived": True},
)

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

# The size of each batch's listings. A trigger deletes the row when the batch is erased.
stored_feeds = sa.Table(
    "stored_feeds",
    metadata,
    sa.Column("batch_id", sa.Text, sa.ForeignKey("batches.id", ondelete="CASCADE"), primary_key=True),
    sa.Column("tenant", sa.Text, nullable=False),
    sa.Column("bytes", sa.BigInteger, nullable=False),
    sa.Index("stored_feeds_by_tenant", "tenant", "batch_id"),
)
