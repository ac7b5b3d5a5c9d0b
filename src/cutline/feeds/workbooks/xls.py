"""The format of Excel 97 to 2003."""

from __future__ import annotations

import io
import re
import struct
from collections.abc import Generator, Iterator
from typing import Any, BinaryIO

import xlrd

from cutline.feeds.limits import MAX_WORKBOOK_PART_BYTES
from cutline.feeds.listing import UnreadableFeed
from cutline.feeds.table import Cells
from cutline.feeds.workbooks.sheets import Sheet, check_size, link, spread, text_of

_BOF, _EOF, _FORMULA, _HLINK = 0x809, 0x0A, 0x06, 0x1B8
# After a HYPERLINK formula's address: any label, as text or a cell, and then function 359.
_REST_OF_HYPERLINK = re.compile(
    rb"(\x19\x40..)*(\x17.+|[\x24\x44\x64]....)?(\x19\x40..)*[\x22\x42\x62][\x01\x02]\x67\x01", re.DOTALL
)


def xls_sheets(file: BinaryIO) -> Generator[Sheet]:
    check_size(file.seek(0, io.SEEK_END), MAX_WORKBOOK_PART_BYTES)
    file.seek(0)
    try:
        book = xlrd.open_workbook(
            file_contents=file.read(),
            formatting_info=True,
            on_demand=True,
            ragged_rows=True,
            logfile=io.StringIO(),
        )
    except xlrd.XLRDError as error:
        raise UnreadableFeed(
            "the workbook has a password, is damaged, or is another kind of Office file"
        ) from error
    with book:
        for index, name in enumerate(book.sheet_names()):
            yield Sheet(name, book._sheet_visibility[index] == 0, _rows(book, index))
            book.unload_sheet(index)


def _rows(book: Any, index: int) -> Iterator[Cells]:
    records = _records(book.mem, book._sh_abs_posn[index]) if book.biff_version >= 80 else ()
    # This also bounds the cells that links cover, each of which xlrd is about to list.
    links = spread(filter(None, (_link(kind, data) for kind, data in records)))
    sheet = book.sheet_by_index(index)
    for number in range(sheet.nrows):
        cells = [_text(book, cell) for cell in sheet.row(number)]
        for column, target in links.get(number, {}).items():
            stored = sheet.hyperlink_map.get((number, column))
            link(cells, column, target or (stored and stored.type == "url" and stored.url_or_path))
        yield Cells(number + 1, cells)


def _text(book: Any, cell: Any) -> str:
    if cell.ctype == xlrd.XL_CELL_NUMBER:
        style = book.format_map.get(book.xf_list[cell.xf_index].format_key)
        return text_of(cell.value, (style and style.format_str) or "")
    if cell.ctype == xlrd.XL_CELL_DATE and 0 <= cell.value < 2_900_000:
        return text_of(xlrd.xldate_as_datetime(cell.value, book.datemode))
    if cell.ctype == xlrd.XL_CELL_ERROR:
        return str(xlrd.error_text_from_code.get(cell.value, "#N/A"))
    return text_of(bool(cell.value) if cell.ctype == xlrd.XL_CELL_BOOLEAN else cell.value)


def _records(stream: bytes, position: int) -> Iterator[tuple[int, bytes]]:
    """A sheet's formulas and links. A chart inside it has a beginning and an end of its own."""
    depth = 0
    while position + 4 <= len(stream):
        kind, size = struct.unpack_from("<HH", stream, position)
        if kind in (_FORMULA, _HLINK):
            yield kind, stream[position + 4 : position + 4 + size]
        position += 4 + size
        depth += (kind == _BOF) - (kind == _EOF)
        if depth <= 0:
            return


def _link(kind: int, data: bytes) -> tuple[range, range, str] | None:
    """xlrd reads where a stored link leads, but not what a formula says."""
    if kind == _HLINK:
        top, bottom, left, right = struct.unpack_from("<4H", data)
        return range(top, bottom + 1), range(left, right + 1), ""
    row, column, size = struct.unpack_from("<HH16xH", data)
    tokens = data[22 : 22 + size]
    if len(tokens) < 3 or tokens[0] != 0x17:
        return None
    end = 3 + tokens[1] * (2 if tokens[2] & 1 else 1)
    if not _REST_OF_HYPERLINK.fullmatch(tokens, end) or tokens[-5:-4] == b"\x08":  # 8 joins two texts.
        return None
    address = tokens[3:end].decode("utf-16-le" if tokens[2] & 1 else "latin-1", "replace")
    return range(row, row + 1), range(column, column + 1), address
