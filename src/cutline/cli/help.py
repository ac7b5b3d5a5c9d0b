"""Help that shows what to type after an option. Typer shows its Python type, even `<bool>` for a switch."""

from __future__ import annotations

from functools import partial
from typing import Any

from typer.core import TyperCommand, TyperGroup

_WORDS = {"int": "N", "float": "N", "path": "PATH", "file": "FILE", "dir": "DIR"}


def value_name(parameter: Any, ctx: Any) -> str:
    """Nothing for a switch, nor for an argument, whose name says it."""
    if parameter.param_type_name == "argument" or parameter.is_flag:
        return ""
    shown = parameter.display_type(ctx).strip("<>")
    return str(parameter.metavar or (shown if "|" in shown else _WORDS.get(shown.split()[0], "VALUE")))


class _NamingValues:
    def format_help(self: Any, ctx: Any, formatter: Any) -> None:
        for parameter in self.get_params(ctx):
            parameter.display_type_rich = partial(value_name, parameter)
        super().format_help(ctx, formatter)  # type: ignore[misc]


class Command(_NamingValues, TyperCommand):
    pass


class Group(_NamingValues, TyperGroup):
    pass
