"""`cutline alerts`."""

from __future__ import annotations

from typing import Annotated

import typer
from typer import Argument, Option

from cutline.terminal.options import AnyTenant, Json
from cutline.terminal.output import print_json, print_lines, tell
from cutline.terminal.session import session

app = typer.Typer()


@app.callback(invoke_without_command=True)
def alerts(
    context: typer.Context,
    with_cleared: Annotated[bool, Option("--all", help="Also those that have cleared.")] = False,
    limit: Annotated[int, Option(min=1, max=100_000, help="How many to show.")] = 200,
    cursor: Annotated[str | None, Option(help="Go on from an earlier page's next_cursor.")] = None,
    tenant: AnyTenant = None,
    as_json: Json = False,
) -> None:
    """List what needs an operator's eye, newest first."""
    if context.invoked_subcommand:
        return
    from cutline.features.monitoring.chores.tallying import tally_all
    from cutline.features.monitoring.service.alerts import list_alerts

    with session(tenant) as (backend, caller):
        tally_all(backend)
        page = list_alerts(backend, caller, with_cleared=with_cleared, cursor=cursor, limit=limit)
    if as_json:
        print_json(page)
        return
    for alert in page.items:
        cleared = f"  cleared by {alert.cleared_by}" if alert.cleared_at else ""
        heading = f"{alert.id}  {alert.raised_at:%Y-%m-%d %H:%M:%S} UTC  {alert.kind}{cleared}"
        print_lines([heading, f"  {alert.subject}, tenant {alert.tenant}", f"  {alert.message}"])
    if not page.items:
        tell("No alerts.")
    if page.next_cursor:
        tell(f"There are more: add --cursor {page.next_cursor}")


@app.command()
def clear(
    alert_id: Annotated[str, Argument(metavar="ID", help="The alert's id.")],
    tenant: AnyTenant = None,
    as_json: Json = False,
) -> None:
    """Take an alert that you have dealt with off the list."""
    from cutline.features.monitoring.service.alerts import clear_alert

    with session(tenant) as (backend, caller):
        alert = clear_alert(backend, caller, alert_id)
    if as_json:
        print_json(alert)
    else:
        print_lines([f"Cleared {alert.id}."])
