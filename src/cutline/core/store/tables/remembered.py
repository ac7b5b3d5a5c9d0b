"""Remembered settings, which keep a process that lacks them from deleting too much. They have no tenant."""

import sqlalchemy as sa

from cutline.core.store.tables.base import metadata
from cutline.store.tables.base import Json, UtcTime

remembered_settings = sa.Table(
    "remembered_settings",
    metadata,
    sa.Column("name", sa.Text, primary_key=True),
    sa.Column("source", sa.Text, primary_key=True),
    sa.Column("host", sa.Text, nullable=False),
    sa.Column("value", Json),
    sa.Column("since", UtcTime, nullable=False),
)
