"""CSV that a spreadsheet opens as data, whatever its cells hold."""

from __future__ import annotations

import csv
import io
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from itertools import chain

_FORMULA_STARTS = ("=", "+", "-", "@")
# Without it, Excel reads UTF-8 in the system's code page.
_BYTE_ORDER_MARK = "\ufeff"


def csv_lines(header: Sequence[str], rows: Iterable[Sequence[object]]) -> Iterator[str]:
    """Yield the file a line at a time. Write it as UTF-8, without translating line ends."""
    buffer = io.StringIO()
    buffer.write(_BYTE_ORDER_MARK)
    writer = csv.writer(buffer)
    for row in chain([header], rows):
        writer.writerow([safe_cell(value) for value in row])
        yield buffer.getvalue()
        buffer.seek(0)
        buffer.truncate()


def safe_cell(value: object) -> str:
    """Return *value* as text, with an apostrophe before anything that could start a formula.

    Numbers are left alone. Where the list separator is a semicolon, Excel starts a new cell at
    each one, and quotes in the middle of a line do not stop it: those places are guarded too.
    """
    if value is None:
        return ""
    if isinstance(value, datetime):
        return value.isoformat()
    if not isinstance(value, str):
        return str(value) if hasattr(value, "real") else safe_cell(str(value))
    for separator in ";\t\r\n":
        value = separator.join(_guarded(piece) for piece in value.split(separator))
    return f"'{value}" if value.startswith(("\t", "\r", "\n")) else value


def _guarded(piece: str) -> str:
    plain = unicodedata.normalize("NFKC", piece).lstrip(' "\x00')
    return f"'{piece}" if plain.startswith(_FORMULA_STARTS) else piece
