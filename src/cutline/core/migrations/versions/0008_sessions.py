"""Console sessions."""

import sqlalchemy as sa
from alembic import op

from cutline.store.tables.base import UtcTime

revision = "0008"
down_revision = "0007"


def upgrade() -> None:
    op.create_table(
        "sessions",
        sa.Column("token_hash", sa.Text, primary_key=True),
        sa.Column("key_id", sa.Text, sa.ForeignKey("api_keys.id"), nullable=False),
        sa.Column("expires_at", UtcTime, nullable=False),
        sa.Index("sessions_by_key", "key_id", "expires_at"),
    )
