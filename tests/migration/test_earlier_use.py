"""What was stored before there were quotas."""

from contextlib import closing
from datetime import UTC, datetime

import sqlalchemy as sa
from alembic import command
from alembic.config import Config

from cutline.core.migrations.migrate import MIGRATIONS, migrate
from cutline.core.store.database import Database
from cutline.features.quotas.settings import QuotaSettings
from cutline.features.quotas.store.totals import read_use

NOW = datetime(2030, 1, 1, tzinfo=UTC)
BLANKS = {sa.JSON: {}, sa.DateTime: NOW, sa.Boolean: False, sa.Text: "", object: 0}


def insert(tx, name, **values):
    table = sa.Table(name, sa.MetaData(), autoload_with=tx.connection)
    blanks = {
        column.name: next(blank for kind, blank in BLANKS.items() if isinstance(column.type, kind))
        for column in table.c
        if not column.nullable
    }
    tx.execute(sa.insert(table).values(blanks | ({"tenant": "shop"} if "tenant" in blanks else {}) | values))


def test_the_migration_counts_schema_0008s_rows(database_url, tmp_path):
    """And later embeddings. An image that a change of policy had not reached still waits for its widths."""
    with closing(Database(database_url or tmp_path / "old.db", lease_seconds=60)) as database:
        with database.write() as tx:
            config = Config(attributes={"connection": tx.connection})
            config.set_main_option("script_location", str(MIGRATIONS))
            command.upgrade(config, "0008")
            insert(tx, "images", id="img_1", source_key="1", sha256="a", bytes=1000, precompute=True)
            insert(tx, "images", id="img_2", source_key="2", bytes=7777, purge_at=NOW)
            files = {"jpeg": {"bytes": 20}, "avif": {"bytes": 3}}
            insert(tx, "image_variants", image_id="img_1", width=1, files=files, made_at=NOW)
            insert(tx, "image_variants", image_id="img_1", width=2, claim="try_1", busy_until=NOW)
            insert(tx, "delivery_plans", backlog_before="img_2")
            for kind, size in (("promo", 5_000_000_000), ("tag", 600)):
                insert(tx, "jobs", id=kind, kind=kind, state="succeeded", finished_at=NOW)
                insert(tx, "objects", key=f"{kind}/v", job_id=kind, purpose="video", bytes=size)
                insert(tx, "objects", key=f"{kind}/p", job_id=kind, purpose="poster", bytes=1)
            insert(tx, "assets", selection={"chosen": {"bytes": 40}})
            insert(tx, "batches", id="kept")
            insert(tx, "batches", id="erased", erased_at=NOW)
            insert(tx, "batch_items", batch_id="kept", message="No title.")
            command.upgrade(config, "0023")
            for kind, vectors in (("promo", b"\0\xff" * 15), ("tag", b"\0" * 70)):
                insert(tx, "library", id=kind, job_id=kind)
                insert(tx, "library_embeddings", entry_id=kind, vectors=vectors)
        migrate(database)
        with database.read() as tx:
            use = read_use(tx, "shop", QuotaSettings())
            waiting = tx.scalars(sa.text("SELECT id FROM images WHERE prepare_at IS NOT NULL")).all()

    assert {kind: (one.bytes, one.count) for kind, one in (use.uploads.kinds | use.videos.kinds).items()} == {
        "images": (1023, 1),
        "brand-files": (0, 0),
        "clips": (671, 1),
        "feeds": (309, 1),
        "videos": (5_000_000_031, 1),
        "cache": (40, 1),
    }
    assert waiting == ["img_1"]
