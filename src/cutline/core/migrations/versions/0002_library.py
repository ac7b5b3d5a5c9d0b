"""The library of published videos, and its search index."""

import sqlalchemy as sa
from alembic import op

from cutline.store.tables.base import Json, UtcTime

revision = "0002"
down_revision = "0001"

_FORGET = (
    "INSERT INTO library_fts_words (library_fts_words, rowid, body) VALUES ('delete', old.key, old.body);"
)
_LEARN = "INSERT INTO library_fts_words (rowid, body) VALUES (new.key, new.body);"

# The `ascii` tokenizer only splits at spaces here: it leaves all other scripts alone.
_SQLITE = (
    "CREATE VIRTUAL TABLE library_fts_words USING fts5(body, content='library_fts',"
    " content_rowid='key', columnsize=0, tokenize=\"ascii tokenchars '_.%&+$'\")",
    f"CREATE TRIGGER library_fts_insert AFTER INSERT ON library_fts BEGIN {_LEARN} END",
    f"CREATE TRIGGER library_fts_delete AFTER DELETE ON library_fts BEGIN {_FORGET} END",
    f"CREATE TRIGGER library_fts_update AFTER UPDATE ON library_fts BEGIN {_FORGET} {_LEARN} END",
)
_POSTGRESQL = (
    "ALTER TABLE library_fts ADD COLUMN terms tsvector NOT NULL",
    # Every search would have to read through a list of pending entries.
    "CREATE INDEX library_fts_by_term ON library_fts USING gin (terms) WITH (fastupdate = off)",
    "CREATE INDEX library_fts_by_tenant ON library_fts (tenant, key)",
    # Compressing a row of ordinary size would make each search that passes it unpack it.
    "ALTER TABLE library_fts SET (toast_tuple_target = 8160)",
)


def upgrade() -> None:
    op.create_table(
        "library",
        sa.Column("id", sa.Text, primary_key=True),
        sa.Column("tenant", sa.Text, nullable=False),
        sa.Column(
            "job_id", sa.Text, sa.ForeignKey("jobs.id", ondelete="CASCADE"), nullable=False, unique=True
        ),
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
    op.create_table(
        "library_analyses",
        sa.Column("entry_id", sa.Text, sa.ForeignKey("library.id", ondelete="CASCADE"), primary_key=True),
        sa.Column("source", sa.Text, primary_key=True),
        sa.Column("tenant", sa.Text, nullable=False),
        sa.Column("state", sa.Text, nullable=False),
        sa.Column("job_id", sa.Text),
        sa.Column("model", sa.Text),
        sa.Column("analysed_at", UtcTime),
        sa.Column("error", sa.Text),
        sa.Column("found", Json, nullable=False),
        sa.Index("library_analyses_by_state", "tenant", "state"),
    )
    op.create_table(
        "library_corrections",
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
    op.create_table(
        "library_fts",
        # On SQLite, only a key declared INTEGER is the row id.
        sa.Column(
            "key", sa.BigInteger().with_variant(sa.Integer, "sqlite"), primary_key=True, autoincrement=False
        ),
        sa.Column(
            "entry_id", sa.Text, sa.ForeignKey("library.id", ondelete="CASCADE"), nullable=False, unique=True
        ),
        sa.Column("tenant", sa.Text, nullable=False),
        sa.Column("aspect", sa.Text, nullable=False),
        sa.Column("seconds", sa.Double, nullable=False),
        sa.Column("unanalysed", sa.Integer, nullable=False),
        sa.Column("body", sa.Text, nullable=False),
        sa.Index("library_fts_by_unanalysed", "unanalysed", "tenant", "key", "aspect", "seconds"),
    )
    for statement in _POSTGRESQL if op.get_bind().dialect.name == "postgresql" else _SQLITE:
        op.get_bind().execute(sa.text(statement))
