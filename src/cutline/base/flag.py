"""How a field of a request is typed on the command line, where that differs from its name and type."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Flag:
    """It goes in the field's `Annotated`. A model's `help_panel` is the heading over its own fields."""

    name: str | None = None
    metavar: str | None = None
    help: str | None = None  # In place of the field's description.
    shown_default: str | None = None
    # For a mapping: makes its value from the NAME=VALUE pairs that were typed.
    from_pairs: Callable[[list[tuple[str, str]]], Any] = dict
    is_file: bool = False  # Whatever the field's type, the flag takes one file's name.
    is_argument: bool = False
    is_left_out: bool = False
