"""`cutline prune` and `cutline erase`."""

from __future__ import annotations

from typing import Annotated

import typer
from typer import Argument, Option

from cutline.cli.options import DEFAULT_TENANT, JobId, Json, Tenant
from cutline.cli.output import print_json, print_lines
from cutline.cli.session import session
from cutline.units import plural

erase = typer.Typer(help="Erase media and text. The trail stays, and records it.", no_args_is_help=True)


def prune(as_json: Json = False) -> None:
    """Remove what has outlived its retention period, for all tenants. Workers do this too."""
    from cutline.maintenance import retention

    with session(None) as (backend, _):
        removed = retention.prune(backend)
    if as_json:
        print_json({"removed": removed})
    else:
        print_lines(f"{name.replace('_', ' '):<18} {count:>7,} removed" for name, count in removed.items())


@erase.command("job")
def erase_job(job_id: JobId, tenant: Tenant = DEFAULT_TENANT, as_json: Json = False) -> None:
    """Erase one job, cancelling it first if it is live."""
    from cutline.service import erasure

    with session(tenant) as (backend, caller):
        job = erasure.erase_job(backend, caller, job_id)
    if as_json:
        print_json(job)
    else:
        pending = "" if job.state.is_terminal else " Its files go as soon as it has stopped."
        print_lines([f"Erased job {job.id}.{pending}"])


@erase.command("tenant")
def erase_tenant(
    name: Annotated[str, Argument(help="The tenant.")],
    yes: Annotated[bool, Option("--yes", help="Do not ask first.")] = False,
    as_json: Json = False,
) -> None:
    """Erase all that a tenant has, cancelling its live jobs first."""
    from cutline.service import erasure

    if not yes:
        typer.confirm(f"Erase every video, image and text of tenant {name}?", abort=True, err=True)
    with session(name) as (backend, caller):
        result = erasure.erase_tenant(backend, caller, name)
    if as_json:
        print_json(result)
    else:
        print_lines(
            [f"Erased tenant {name}: {plural(result.jobs, 'job')}, {result.still_stopping} stopping."]
        )
