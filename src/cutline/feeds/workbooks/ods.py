"""OpenDocument spreadsheets, read a row at a time: the libraries for them hold a whole sheet in memory."""

from __future__ import annotations

import re
import zipfile
from collections.abc import Generator, Iterator
from datetime import datetime
from itertools import groupby
from xml.parsers import expat

from cutline.base.errors import TooLarge
from cutline.feeds.cells import link_in
from cutline.feeds.limits import MAX_COLUMNS, MAX_ROW_CHARACTERS, MAX_ROWS, MAX_WORKBOOK_EXPANDED_BYTES
from cutline.feeds.listing import UnreadableFeed
from cutline.feeds.merchant_xml import refuse_entities
from cutline.feeds.table import Cells
from cutline.feeds.workbooks.sheets import NEVER_CALCULATED, Sheet, check_size, link, text_of, too_wide

_CHUNK_BYTES = 16 * 1024
_MAX_NESTING = 100
_SPACES = {"text:s": " ", "text:tab": "\t", "text:line-break": "\n"}
_CELLS = ("table:table-cell", "table:covered-table-cell")


def ods_sheets(archive: zipfile.ZipFile) -> Generator[Sheet]:
    check_size(archive.getinfo("content.xml").file_size, MAX_WORKBOOK_EXPANDED_BYTES)
    for (_, name, visible), rows in groupby(_Content().read(archive), key=lambda entry: entry[0]):
        yield Sheet(name, visible, (row for _, row in rows))


class _Content:
    """Tags are known by their customary prefixes, which every spreadsheet program writes."""

    def __init__(self) -> None:
        self._ready: list[tuple[tuple[int, str, bool], Cells]] = []
        self._hidden_styles: set[str] = set()
        self._style = ""
        self._sheet = (0, "", True)
        self._depth = self._cell_depth = self._aside_depth = 0
        self._number = self._repeats = self._blanks = 0
        self._cells: list[str] = []
        self._links: dict[int, str] = {}
        self._formulas: dict[int, str] = {}
        self._cell: dict[str, str] = {}
        self._text: list[str] = []
        self._in_paragraph = False

    def read(self, archive: zipfile.ZipFile) -> Iterator[tuple[tuple[int, str, bool], Cells]]:
        parser = expat.ParserCreate()
        refuse_entities(parser)
        parser.buffer_text = True
        parser.StartElementHandler, parser.EndElementHandler = self._start, self._end
        parser.CharacterDataHandler = self._add_text
        with archive.open("content.xml") as content:
            if not content.read(64).lstrip(b"\xef\xbb\xbf \r\n").startswith(b"<"):
                raise UnreadableFeed("the workbook has a password; save it without one")
            content.seek(0)
            since_row = 0
            while chunk := content.read(_CHUNK_BYTES):
                parser.Parse(chunk)
                since_row = 0 if self._ready else since_row + len(chunk)
                if since_row > 20 * MAX_ROW_CHARACTERS:
                    raise TooLarge(f"row {self._number + 1} is over {MAX_ROW_CHARACTERS:,} characters long")
                yield from self._ready
                self._ready.clear()
        parser.Parse(b"", True)
        yield from self._ready

    def _start(self, tag: str, attributes: dict[str, str]) -> None:
        self._depth += 1
        if self._depth > _MAX_NESTING:
            raise TooLarge(f"the workbook is nested over {_MAX_NESTING} deep")
        if self._aside_depth:
            return
        if self._cell_depth:
            self._start_in_cell(tag, attributes)
        elif tag in _CELLS:
            self._cell_depth, self._cell, self._text = self._depth, attributes, []
        elif tag == "table:table-row":
            self._cells, self._links, self._formulas, self._blanks = [], {}, {}, 0
            self._repeats = max(1, int(attributes.get("table:number-rows-repeated", 1)))
        elif tag == "table:table":
            visible = attributes.get("table:style-name") not in self._hidden_styles
            self._sheet, self._number = (self._sheet[0] + 1, attributes.get("table:name", ""), visible), 0
        elif tag == "style:style":
            self._style = attributes.get("style:name", "")
        elif tag == "style:table-properties" and attributes.get("table:display") == "false":
            self._hidden_styles.add(self._style)

    def _start_in_cell(self, tag: str, attributes: dict[str, str]) -> None:
        if not tag.startswith("text:"):
            self._aside_depth = self._depth  # A comment or a drawing.
        elif tag == "text:p":
            self._in_paragraph = True
            self._add_text("\n" if self._text else "")
        elif tag == "text:a":
            self._links.setdefault(len(self._cells) + self._blanks, attributes.get("xlink:href", ""))
        elif tag in _SPACES:
            self._add_text(_SPACES[tag])

    def _add_text(self, text: str) -> None:
        if self._in_paragraph and not self._aside_depth:
            self._text.append(text)

    def _end(self, tag: str) -> None:
        if self._aside_depth:
            self._aside_depth *= self._depth != self._aside_depth
        elif tag == "text:p":
            self._in_paragraph = False
        elif self._depth == self._cell_depth:
            self._cell_depth = 0
            self._end_cell()
        elif tag == "table:table-row":
            self._end_row()
        self._depth -= 1

    def _end_cell(self) -> None:
        value = _value(self._cell, self._text)
        repeats = max(1, int(self._cell.get("table:number-columns-repeated", 1)))
        column = len(self._cells) + self._blanks
        if not value:
            self._blanks += repeats
            return
        if column + repeats > MAX_COLUMNS:
            raise too_wide(self._number + 1)
        self._cells += [""] * self._blanks + [value] * repeats
        self._blanks = 0
        if formula := self._cell.get("table:formula"):
            self._formulas[column] = formula.removeprefix("of:")
        if target := self._links.get(column):
            self._links |= dict.fromkeys(range(column, column + repeats), target)

    def _end_row(self) -> None:
        first, cells = self._number + 1, self._cells
        self._number += self._repeats
        if cells and self._number > 2 * MAX_ROWS:
            raise TooLarge(f"the sheet has over {MAX_ROWS:,} rows")
        for column, formula in self._formulas.items():
            link(cells, column, link_in(formula, cells, first))
        for column, target in self._links.items():
            link(cells, column, target)
        # A row said twice means all that it would mean said more often.
        self._ready += [(self._sheet, Cells(first + i, cells)) for i in range(min(self._repeats, 2))]


def _value(cell: dict[str, str], parts: list[str]) -> str:
    text = "".join(parts)
    kind = cell.get("office:value-type")
    if cell.get("calcext:value-type") == "error":
        return text if text.startswith("#") else NEVER_CALCULATED
    if kind in ("float", "currency", "percentage"):
        sign = cell.get("office:currency") or re.sub(r"[-\d.,'\s]", "", text)
        return text_of(float(cell["office:value"]), "0%" if kind == "percentage" else f'"{sign[:8]}"')
    if kind == "date":
        return text_of(datetime.fromisoformat(cell["office:date-value"]))
    if kind == "boolean":
        return text_of(cell["office:boolean-value"] == "true")
    if "table:formula" in cell and kind is None and not parts:
        return NEVER_CALCULATED
    return text or cell.get("office:string-value", "")
