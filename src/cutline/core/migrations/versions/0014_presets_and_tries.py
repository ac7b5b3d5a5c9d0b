"""What one preset's feed says of another's videos, and finding a job's later tries."""

import hashlib
import json

import sqlalchemy as sa
from alembic import op

from cutline.store.tables.base import Json

revision = "0014"
down_revision = "0013"

ROWS_AT_ONCE = 1000

listings = sa.table(
    "listings", *map(sa.column, ("listing_key", "batch_id", "position", "price_tag", "hidden_by"))
)
items = sa.table(
    "batch_items", *map(sa.column, ("batch_id", "position", "state")), sa.column("listing", Json)
)


def upgrade() -> None:
    op.create_index("jobs_by_earlier_try", "jobs", ["retry_of"])
    for name in ("price_tag", "hidden_by", "repriced_by"):
        op.add_column("listings", sa.Column(name, sa.Text))
    connection, key = op.get_bind(), listings.c.listing_key
    its_item = sa.and_(items.c.batch_id == listings.c.batch_id, items.c.position == listings.c.position)
    words = sa.select(key, *items.c["batch_id", "state", "listing"]).join(items, its_item).order_by(key)
    after = ""
    while rows := connection.execute(words.where(key > after).limit(ROWS_AT_ONCE)).all():
        after = rows[-1].listing_key
        values = [
            {
                "key": row.listing_key,
                "price_tag": _price_tag(row.listing["promo"]) if row.listing else None,
                "hidden_by": row.batch_id if row.state == "skipped" else None,
            }
            for row in rows
        ]
        connection.execute(sa.update(listings).where(key == sa.bindparam("key")), values)


def _price_tag(words: dict[str, object]) -> str | None:
    if not words.get("price"):
        return None
    amounts = json.dumps([words.get(name) for name in ("price", "was_price", "price_from")])
    return f"{words.get('currency', 'USD')} {hashlib.sha256(amounts.encode()).hexdigest()[:32]}"
