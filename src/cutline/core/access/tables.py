"""API keys."""

import sqlalchemy as sa

from cutline.core.store.tables.base import metadata
from cutline.store.tables.base import UtcTime

# A key without a tenant is for the whole installation. Revoked keys stay, since trails name them.
api_keys = sa.Table(
    "api_keys",
    metadata,
    sa.Column("id", sa.Text, primary_key=True),
    sa.Column("tenant", sa.Text),
    sa.Column("name", sa.Text, nullable=False),
    sa.Column("role", sa.Text, nullable=False),
    sa.Column("secret_hash", sa.Text, nullable=False, unique=True),
    sa.Column("hint", sa.Text, nullable=False),
    sa.Column("created_by", sa.Text, nullable=False),
    sa.Column("created_at", UtcTime, nullable=False),
    sa.Column("revoked_by", sa.Text),
    sa.Column("revoked_at", UtcTime),
    sa.Index("api_keys_by_tenant", "tenant", "id"),
)
