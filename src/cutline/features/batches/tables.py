"""Batches, their listings, their history, and what each tenant's batches spend in a day."""

import sqlalchemy as sa

from cutline.core.store.tables.base import metadata
from cutline.store.tables.base import Json, UtcTime

batches = sa.Table(
    "batches",
    metadata,
    sa.Column("id", sa.Text, primary_key=True),
    sa.Column("tenant", sa.Text, nullable=False),
    sa.Column("state", sa.Text, nullable=False),
    sa.Column("reason", sa.Text),
    sa.Column("dispatch", sa.Text, nullable=False),
    sa.Column("reads_paths", sa.Boolean, nullable=False),
    sa.Column("attended_until", UtcTime),
    sa.Column("key_hash", sa.Text),
    sa.Column("request_hash", sa.Text),
    sa.Column("created_by", sa.Text, nullable=False),
    sa.Column("created_at", UtcTime, nullable=False),
    sa.Column("finished_at", UtcTime),
    sa.Column("erased_at", UtcTime),
    sa.Column("budget", Json, nullable=False),
    sa.Column("ceiling", Json, nullable=False),
    sa.Column("spent", Json, nullable=False),
    sa.Column("counts", Json, nullable=False),
    sa.Column("note", sa.Text),
    sa.Column("feed", Json),
    sa.Column("spec", Json),
    sa.UniqueConstraint("tenant", "key_hash", name="one_batch_per_key"),
    sa.Index("batches_by_tenant", "tenant", "id"),
    sa.Index("batches_by_state", "state", "id"),
)

batch_items = sa.Table(
    "batch_items",
    metadata,
    sa.Column("batch_id", sa.Text, sa.ForeignKey("batches.id", ondelete="CASCADE"), primary_key=True),
    sa.Column("position", sa.Integer, primary_key=True),
    sa.Column("tenant", sa.Text, nullable=False),
    sa.Column("row", sa.Integer, nullable=False),
    sa.Column("state", sa.Text, nullable=False),
    sa.Column("listing_key", sa.Text),
    sa.Column("fingerprint", sa.Text),
    sa.Column("job_id", sa.Text),
    sa.Column("checking_until", UtcTime),
    sa.Column("code", sa.Text),
    sa.Column("message", sa.Text),
    sa.Column("reference", sa.Text),
    sa.Column("listing", Json),
    sa.Index("batch_items_by_state", "state", "batch_id", "position"),
    sa.Index("batch_items_by_listing", "listing_key", "state"),
    sa.Index("batch_items_by_job", "job_id"),
)

# The latest statement about each listing. It holds only hashes, and may outlive the batch that said it.
listings = sa.Table(
    "listings",
    metadata,
    sa.Column("listing_key", sa.Text, primary_key=True),
    sa.Column("tenant", sa.Text, nullable=False),
    sa.Column("batch_id", sa.Text, nullable=False),
    sa.Column("position", sa.Integer, nullable=False),
    sa.Column("said_at", UtcTime, nullable=False),
    sa.Column("content_hash", sa.Text),
    sa.Column("fingerprint", sa.Text),
    sa.Column("price_until", UtcTime),
    sa.Column("price_tag", sa.Text),
    # The batch that hid it, and a later batch of another preset that changed its price.
    sa.Column("hidden_by", sa.Text),
    sa.Column("repriced_by", sa.Text),
    sa.Index("listings_by_tenant", "tenant"),
)

# Every job of every item, with the version of the listing that it was to show.
listing_jobs = sa.Table(
    "listing_jobs",
    metadata,
    sa.Column("job_id", sa.Text, primary_key=True),
    sa.Column("tenant", sa.Text, nullable=False),
    sa.Column("batch_id", sa.Text, sa.ForeignKey("batches.id", ondelete="CASCADE"), nullable=False),
    sa.Column("position", sa.Integer, nullable=False),
    sa.Column("listing_key", sa.Text),
    sa.Column("content_hash", sa.Text),
    sa.Column("fingerprint", sa.Text),
    sa.Column("superseded_by", sa.Text),
    sa.Column("etags", Json),
    sa.Index("listing_jobs_by_listing", "listing_key"),
    sa.Index("listing_jobs_by_batch", "batch_id", "position"),
)

batch_events = sa.Table(
    "batch_events",
    metadata,
    sa.Column("batch_id", sa.Text, sa.ForeignKey("batches.id", ondelete="CASCADE"), primary_key=True),
    sa.Column("seq", sa.Integer, primary_key=True),
    sa.Column("tenant", sa.Text, nullable=False),
    sa.Column("at", UtcTime, nullable=False),
    sa.Column("type", sa.Text, nullable=False),
    sa.Column("actor", sa.Text, nullable=False),
    sa.Column("reason", sa.Text),
)

batch_days = sa.Table(
    "batch_days",
    metadata,
    sa.Column("tenant", sa.Text, primary_key=True),
    sa.Column("day", sa.Date, primary_key=True),
    sa.Column("seconds", sa.Double, nullable=False),
    sa.Column("bytes", sa.BigInteger, nullable=False),
)

# The size of each batch's listings. A trigger deletes the row when the batch is erased.
stored_feeds = sa.Table(
    "stored_feeds",
    metadata,
    sa.Column("batch_id", sa.Text, sa.ForeignKey("batches.id", ondelete="CASCADE"), primary_key=True),
    sa.Column("tenant", sa.Text, nullable=False),
    sa.Column("bytes", sa.BigInteger, nullable=False),
    sa.Index("stored_feeds_by_tenant", "tenant", "batch_id"),
)
