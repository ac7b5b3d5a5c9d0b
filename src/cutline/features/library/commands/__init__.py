"""`cutline library` and `cutline search`."""

from __future__ import annotations

from cutline.features.library.commands import entries, search
from cutline.terminal.commands import Commands


def add_commands(commands: Commands) -> None:
    commands.root.add_typer(entries.app, name="library")
    commands.root.command(context_settings=search.CONTEXT)(search.search)
