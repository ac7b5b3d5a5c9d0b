"""A job counts its offers to the workers under that name."""

from alembic import op

revision = "0013"
down_revision = "0012"


def upgrade() -> None:
    op.execute("ALTER TABLE jobs RENAME COLUMN delivery TO offers")
