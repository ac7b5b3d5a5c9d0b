"""What each tenant stores."""

import sqlalchemy as sa

from cutline.core.store.tables.base import metadata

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
