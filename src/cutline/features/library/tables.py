"""The library: its entries, what models found in them, and what people corrected."""

import sqlalchemy as sa

from cutline.core.store.tables.base import metadata
from cutline.store.tables.base import Json, UtcTime

library = sa.Table(
    "library",
    metadata,
    sa.Column("id", sa.Text, primary_key=True),
    sa.Column("tenant", sa.Text, nullable=False),
    sa.Column("job_id", sa.Text, sa.ForeignKey("jobs.id", ondelete="CASCADE"), nullable=False, unique=True),
    sa.Column("name", sa.Text, nullable=False),
    sa.Column("sha256", sa.Text, nullable=False),
    sa.Column("created_at", UtcTime, nullable=False),
    sa.Column("reference", sa.Text),
    sa.Column("texts_source", sa.Text, nullable=False),
    sa.Column("texts", Json, nullable=False),
    sa.Column("facts", Json, nullable=False),
    sa.Column("checks", Json, nullable=False),
    sa.Column("labels", Json, nullable=False),
    sa.Index("library_by_content", "tenant", "sha256"),
)

analyses = sa.Table(
    "library_analyses",
    metadata,
    sa.Column("entry_id", sa.Text, sa.ForeignKey("library.id", ondelete="CASCADE"), primary_key=True),
    sa.Column("source", sa.Text, primary_key=True),
    sa.Column("tenant", sa.Text, nullable=False),
    sa.Column("state", sa.Text, nullable=False),
    sa.Column("job_id", sa.Text),  # No foreign key: the findings outlive the tag job's retention.
    sa.Column("model", sa.Text),
    sa.Column("analysed_at", UtcTime),
    sa.Column("error", sa.Text),
    sa.Column("found", Json, nullable=False),
    sa.Index("library_analyses_by_state", "tenant", "state"),
    sa.Index("library_analyses_by_model", "source", "tenant", "model"),
)

# A model is the installation's, and this says nothing of any clip, so it has no tenant.
alphabets = sa.Table(
    "library_alphabets",
    metadata,
    sa.Column("model", sa.Text, primary_key=True),
    sa.Column("characters", sa.Text, nullable=False),
)

corrections = sa.Table(
    "library_corrections",
    metadata,
    sa.Column("entry_id", sa.Text, sa.ForeignKey("library.id", ondelete="CASCADE"), primary_key=True),
    sa.Column("number", sa.Integer, primary_key=True),
    sa.Column("tenant", sa.Text, nullable=False),
    sa.Column("action", sa.Text, nullable=False),
    sa.Column("source", sa.Text, nullable=False),
    sa.Column("text", sa.Text, nullable=False),
    sa.Column("start", sa.Double),
    sa.Column("end", sa.Double),
    sa.Column("actor", sa.Text, nullable=False),
    sa.Column("at", UtcTime, nullable=False),
)

NO_MODEL = ""

embeddings = sa.Table(
    "library_embeddings",
    metadata,
    sa.Column("entry_id", sa.Text, sa.ForeignKey("library.id", ondelete="CASCADE"), primary_key=True),
    sa.Column("tenant", sa.Text, nullable=False),
    sa.Column("model", sa.Text, nullable=False),
    # Both are random, so that a process can see cheaply which part of its copy is out of date.
    sa.Column("shard", sa.Integer),
    sa.Column("stamp", sa.Integer),
    sa.Column("spans", Json),
    sa.Column("vectors", sa.LargeBinary),
    sa.Index("library_embeddings_by_shard", "tenant", "model", "shard", "stamp"),
)

# The search index differs between the databases, so only its migration defines it.
search_rows = sa.Table(
    "library_fts",
    sa.MetaData(),
    sa.Column("key", sa.BigInteger, primary_key=True, autoincrement=False),
    sa.Column("entry_id", sa.Text),
    sa.Column("tenant", sa.Text),
    sa.Column("aspect", sa.Text),
    sa.Column("seconds", sa.Double),
    sa.Column("unanalysed", sa.Integer),
    sa.Column("body", sa.Text),
    sa.Column("terms"),  # PostgreSQL only.
)

# SQLite only.
search_words = sa.table(
    "library_fts_words", sa.column("rowid"), sa.column("rank"), sa.column("library_fts_words")
)
