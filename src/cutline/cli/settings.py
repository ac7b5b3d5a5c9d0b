"""`cutline settings`."""

from __future__ import annotations

from typing import Annotated

import typer

from cutline.terminal.options import Json
from cutline.terminal.output import print_json, print_lines, print_table
from cutline.terminal.session import session

app = typer.Typer()


@app.callback(invoke_without_command=True)
def show(context: typer.Context, as_json: Json = False) -> None:
    """List the settings that the database remembers, so that a process without them destroys nothing."""
    if context.invoked_subcommand:
        return
    with session(None, rescue=False) as (backend, _):
        rows = backend.memory.read()
    if as_json:
        print_json({"items": rows})
        return
    print_table(
        ("Setting", "Value", "From", "Machine", "Since"),
        ((row.name, _text(row.value), row.source, row.host, f"{row.since:%Y-%m-%d %H:%M}") for row in rows),
        empty="No settings are remembered.",
    )


@app.command()
def forget(
    names: Annotated[list[str], typer.Argument(help="As `cutline settings` lists them.")],
    as_json: Json = False,
) -> None:
    """Forget remembered settings. This command's own values, or else the defaults, take their place."""
    with session(None, rescue=False) as (backend, _):
        for name in names:
            backend.memory.forget(name)
    if as_json:
        print_json({"forgotten": names})
    else:
        print_lines(f"Forgot {name}." for name in names)


def _text(value: object) -> str:
    if isinstance(value, bool):
        return "set" if value else "none"
    if isinstance(value, list):
        return ", ".join(value) or "empty"
    return "not known" if value is None else f"{value:g}" if isinstance(value, float) else str(value)
