"""`cutline erase`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated, Literal

import typer
from typer import Argument, Option

from cutline.base.units import plural
from cutline.terminal.commands import Commands
from cutline.terminal.options import DEFAULT_TENANT, JobId, Json, Tenant
from cutline.terminal.output import print_json, print_lines
from cutline.terminal.session import session

if TYPE_CHECKING:
    from cutline.features.erasure.service.completing import Erasure

SharedUploads = Annotated[
    Literal["keep", "erase"] | None,
    Option(help="Whether uploads that other jobs use, or that pages show, go too. Needed if there are any."),
]


def erase_job(
    job_id: JobId,
    shared_uploads: SharedUploads = None,
    tenant: Tenant = DEFAULT_TENANT,
    as_json: Json = False,
) -> None:
    """Erase one job, cancelling it first if it is live."""
    from cutline.features.erasure.service import jobs

    with session(tenant) as (backend, caller):
        job = jobs.erase_job(backend, caller, job_id, shared_uploads)
    if as_json:
        print_json(job)
    else:
        print_erasure(f"job {job.id}", job.erasure)


def erase_tenant(
    name: Annotated[str, Argument(help="The tenant.")],
    yes: Annotated[bool, Option("--yes", help="Do not ask first.")] = False,
    as_json: Json = False,
) -> None:
    """Erase all that a tenant has, cancelling its live jobs first."""
    from cutline.features.erasure.service import jobs

    if not yes:
        typer.confirm(f"Erase every video, image and text of tenant {name}?", abort=True, err=True)
    with session(name) as (backend, caller):
        result = jobs.erase_tenant(backend, caller, name)
    if as_json:
        print_json(result)
    else:
        print_erasure(f"tenant {name} ({plural(result.jobs, 'job')})", result.erasure)


def print_erasure(subject: str, erasure: Erasure) -> None:
    if erasure.complete:
        print_lines([f"Erased {subject}."])
    else:
        print_lines(
            [
                f"The erasure of {subject} is not complete: it is waiting for {erasure.waiting_for}.",
                "A worker finishes it, and so does repeating this command.",
            ]
        )
    print_lines(f"Kept the shared upload {upload.id} ({upload.name})." for upload in erasure.kept_uploads)
    if erasure.other_tries:
        print_lines(["Other tries keep their own copy of the request, and any video. To erase them too:"])
        print_lines(f"  cutline erase job {job_id}" for job_id in erasure.other_tries)


def add_commands(commands: Commands) -> None:
    commands.erase.command("job")(erase_job)
    commands.erase.command("tenant")(erase_tenant)
