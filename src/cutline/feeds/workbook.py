"""Excel workbooks, read a row at a time."""

from __future__ import annotations

import re
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from datetime import datetime, time
from functools import lru_cache
from itertools import islice
from typing import Any, BinaryIO

import openpyxl

from cutline.errors import CutlineError, TooLarge
from cutline.feeds.cells import Number, shown
from cutline.feeds.limits import (
    MAX_ROW_CHARACTERS,
    MAX_ROWS,
    MAX_WORKBOOK_EXPANDED_BYTES,
    MAX_WORKBOOK_PART_BYTES,
)
from cutline.feeds.listing import UnreadableFeed
from cutline.feeds.money import names_currency
from cutline.feeds.options import FeedOptions
from cutline.feeds.table import Cells, NoHeadings, Table, find_headings, table_of

_NEVER_CALCULATED = "#ERROR!"
# Text in a number format: a locale's currency, a quotation, or a bare sign. `_x` and `*x` only pad.
_FORMAT_TEXT = re.compile(r'\[\$([^\]-]*)[^\]]*\]|"([^"]*)"|[_*].|([$€£¥₹₩₪₺₽])')


@contextmanager
def read_workbook(file: BinaryIO, options: FeedOptions) -> Iterator[Table]:
    """Open the one visible sheet that holds products, or the sheet that *options* names."""
    with ExitStack() as stack:
        # openpyxl warns of each feature that it would lose on saving, and nothing is saved.
        stack.enter_context(warnings.catch_warnings())
        warnings.filterwarnings("ignore", module="openpyxl")
        with _explained():
            _check_expansion(file)
            book = stack.enter_context(
                closing(openpyxl.load_workbook(file, read_only=True, keep_links=False))
            )
        tables, refusals = {}, []
        for sheet in _sheets(book, options.sheet):
            rows = stack.enter_context(closing(_rows(file, sheet)))
            try:
                tables[sheet.title] = table_of(find_headings(rows, options), rows)
            except NoHeadings as refusal:
                refusals.append(refusal)
        if len(tables) > 1:
            raise UnreadableFeed(
                f"the sheets {' and '.join(map(shown, tables))} hold products; choose one with --sheet"
            )
        if not tables:
            raise max(refusals, key=lambda refusal: len(refusal.message))
        yield tables.popitem()[1]


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except CutlineError:
        raise
    except Exception as error:  # openpyxl lets through whatever its zip and XML readers raise.
        raise UnreadableFeed(
            f"wanted an XLSX workbook, got another kind of archive or a damaged one ({shown(str(error))})"
        ) from error


def _check_expansion(file: BinaryIO) -> None:
    # zipfile stops at a part's declared size, so these sizes bind.
    with zipfile.ZipFile(file) as archive:
        parts = [part for part in archive.infolist() if not part.filename.startswith("xl/media/")]
    held = [part for part in parts if not part.filename.startswith("xl/worksheets/")]
    for counted, limit in ((parts, MAX_WORKBOOK_EXPANDED_BYTES), (held, MAX_WORKBOOK_PART_BYTES)):
        if (size := sum(part.file_size for part in counted)) > limit:
            raise TooLarge(f"the workbook expands to {size:,} bytes, over {limit:,}; save it as CSV")


def _sheets(book: Any, name: str | None) -> list[Any]:
    if name is None:
        sheets = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
    else:
        sheets = [sheet for sheet in book.worksheets if sheet.title.casefold() == name.casefold()]
    if not sheets:
        wanted = f"the sheet {shown(name)}" if name else "a visible sheet"
        raise UnreadableFeed(f"wanted {wanted}, got {', '.join(map(shown, book.sheetnames[:12]))}")
    return sheets


def _cells(sheet: Any) -> Iterator[tuple[Any, ...]]:
    sheet.reset_dimensions()  # Some programs declare a smaller sheet than they write.
    return sheet.iter_rows()  # type: ignore[no-any-return]


def _rows(file: BinaryIO, sheet: Any) -> Any:
    """Formulas are read as well as their results: a result that was never saved would look like no value."""
    with ExitStack() as stack, _explained():
        results = None
        for number, row in enumerate(stack.enter_context(closing(_cells(sheet))), 1):  # type: ignore[type-var]
            values = tuple(cell.value for cell in row)
            if number > 2 * MAX_ROWS:
                raise TooLarge(f"the sheet has over {MAX_ROWS:,} rows")
            if results is None and any(map(_is_formula, values)):
                book = openpyxl.load_workbook(file, read_only=True, data_only=True, keep_links=False)
                stack.callback(book.close)
                book[sheet.title].reset_dimensions()
                results = islice(book[sheet.title].iter_rows(), number - 1, None)
            if results is not None:
                values = tuple(map(_result, values, next(results)))
            cells = list(map(_text, values))
            for text, cell in zip(cells, row, strict=False):
                if isinstance(text, Number):
                    text.currency = _currency_shown_by(cell.number_format or "")
            if sum(map(len, cells)) > MAX_ROW_CHARACTERS:
                raise TooLarge(f"row {number} is over {MAX_ROW_CHARACTERS:,} characters long")
            yield Cells(number, cells)


@lru_cache(maxsize=256)
def _currency_shown_by(number_format: str) -> str:
    """The sign or code in a format such as `[$£-809]#,##0.00` or `0.00 "EUR"`."""
    shown_text = ("".join(parts).strip() for parts in _FORMAT_TEXT.findall(number_format.partition(";")[0]))
    return next((text for text in shown_text if text and names_currency(text)), "")


def _is_formula(value: object) -> bool:
    return value.startswith("=") if isinstance(value, str) else hasattr(value, "ref")


def _result(value: object, saved: Any) -> object:
    # A formula that gave empty text is saved with the type `str`.
    if _is_formula(value) and saved.value is None and saved.data_type != "str":
        return _NEVER_CALCULATED
    return saved.value


def _text(value: object) -> str:
    if value is None:
        return ""
    if isinstance(value, bool | str):
        return str(value)
    if isinstance(value, int | float):
        # Excel shows 15 digits; past them is only the noise of binary fractions.
        return Number(value if isinstance(value, int) else f"{value:.15g}")
    if isinstance(value, datetime) and value.time() == time():
        return value.date().isoformat()
    return str(value)
