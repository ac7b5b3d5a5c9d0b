"""Count what each tenant stores, and make image variants without claims."""

import sqlalchemy as sa
from alembic import op

from cutline.store.tables.base import UtcTime

revision = "0010"
down_revision = "0009"

_WAITING = sa.text("prepare_at IS NOT NULL")


def upgrade() -> None:
    is_postgresql = op.get_bind().dialect.name == "postgresql"
    _drop_claims()
    _add_tables()
    _record_sizes(is_postgresql)
    _count(is_postgresql)


def _drop_claims() -> None:
    op.execute("UPDATE image_variants SET busy_until = NULL WHERE claim IS NOT NULL")
    op.execute("ALTER TABLE image_variants RENAME COLUMN busy_until TO retry_at")
    op.drop_column("image_variants", "claim")
    op.drop_column("image_variants", "urgent")
    op.execute(
        "UPDATE images SET prepare_at = created_at WHERE precompute AND purge_at IS NULL"
        " AND prepare_at IS NULL"
        " AND id < (SELECT backlog_before FROM delivery_plans ORDER BY seen_at DESC LIMIT 1)"
    )
    op.drop_column("delivery_plans", "backlog_before")
    op.add_column("delivery_plans", sa.Column("started_at", UtcTime))
    op.execute("UPDATE delivery_plans SET started_at = seen_at")
    op.drop_index("images_to_prepare", "images")
    op.create_index(
        "images_to_prepare", "images", ["tenant", "id"], sqlite_where=_WAITING, postgresql_where=_WAITING
    )


def _add_tables() -> None:
    op.create_table(
        "storage_use",
        sa.Column("tenant", sa.Text, nullable=False),
        sa.Column("kind", sa.Text, nullable=False),
        sa.Column("bytes", sa.BigInteger, nullable=False),
        sa.Column("things", sa.BigInteger, nullable=False),
        sa.Index("storage_use_by_tenant", "tenant"),
    )
    op.create_table(
        "brand_files",
        sa.Column("tenant", sa.Text, primary_key=True),
        sa.Column("id", sa.Text, primary_key=True),
        sa.Column("name", sa.Text),
        sa.Column("bytes", sa.BigInteger, nullable=False),
        sa.Column("created_at", UtcTime, nullable=False),
        sa.Column("deleting", sa.Boolean, nullable=False),
    )
    op.create_table("brand_scans", sa.Column("tenant", sa.Text, primary_key=True))
    op.create_table(
        "stored_feeds",
        sa.Column("batch_id", sa.Text, sa.ForeignKey("batches.id", ondelete="CASCADE"), primary_key=True),
        sa.Column("tenant", sa.Text, nullable=False),
        sa.Column("bytes", sa.BigInteger, nullable=False),
        sa.Index("stored_feeds_by_tenant", "tenant", "batch_id"),
    )


def _record_sizes(is_postgresql: bool) -> None:
    op.add_column("images", sa.Column("copy_bytes", sa.BigInteger))
    op.add_column("image_variants", sa.Column("bytes", sa.BigInteger))
    size = "CAST(value ->> 'bytes' AS BIGINT)" if is_postgresql else "json_extract(value, '$.bytes')"
    op.execute(f"UPDATE image_variants SET bytes = (SELECT sum({size}) FROM json_each(files))")
    op.execute(
        "INSERT INTO stored_feeds (batch_id, tenant, bytes) SELECT id, tenant,"
        " (SELECT coalesce(sum(300 + length(coalesce(CAST(listing AS TEXT), message, ''))), 0)"
        " FROM batch_items WHERE batch_id = batches.id) FROM batches WHERE erased_at IS NULL"
    )


def _count(is_postgresql: bool) -> None:
    cached = (
        "CAST(ROW.selection -> 'chosen' ->> 'bytes' AS BIGINT)"
        if is_postgresql
        else "json_extract(ROW.selection, '$.chosen.bytes')"
    )
    # For each table: a row's kind, its bytes, its number of things, and the columns that change these.
    counted = {
        "images": (
            "'images'",
            "CASE WHEN ROW.sha256 IS NOT NULL THEN coalesce(ROW.copy_bytes, ROW.bytes) END",
            "CASE WHEN ROW.sha256 IS NOT NULL THEN 1 ELSE 0 END",
            "sha256, copy_bytes",
        ),
        "image_variants": ("'images'", "ROW.bytes", "0", "bytes"),
        "brand_files": ("'brand-files'", "ROW.bytes", "1", "bytes"),
        "stored_feeds": ("'feeds'", "ROW.bytes", "1", "bytes"),
        "assets": ("'cache'", cached, "1", "selection"),
        "objects": (
            "CASE (SELECT kind FROM jobs WHERE id = ROW.job_id) WHEN 'tag' THEN 'clips' ELSE 'videos' END",
            "ROW.bytes",
            "CASE WHEN ROW.purpose IN ('poster', 'diagnostic') THEN 0 ELSE 1 END",
            "bytes, purpose",
        ),
    }
    insert = "INSERT INTO storage_use (tenant, kind, bytes, things)"
    for table, (kind, size, things, columns) in counted.items():
        totals = f"SELECT tenant, {kind}, coalesce(sum({size}), 0), sum({things}) FROM {table} GROUP BY 1, 2"
        op.execute(f"{insert} {totals.replace('ROW', table)}")
        old, new = (
            f"{insert} VALUES (ROW.tenant, {kind}, {sign}coalesce({size}, 0), {sign}({things}));".replace(
                "ROW", row
            )
            for row, sign in (("old", "-"), ("new", ""))
        )
        _trigger(is_postgresql, f"count_new_{table}", f"AFTER INSERT ON {table}", new)
        _trigger(is_postgresql, f"count_changed_{table}", f"AFTER UPDATE OF {columns} ON {table}", old + new)
        _trigger(is_postgresql, f"count_deleted_{table}", f"AFTER DELETE ON {table}", old)
    # The cascade would delete them only when the job's kind can no longer be read.
    _trigger(
        is_postgresql,
        "delete_objects_first",
        "BEFORE DELETE ON jobs",
        "DELETE FROM objects WHERE job_id = old.id;",
    )
    _trigger(
        is_postgresql,
        "forget_erased_feed",
        "AFTER UPDATE OF erased_at ON batches",
        "DELETE FROM stored_feeds WHERE batch_id = new.id AND new.erased_at IS NOT NULL;",
    )


def _trigger(is_postgresql: bool, name: str, when: str, body: str) -> None:
    if is_postgresql:
        function = f"$$ BEGIN {body} RETURN old; END $$"
        op.execute(f"CREATE FUNCTION {name}() RETURNS trigger LANGUAGE plpgsql AS {function}")
        op.execute(f"CREATE TRIGGER {name} {when} FOR EACH ROW EXECUTE FUNCTION {name}()")
    else:
        op.execute(f"CREATE TRIGGER {name} {when} BEGIN {body} END")
