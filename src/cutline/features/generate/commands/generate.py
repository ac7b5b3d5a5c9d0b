"""`cutline generate` and `cutline sandbox`."""

from __future__ import annotations

import json
import sys
import threading
import time
from typing import TYPE_CHECKING, Annotated

from typer import Option

from cutline.providers.behaviour import DEFAULT_DELAY_SECONDS, DEFAULT_PORT, Behaviour
from cutline.terminal import options
from cutline.terminal.flags import Fields, FlagsOf
from cutline.terminal.foreground import SIGNAL_POLL_SECONDS, run_in_foreground, stop_signals
from cutline.terminal.output import print_json, print_lines, tell, warn
from cutline.terminal.session import ForInstallation, ForTenant, session

if TYPE_CHECKING:
    from cutline.core.service.local import LocalJobs
    from cutline.core.service.views import JobView


def generate(
    cli: ForTenant,
    clip: Annotated[Fields, FlagsOf("cutline.providers.request:ClipRequest")],
    finish: Annotated[
        Fields, FlagsOf("cutline.features.generate.service.finish_request:Finish", without=("seconds",))
    ],
    job: options.JobFields,
    output: options.OutputFile = None,
    image: Annotated[
        str | None,
        Option(metavar="SOURCE", help="A file or URL to start the clip from.", rich_help_panel="Clip"),
    ] = None,
    dry_run: Annotated[
        bool, Option("--dry-run", help="Print what would be sent to the provider, and buy nothing.")
    ] = False,
    key: options.Key = None,
) -> None:
    """Buy a clip from a provider: once, and within a deadline.

    With a template, a brand, a disclaimer or any words, a second job then finishes the clip with them.
    """
    if dry_run:
        _print_dry_run(clip | finish, image, tenant=cli.tenant, as_json=cli.as_json)
        return

    def start(local: LocalJobs) -> JobView:
        from cutline.features.generate.service.local import start_clip

        return start_clip(local, clip | finish | job, image, key=key)

    run_in_foreground(start, tenant=cli.tenant, output=output, as_json=cli.as_json)


def sandbox(
    cli: ForInstallation,
    port: Annotated[
        int, Option(min=0, max=65535, help="The port on 127.0.0.1; 0 picks a free one.")
    ] = DEFAULT_PORT,
    mode: Annotated[Behaviour, Option(help="What to do with each job.")] = Behaviour.SUCCEED,
    delay: Annotated[
        float, Option(min=0, metavar="SECONDS", help="How long a job takes.")
    ] = DEFAULT_DELAY_SECONDS,
) -> None:
    """Run a pretend provider on this machine, to rehearse without an account.

    One job can choose for itself: cutline generate ... --option sandbox=stall
    """
    from cutline.providers.sandbox import Sandbox

    with stop_signals() as caught, Sandbox(port=port, behaviour=mode, delay=delay, report=tell) as server:
        if cli.as_json:
            print_json({"base_url": server.url})
        else:
            tell("The sandbox is listening. Put this in cutline.toml, and use --provider sandbox:")
            print_lines(["[providers.sandbox]", f'base_url = "{server.url}"', "idempotent_submit = true"])
        sys.stdout.flush()
        threading.Thread(target=server.serve_forever, args=[SIGNAL_POLL_SECONDS], daemon=True).start()
        while not caught:
            time.sleep(SIGNAL_POLL_SECONDS)
        server.shutdown()


def _print_dry_run(clip: Fields, image: str | None, *, tenant: str, as_json: bool) -> None:
    from cutline.features.generate.service.dry_run import dry_run
    from cutline.features.generate.service.local import read_request
    from cutline.features.images.service.sources import local_source

    with session(tenant, rescue=False) as (backend, caller):
        request, finish = read_request(backend, caller, clip)
        planned = dry_run(backend, caller, request, None if image is None else local_source(image), finish)
    if as_json:
        print_json(planned)
    else:
        body = json.dumps(planned.body, indent=2, ensure_ascii=False)
        print_lines([f"{planned.method} {planned.url}", *body.split("\n")])
    warn(warning.message for warning in planned.warnings)
    tell("Nothing was bought.")
