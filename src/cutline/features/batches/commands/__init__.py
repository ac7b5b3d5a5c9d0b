"""The commands."""

from __future__ import annotations

from cutline.features.batches.commands import control
from cutline.terminal.commands import Commands


def add_commands(commands: Commands) -> None:
    commands.root.add_typer(control.app, name="batch")
    commands.erase.command("batch")(control.erase)
