"""`cutline count`."""

from typing import Annotated

from cutline.terminal import options
from cutline.terminal.flags import Fields, FlagsOf
from cutline.terminal.foreground import run_in_foreground


def count(
    flock: Annotated[Fields, FlagsOf(f"{__package__}.records:Flock")],
    job: options.JobFields,
    key: options.Key = None,
    as_json: options.Json = False,
):
    """Count sheep."""
    from cutline.core.jobs.options import JobOptions
    from cutline.core.service.local import take

    from .records import Flock
    from .service import submit_flock

    def start(local):
        request, how = take(flock, Flock), {"options": take(job, JobOptions), "key": key}
        return local.begin(
            lambda dispatch: submit_flock(local.backend, local.caller, request, dispatch=dispatch, **how),
            queue=False,
        )

    run_in_foreground(start, tenant=options.DEFAULT_TENANT, output=None, as_json=as_json)


def add_commands(commands):
    commands.root.command()(count)
