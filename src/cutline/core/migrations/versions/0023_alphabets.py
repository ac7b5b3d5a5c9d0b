"""What each text model can read. That of an earlier analysis is known once its model has run again."""

import sqlalchemy as sa
from alembic import op

revision = "0023"
down_revision = "0022"


def upgrade() -> None:
    op.create_table(
        "library_alphabets",
        sa.Column("model", sa.Text, primary_key=True),
        sa.Column("characters", sa.Text, nullable=False),
    )
    op.create_index("library_analyses_by_model", "library_analyses", ["source", "tenant", "model"])
