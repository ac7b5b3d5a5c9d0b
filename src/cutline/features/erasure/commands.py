"""`cutline erase`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated, Literal

import typer
from typer import Argument, Option

from cutline.base.units import plural
from cutline.terminal.commands import Commands
from cutline.terminal.options import JobId
from cutline.terminal.output import print_lines, tell
from cutline.terminal.session import ForInstallation, ForTenant, session

if TYPE_CHECKING:
    from cutline.features.erasure.service.completing import Erasure

SharedUploads = Annotated[
    Literal["keep", "erase"] | None,
    Option(help="Whether uploads that other jobs use, or that pages show, go too. Needed if there are any."),
]


def erase_job(cli: ForTenant, job_id: JobId, shared_uploads: SharedUploads = None) -> None:
    """Erase one job, cancelling it first if it is live."""
    from cutline.features.erasure.service import jobs

    job = jobs.erase_job(*cli.open(), job_id, shared_uploads)
    cli.answer(job, lambda: print_erasure(f"job {job.id}", job.erasure, cli.tenant))


def erase_tenant(
    cli: ForInstallation,
    name: Annotated[str, Argument(help="The tenant.")],
    yes: Annotated[bool, Option("--yes", help="Do not ask first.")] = False,
) -> None:
    """Erase all that a tenant has, cancelling its live jobs first."""
    from cutline.features.erasure.service import jobs

    if not yes:
        typer.confirm(f"Erase every video, image and text of tenant {name}?", abort=True, err=True)
    with session(name) as (backend, caller):
        result = jobs.erase_tenant(backend, caller, name)
    if not result.jobs:
        tell(f"Warning: tenant {name} had no job left to erase. If it should have had, check the name.")
    subject = f"tenant {name} ({plural(result.jobs, 'job')})"
    cli.answer(result, lambda: print_erasure(subject, result.erasure, name))


def print_erasure(subject: str, erasure: Erasure, tenant: str) -> None:
    from cutline.core.jobs.names import tenant_flag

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
    for job_ids, why in (
        (erasure.other_tries, "Other tries keep their own copy of the request, and any video."),
        (erasure.made_into, "Other videos were made from it, and still show it."),
        (erasure.made_from, "The jobs that it was made from keep their requests and videos."),
    ):
        if job_ids:
            steps = (f"  cutline erase job {one}{tenant_flag(tenant)}" for one in job_ids)
            print_lines([f"{why} To erase them too:", *steps])


def add_commands(commands: Commands) -> None:
    commands.erase.command("job")(erase_job)
    commands.erase.command("tenant")(erase_tenant)
