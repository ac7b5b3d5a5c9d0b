"""`cutline audit`."""

from __future__ import annotations

import sys
from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from cutline.base.units import plural
from cutline.terminal.options import AnyTenant, Json
from cutline.terminal.output import print_json, print_lines, tell
from cutline.terminal.session import session

DEFAULT_EXPORT = Path("cutline-audit.jsonl")

app = typer.Typer(help="Verify and export the audit trail.", no_args_is_help=True)


@app.command()
def verify(
    against: Annotated[
        Path | None, Option(metavar="FILE", help="An earlier export, whose events must still be there.")
    ] = None,
    tenant: AnyTenant = None,
    as_json: Json = False,
) -> None:
    """Find edited or missing events, and edited records. Exits with 1 if there are any."""
    from cutline.core.audit.service import verify_audit

    with session(tenant) as (backend, caller):
        result = verify_audit(backend, caller, against=against)
    if as_json:
        print_json(result)
    else:
        verdict = "intact" if result.ok else plural(len(result.faults), "fault")
        print_lines(f"{fault.job_id or against}: {fault.problem}" for fault in result.faults)
        print_lines([f"{plural(result.events, 'event')} of {plural(result.jobs, 'job')}: {verdict}."])
    raise typer.Exit(0 if result.ok else 1)


@app.command()
def export(
    output: Annotated[
        Path | None,
        Option("--output", "-o", metavar="FILE", help="Write FILE, and its digest to FILE.sha256."),
    ] = None,
    tenant: AnyTenant = None,
    as_json: Json = False,
) -> None:
    """Write every event as JSON Lines, with a digest to keep elsewhere.

    Without -o the lines go to standard output, or with --json to cutline-audit.jsonl.
    """
    from cutline.core.audit.service import ExportLines, export_audit

    output = output or (DEFAULT_EXPORT if as_json else None)
    with session(tenant) as (backend, caller):
        if output:
            summary = export_audit(backend, caller, output)
        else:
            lines = ExportLines(backend, caller)
            sys.stdout.buffer.writelines(lines)
            summary = lines.summary
    if as_json:
        print_json({"path": str(output), **summary.model_dump()})
    else:
        tell(f"{plural(summary.events, 'event')}, SHA-256 {summary.sha256}")
    if summary.malformed:
        tell(f"Left out {plural(summary.malformed, 'malformed event')}. `cutline audit verify` says more.")
        raise typer.Exit(1)
