"""`cutline stats`, `cutline alerts` and `cutline policy`."""

from __future__ import annotations

from cutline.features.monitoring.commands import alerts, policy, stats
from cutline.terminal.commands import Commands


def add_commands(commands: Commands) -> None:
    commands.root.add_typer(stats.app, name="stats")
    commands.root.add_typer(alerts.app, name="alerts")
    commands.root.add_typer(policy.app, name="policy")
