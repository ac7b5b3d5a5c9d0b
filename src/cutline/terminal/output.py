"""Printing. Results go to standard output, and everything else to standard error."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterable, Sequence
from typing import Any

MAX_TABLE_WIDTH = 10_000


def print_json(document: Any) -> None:
    """Print a Pydantic model, or any structure of them and of plain values."""
    from pydantic_core import to_json

    print(to_json(document, indent=2, ensure_ascii=True).decode())


def print_lines(lines: Iterable[str]) -> None:
    for line in lines:
        print(_for_output(line))


def tell(message: str) -> None:
    """A line for the person at the terminal. If nobody is listening any more, the work goes on."""
    try:
        print(printable(message), file=sys.stderr)
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stderr.fileno())


def warn(messages: Iterable[str]) -> None:
    for message in messages:
        tell(f"Warning: {message}")


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]], *, empty: str) -> None:
    """Cells are shown as text, whatever markup they hold. Ids are never cut or folded."""
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(*map(_for_output, header), box=None, pad_edge=False, header_style="bold")
    for row in rows:
        table.add_row(*(Text("" if cell is None else _for_output(str(cell))) for cell in row))
    if table.row_count:
        Console(width=MAX_TABLE_WIDTH).print(table)
    else:
        tell(empty)


def printable(text: str) -> str:
    """Users' text must not reach a terminal as control codes."""
    return "".join("?" if _is_control(character) else character for character in text)


def _for_output(text: str) -> str:
    """What the locale's encoding lacks is written as an escape, as Python does on standard error."""
    encoding = sys.stdout.encoding or "utf-8"
    return printable(text).encode(encoding, "backslashreplace").decode(encoding)


def _is_control(character: str) -> bool:
    code = ord(character)
    return (code < 0x20 and character not in "\n\t") or 0x7F <= code < 0xA0 or 0xD800 <= code < 0xE000
