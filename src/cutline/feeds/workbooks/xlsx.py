"""Excel's present format, read a row at a time."""

from __future__ import annotations

import warnings
import zipfile
from collections.abc import Generator, Iterator
from contextlib import ExitStack, closing
from itertools import islice
from typing import Any, BinaryIO
from xml.parsers import expat

import openpyxl
from openpyxl.utils.cell import range_boundaries

from cutline.feeds.cells import link_in
from cutline.feeds.limits import MAX_COLUMNS, MAX_ROWS, MAX_WORKBOOK_EXPANDED_BYTES, MAX_WORKBOOK_PART_BYTES
from cutline.feeds.merchant_xml import refuse_entities
from cutline.feeds.table import Cells
from cutline.feeds.workbooks.sheets import (
    NEVER_CALCULATED,
    Sheet,
    check_size,
    link,
    spread,
    text_of,
    too_wide,
)


def xlsx_sheets(file: BinaryIO, archive: zipfile.ZipFile) -> Generator[Sheet]:
    # zipfile stops at a part's declared size, so these sizes bind.
    sizes = [(p.filename, p.file_size) for p in archive.infolist() if not p.filename.startswith("xl/media/")]
    check_size(sum(size for _, size in sizes), MAX_WORKBOOK_EXPANDED_BYTES)
    held = (size for name, size in sizes if not name.startswith("xl/worksheets/") or name.endswith(".rels"))
    check_size(sum(held), MAX_WORKBOOK_PART_BYTES)
    with warnings.catch_warnings():
        # openpyxl warns of each feature that it would lose on saving, and nothing is saved.
        warnings.filterwarnings("ignore", module="openpyxl")
        with closing(openpyxl.load_workbook(file, read_only=True, keep_links=False)) as book:
            for sheet in book.worksheets:
                with closing(_rows(file, archive, sheet)) as rows:
                    yield Sheet(sheet.title, sheet.sheet_state == "visible", rows)


def _cells(sheet: Any) -> Any:
    sheet.reset_dimensions()  # Some programs declare a smaller sheet than they write.
    return sheet.iter_rows()


def _rows(file: BinaryIO, archive: zipfile.ZipFile, sheet: Any) -> Generator[Cells]:
    """Formulas are read as well as their results: a result that was never saved would look like no value."""
    links = spread(_links(archive, sheet._worksheet_path))
    with ExitStack() as stack:
        results = None
        for number, row in enumerate(stack.enter_context(closing(_cells(sheet))), 1):
            written = values = [cell.value for cell in row]
            if any(value is not None for value in values[MAX_COLUMNS:]):
                raise too_wide(number)
            if results is None and any(map(_is_formula, values)):
                book = openpyxl.load_workbook(file, read_only=True, data_only=True, keep_links=False)
                stack.callback(book.close)
                results = islice(_cells(book[sheet.title]), number - 1, None)
            if results is not None:
                values = list(map(_result, values, next(results)))
            cells = [
                text_of(value, cell.number_format or "" if isinstance(value, int | float) else "")
                for value, cell in zip(values, row, strict=False)
            ]
            for column, formula in enumerate(written if results is not None else ()):
                if _is_formula(formula):
                    link(cells, column, link_in(str(getattr(formula, "text", formula)), cells, number))
            for column, target in links.get(number, {}).items():
                link(cells, column - 1, target)
            yield Cells(number, cells if len(cells) <= MAX_COLUMNS else cells[:MAX_COLUMNS])


def _links(archive: zipfile.ZipFile, path: str) -> Iterator[tuple[range, range, str]]:
    """They are listed after the last row, and openpyxl passes them over when it streams."""
    listed = "{0}/_rels/{2}.rels".format(*path.rpartition("/"))
    if listed not in archive.namelist():
        return
    related = _elements(archive, listed, "Relationship")
    targets = {each["Id"]: each["Target"] for each in related if each["Type"].endswith("/hyperlink")}
    for attributes in _elements(archive, path, "hyperlink") if targets else ():
        key = next((value for name, value in attributes.items() if name.endswith(":id")), None)
        if key in targets:
            left, top, right, bottom = range_boundaries(attributes["ref"])
            rows = range(top or 1, (bottom or MAX_ROWS) + 1)
            yield rows, range(left or 1, (right or MAX_COLUMNS) + 1), targets[key]


def _elements(archive: zipfile.ZipFile, path: str, name: str) -> Iterator[dict[str, str]]:
    """The attributes of each element called *name* in one part of the workbook."""
    found: list[dict[str, str]] = []
    parser = expat.ParserCreate()
    refuse_entities(parser)
    parser.StartElementHandler = lambda tag, attributes: (
        found.append(attributes) if tag.endswith(name) else None
    )
    with archive.open(path) as part:
        while chunk := part.read(1 << 20):
            parser.Parse(chunk)
            yield from found
            found.clear()


def _is_formula(value: object) -> bool:
    return value.startswith("=") if isinstance(value, str) else hasattr(value, "ref")


def _result(value: object, saved: Any) -> object:
    # A formula that gave empty text is saved with the type `str`.
    if _is_formula(value) and saved.value is None and saved.data_type != "str":
        return NEVER_CALCULATED
    return saved.value
