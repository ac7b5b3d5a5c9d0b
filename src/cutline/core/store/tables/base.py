"""What all tables share."""

from __future__ import annotations

from typing import Any

import sqlalchemy as sa

metadata = sa.MetaData()


def unindexed(column: sa.ColumnElement[str]) -> sa.ColumnElement[str]:
    """A text column that the planner must not search by: SQLite does not know that most rows would match."""
    return column.concat(sa.literal_column("''"))


def newest_first(table: sa.Table, tenant: str | None, before: str | None, limit: int) -> sa.Select[Any]:
    """A page of the rows whose ids sort below *before*. A *tenant* of None is all tenants."""
    query = sa.select(table).order_by(table.c.id.desc()).limit(limit)
    if tenant is not None:
        query = query.where(table.c.tenant == tenant)
    return query if before is None else query.where(table.c.id < before)
