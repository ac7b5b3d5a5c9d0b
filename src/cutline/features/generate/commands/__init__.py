"""The commands."""

from __future__ import annotations

from cutline.features.generate.commands import generate, remote_work
from cutline.terminal.commands import Commands


def add_commands(commands: Commands) -> None:
    commands.root.command()(generate.generate)
    commands.root.command()(remote_work.deadlines)
    commands.root.command()(generate.sandbox)
    commands.jobs.add_typer(remote_work.job_commands)
