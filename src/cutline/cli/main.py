"""The `cutline` command."""

from __future__ import annotations

import atexit
import gc
import logging
import sys
from typing import Annotated

import typer

from cutline.base.errors import Conflict, CutlineError, InvalidInput
from cutline.base.logs import log_to_stderr
from cutline.cli import access, audit, jobs, moving, pruning, serve, settings, worker
from cutline.features.alerts import commands
from cutline.features.batches.commands import control
from cutline.features.generate.commands import generate, remote_work
from cutline.features.images import commands as images
from cutline.features.library.commands import entries, search
from cutline.features.monitoring.commands import policy, stats
from cutline.features.promo import commands as render
from cutline.features.quotas import commands as storage
from cutline.features.restore import commands as restoring
from cutline.features.webhooks import commands as webhooks
from cutline.terminal.output import print_json, tell

EXIT_FAILED = 1
EXIT_BAD_USAGE = 2

app = typer.Typer(
    help="Promo videos as jobs that are bounded, stoppable and explainable.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
app.command()(render.render)
app.add_typer(control.app, name="batch")
app.command()(generate.generate)
app.add_typer(jobs.app, name="jobs")
jobs.app.add_typer(remote_work.job_commands)
app.add_typer(stats.app, name="stats")
app.add_typer(commands.app, name="alerts")
app.add_typer(policy.app, name="policy")
app.command()(remote_work.deadlines)
app.command()(generate.sandbox)
app.add_typer(images.app, name="images")
app.command()(serve.serve)
app.add_typer(entries.app, name="library")
app.command(context_settings=search.CONTEXT)(search.search)
app.command()(worker.worker)
app.add_typer(storage.app, name="storage")
app.add_typer(access.app, name="keys")
app.add_typer(webhooks.app, name="webhooks")
app.add_typer(audit.app, name="audit")
pruning.erase.command("batch")(control.erase)
app.add_typer(pruning.erase, name="erase")
app.command()(pruning.prune)
app.add_typer(settings.app, name="settings")
app.add_typer(restoring.app, name="restored")
app.command()(moving.import_home)


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"cutline {version('cutline')}")
        raise typer.Exit


@app.callback()
def _global_options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    log_to_stderr(logging.WARNING)


def main() -> None:
    # Loading libraries makes many objects and no garbage, and at exit there is no need to look for any.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    try:
        app(args=_with_shared_options_last(sys.argv[1:]), prog_name="cutline")
    except CutlineError as error:
        if "--json" in sys.argv:
            print_json({"error": {"code": error.code, "message": error.message}})
        tell(f"Error: {error.message}")
        sys.exit(EXIT_BAD_USAGE if isinstance(error, InvalidInput | Conflict) else EXIT_FAILED)


def _with_shared_options_last(arguments: list[str]) -> list[str]:
    """`--json` and `--tenant` belong to each command, but may also stand before its name."""
    count = 0
    while count < len(arguments) and arguments[count].partition("=")[0] in ("--json", "--tenant"):
        count += 2 if arguments[count] == "--tenant" else 1
    rest = arguments[count:]
    end = rest.index("--") if "--" in rest else len(rest)
    return [*rest[:end], *arguments[:count], *rest[end:]]
