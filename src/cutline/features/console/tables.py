"""Console sessions."""

import sqlalchemy as sa

from cutline.core.store.tables.base import metadata
from cutline.store.tables.base import UtcTime

# A session has its key's role and tenant.
sessions = sa.Table(
    "sessions",
    metadata,
    sa.Column("token_hash", sa.Text, primary_key=True),
    sa.Column("key_id", sa.Text, sa.ForeignKey("api_keys.id"), nullable=False),
    sa.Column("expires_at", UtcTime, nullable=False),
    sa.Index("sessions_by_key", "key_id", "expires_at"),
)
