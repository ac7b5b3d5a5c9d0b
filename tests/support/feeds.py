"""Feeds written inline."""

import io
import textwrap
from datetime import UTC, datetime

from cutline.feeds.options import FeedOptions
from cutline.feeds.reading import read_feed

NOW = datetime(2027, 3, 10, 12, tzinfo=UTC)


def read(content, **options):
    data = textwrap.dedent(content).lstrip("\n").encode() if isinstance(content, str) else content
    return read_feed(io.BytesIO(data), FeedOptions(**options), name="shop.csv", now=NOW)


def prices(feed):
    """Each listing's price as a video would put it, such as `from 10.00 EUR was 12.00`."""
    return {
        item.reference: f"{'from ' * item.price_from}{item.price} {item.currency}"
        + (f" was {item.was_price}" if item.was_price else "")
        for item in feed.listings
    }


def faults(feed):
    return [(problem.row, problem.reference, problem.code) for problem in feed.problems]


def warnings(feed):
    return {item.reference: [each.code for each in item.warnings] for item in feed.listings if item.warnings}
