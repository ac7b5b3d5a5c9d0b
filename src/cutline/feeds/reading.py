"""Open a feed of any kind and read it whole."""

from __future__ import annotations

import io
import re
from collections.abc import Iterator
from contextlib import ExitStack
from datetime import UTC, datetime
from pathlib import Path
from typing import BinaryIO
from zoneinfo import ZoneInfo

import chardet

from cutline.errors import InvalidInput, TooLarge
from cutline.feeds.cells import shown
from cutline.feeds.delimited import read_delimited
from cutline.feeds.items import gather_items
from cutline.feeds.json_lines import read_json_lines
from cutline.feeds.limits import MAX_FILE_BYTES, MAX_ROWS
from cutline.feeds.listing import Feed, Listing, Problem, UnreadableFeed
from cutline.feeds.merchant_xml import read_merchant_xml
from cutline.feeds.offers import Pricing
from cutline.feeds.options import FeedOptions
from cutline.feeds.products import Catalogue
from cutline.feeds.sales import Calendar
from cutline.feeds.shopify import gather_shopify
from cutline.feeds.table import Row, Table
from cutline.feeds.woocommerce import gather_woocommerce

# Given more code pages to choose from, the detector reads "crème" as Czech.
_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")
# What Cyrillic, Greek, East Asian and Central European text looks like when read as Windows-1252.
_OTHER_CODE_PAGE = re.compile(
    "(?![¼-¾\xd7\u2018-\u201d]{4})[\xa1-\xff\u0152-\u02dc\u201a-\u203a]{4}|[a-zó][³¹¿][a-zó]|ƒ.ƒ"
)
_JSON_BELOW_NOTE = re.compile(rb'(#|//|```).*\s+\{"')
_REFUSED = {
    b"\xd0\xcf\x11\xe0": "an old or password-protected Excel file; save it as XLSX or CSV",
    b"\x1f\x8b": "a gzip archive; unpack it first",
    b"%PDF": "a PDF",
    b"\x89PNG": "an image",
    b"\xff\xd8\xff": "an image",
}


def read_feed(
    source: Path | BinaryIO,
    options: FeedOptions | None = None,
    *,
    name: str | None = None,
    now: datetime | None = None,
) -> Feed:
    """Read every product in *source*, a path or a seekable file. Its kind is told from its content.

    Rows stream past, and only what a video needs is kept. Nothing is returned before the last row,
    since any row may be a cheaper variant of an earlier product. Sales are judged as of *now*.

    Raises:
        UnreadableFeed: The file as a whole is unusable. A bad row is a `Problem` in the result instead.
        TooLarge: The file is past one of the `limits`.
    """
    name = name or (source.name if isinstance(source, Path) else "the feed")
    try:
        with ExitStack() as stack:
            file = stack.enter_context(source.open("rb")) if isinstance(source, Path) else source
            return _read(file, options or FeedOptions(), now or datetime.now(UTC), stack)
    except InvalidInput as error:
        raise type(error)(f"{name}: {error.message}") from None
    except UnicodeError as error:
        raise UnreadableFeed(f"{name}: the text cannot be decoded ({error}); name its --encoding") from None
    except OSError as error:
        raise UnreadableFeed(f"{name}: cannot be read ({error.strerror or error})") from None


def _read(file: BinaryIO, options: FeedOptions, now: datetime, stack: ExitStack) -> Feed:
    table, encoding = _open(file, options, stack)
    # Google takes a time with no zone as UTC; the others mean the shop's own.
    zone = ZoneInfo(options.timezone) if options.timezone else UTC if table.format == "google" else None
    calendar = Calendar(now=now, zone=zone, date_order=options.date_order)
    catalogue = Catalogue(Pricing(options=options, calendar=calendar))
    rows = _counted(table.rows)
    if table.format == "shopify":
        gather_shopify(rows, catalogue)
    elif table.format == "woocommerce":
        gather_woocommerce(rows, catalogue)
    else:
        gather_items(rows, catalogue, google=table.format == "google")
    entries = catalogue.entries()
    if not entries:
        raise UnreadableFeed("it holds no products")
    if encoding == "cp1252" and not options.encoding:
        _check_western(entries)
    return Feed(format=table.format, encoding=encoding, columns=table.columns, entries=entries)


def _open(file: BinaryIO, options: FeedOptions, stack: ExitStack) -> tuple[Table, str | None]:
    if (size := file.seek(0, io.SEEK_END)) > MAX_FILE_BYTES:
        raise TooLarge(f"wanted at most {MAX_FILE_BYTES:,} bytes, got {size:,}; split the feed")
    file.seek(0)
    start = file.read(4096)
    file.seek(0)
    for signature, kind in _REFUSED.items():
        if start.startswith(signature):
            raise UnreadableFeed(f"wanted CSV, TSV, XML, XLSX or JSON Lines, got {kind}")
    if start.startswith(b"PK\x03\x04"):
        from cutline.feeds.workbook import read_workbook

        return stack.enter_context(read_workbook(file, options)), None
    first = start.lstrip(b"\xef\xbb\xbf\xff\xfe\x00 \t\r\n")[:2]
    if first.startswith(b"<"):
        return read_merchant_xml(file, options), None
    encoding = options.encoding or _encoding_of(file.read())
    file.seek(0)
    text = io.TextIOWrapper(file, encoding=encoding, newline="")
    stack.callback(text.detach)
    is_json = first.startswith(b"{") or first in (b"[{", b"[\n", b"[\r") or _JSON_BELOW_NOTE.match(start)
    return (read_json_lines if is_json else read_delimited)(text, options), encoding


def _encoding_of(data: bytes) -> str:
    found = chardet.detect(data, max_bytes=len(data) or 1, include_encodings=_ENCODINGS, compat_names=False)
    if found["encoding"] is None:
        raise UnreadableFeed("wanted CSV, TSV, XML, XLSX or JSON Lines, got a file that is not text")
    return found["encoding"]


def _counted(rows: Iterator[Row]) -> Iterator[Row]:
    for count, row in enumerate(rows, 1):
        if count > MAX_ROWS:
            raise TooLarge(f"the feed has over {MAX_ROWS:,} rows; split it")
        yield row


def _check_western(entries: list[Listing | Problem]) -> None:
    for entry in entries:
        if entry.title and _OTHER_CODE_PAGE.search(entry.title):
            raise UnreadableFeed(
                f"the title in row {entry.row} reads as {shown(entry.title)}, so the file is neither UTF-8 "
                "nor Windows-1252; save it as UTF-8, or name its --encoding, such as cp1251 or shift_jis"
            )
