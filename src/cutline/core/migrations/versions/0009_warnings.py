"""A job's warnings."""

import sqlalchemy as sa
from alembic import op

from cutline.store.tables.base import Json

revision = "0009"
down_revision = "0008"


def upgrade() -> None:
    op.add_column("jobs", sa.Column("warnings", Json))
