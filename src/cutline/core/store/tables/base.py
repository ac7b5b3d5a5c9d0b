"""What all tables share."""

from __future__ import annotations

import sqlalchemy as sa

metadata = sa.MetaData()


def unindexed(column: sa.ColumnElement[str]) -> sa.ColumnElement[str]:
    """A text column that the planner must not search by: SQLite does not know that most rows would match."""
    return column.concat(sa.literal_column("''"))
