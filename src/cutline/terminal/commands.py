"""Where features add their commands."""

from __future__ import annotations

import typer


class Commands:
    """The `cutline` command, and the groups in it that several features share."""

    def __init__(self, root: typer.Typer, jobs: typer.Typer) -> None:
        self.root = root
        self.jobs = jobs
        self.erase = typer.Typer(
            help="Erase media and text. The trail stays, and records it.", no_args_is_help=True
        )
