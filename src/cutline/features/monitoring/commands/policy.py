"""`cutline policy`."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Option

from cutline.features.monitoring.commands.stats import Kinds, given
from cutline.terminal import options
from cutline.terminal.options import AnyTenant, Json
from cutline.terminal.output import print_json, print_lines

if TYPE_CHECKING:
    from cutline.features.monitoring.service.replay_report import Counts, Replay

app = typer.Typer(help="Try limits before turning them on.", no_args_is_help=True)


@app.command()
def replay(
    limits: options.Budget,
    deadline: Annotated[
        float | None, Option(help="Seconds that a bought clip may take.", rich_help_panel="Budget")
    ] = None,
    days: Annotated[float | None, Option(help="How far back to look.", show_default="30")] = None,
    kind: Kinds = None,
    tenant: AnyTenant = None,
    as_json: Json = False,
) -> None:
    """Show which recorded jobs the proposed limits would have stopped. It changes nothing."""
    from cutline.base.validation import validating
    from cutline.core.access.caller import Caller
    from cutline.core.backend import Backend
    from cutline.core.settings import load_settings
    from cutline.features.monitoring.service.replay import Proposal, replay_policy

    with validating("proposal"):
        proposal = Proposal(**given(**limits, deadline_seconds=deadline, days=days, kind=kind))
    caller = Caller.local(tenant)
    with Backend(load_settings()) as backend:  # With no rescue pass, which writes.
        report = replay_policy(backend, caller, proposal)
    if as_json:
        print_json(report)
    else:
        _print_replay(report)


def _print_replay(report: Replay) -> None:
    from cutline.features.monitoring.commands.output import print_section
    from cutline.features.monitoring.service.replay_words import describe_replay, describe_use

    print_lines(describe_replay(report))
    _print_counts("CLASS", report.by_class)
    _print_counts("TENANT", report.by_tenant)
    print_section(
        ("EXAMPLE", "REFERENCE", "TENANT", "CLASS", "ENDED", "WOULD STOP BY", "AT", "USED"),
        [
            (
                each.job_id,
                each.reference,
                each.tenant,
                each.content_class,
                each.state,
                each.reason,
                each.stage,
                describe_use(each),
            )
            for each in report.examples
        ],
    )


def _print_counts(heading: str, groups: Mapping[str, Counts]) -> None:
    from cutline.features.monitoring.commands.output import print_section

    print_section(
        (heading, "JOBS", "WOULD STOP", "WOULD PASS", "UNKNOWN", "STOP SHARE"),
        [
            (
                name,
                *(f"{count:,}" for count in (each.jobs, each.would_stop, each.would_pass, each.unknown)),
                None if each.stop_share is None else f"{each.stop_share:.1%}",
            )
            for name, each in groups.items()
        ],
    )
