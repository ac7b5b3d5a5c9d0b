"""`cutline jobs`."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from cutline.core.jobs.states import State
from cutline.terminal import options
from cutline.terminal.foreground import run_in_foreground
from cutline.terminal.jobs import print_job
from cutline.terminal.options import JobId
from cutline.terminal.output import warn
from cutline.terminal.session import ForTenant

app = typer.Typer(help="List, explain and cancel jobs.", no_args_is_help=True)


@app.command("list")
def list_jobs(
    cli: ForTenant,
    state: Annotated[State | None, Option(help="Only jobs in this state.")] = None,
    kind: Annotated[
        str | None, Option(help="Only jobs of this kind; internal ones are left out otherwise.")
    ] = None,
    reference: Annotated[str | None, Option(help="Only jobs with this reference.")] = None,
    batch: Annotated[str | None, Option(metavar="ID", help="Only this batch's jobs.")] = None,
    limit: Annotated[int, Option(min=1, max=100_000, help="How many to show.")] = 50,
    cursor: Annotated[str | None, Option(help="Go on from an earlier page's next_cursor.")] = None,
) -> None:
    """List jobs, newest first."""
    from cutline.base.validation import validating
    from cutline.core.service import jobs
    from cutline.core.store.jobs import JobFilter

    with validating("filter"):
        wanted = JobFilter(state=state, kind=kind, reference=reference, batch_id=batch)
    page = jobs.list_jobs(*cli.open(), wanted, cursor=cursor, limit=limit)
    rows = (
        (
            job.id,
            job.kind,
            job.state,
            "held" if job.held else job.reason,
            job.review and job.review.state,
            job.reference,
            f"{job.created_at:%Y-%m-%d %H:%M:%S}",
        )
        for job in page.items
    )
    header = ("ID", "KIND", "STATE", "REASON", "REVIEW", "REFERENCE", "CREATED (UTC)")
    cli.table(page, header, rows, empty="No jobs.")


@app.command()
def show(cli: ForTenant, job_id: JobId) -> None:
    """Show a job's state, request, warnings, budget and usage."""
    from cutline.core.service.jobs import get_job

    print_job(get_job(*cli.open(), job_id), as_json=cli.as_json)


@app.command()
def events(cli: ForTenant, job_id: JobId) -> None:
    """Show a job's audit trail."""
    from cutline.core.service.jobs import job_events

    trail = job_events(*cli.open(), job_id)
    rows = (
        (
            event.seq,
            f"{event.at:%Y-%m-%d %H:%M:%S.%f}"[:-3],
            event.type,
            event.actor,
            event.reason,
            event.detail.get("stage"),
            event.detail.get("checkpoint"),
        )
        for event in trail
    )
    cli.table(
        {"items": trail},
        ("#", "AT (UTC)", "EVENT", "ACTOR", "REASON", "STAGE", "CHECKPOINT"),
        rows,
        empty="No events.",
    )


@app.command()
def explain(cli: ForTenant, job_id: JobId) -> None:
    """Say in plain sentences what happened to a job."""
    from cutline.core.service.explain import explain_job

    explanation = explain_job(*cli.open(), job_id)
    cli.answer(explanation, explanation.sentences)


@app.command()
def cancel(cli: ForTenant, job_id: JobId, reason: options.Reason, note: options.Note = None) -> None:
    """Ask a job to stop. It returns at once, and a repeat changes nothing."""
    from cutline.base.validation import validating
    from cutline.core.chores.schedule import quick_pass
    from cutline.core.service.jobs import Cancellation, cancel_job, get_job

    with validating("cancellation"):
        cancellation = Cancellation(reason=reason, note=note)
    backend, caller = cli.open(rescue=False)
    cancel_job(backend, caller, job_id, cancellation)
    quick_pass(backend)  # Only now, so that nothing delays the intent. It ends a job whose process is dead.
    job = get_job(backend, caller, job_id)
    cli.answer(job, f"Job {job.id} is {job.state}.")


@app.command()
def download(
    cli: ForTenant,
    job_id: JobId,
    output: Annotated[Path, Option("--output", "-o", metavar="FILE", help="Save it here.")],
    poster: Annotated[bool, Option("--poster", help="Save the poster image instead.")] = False,
) -> None:
    """Save a job's video."""
    from cutline.core.hooks import cautions_of
    from cutline.core.jobs.record import Purpose
    from cutline.core.service.jobs import get_job
    from cutline.core.service.outputs import save_published

    backend, caller = cli.open()
    save_published(backend, caller, job_id, output, Purpose.POSTER if poster else Purpose.VIDEO)
    warn(cautions_of(get_job(backend, caller, job_id)))
    cli.answer({"path": str(output)}, f"Saved {output}")


@app.command()
def resume(
    cli: ForTenant,
    job_id: JobId,
    output: options.OutputFile = None,
    queue: Annotated[bool, Option("--queue", help="Leave it to the workers, and return at once.")] = False,
) -> None:
    """Finish a job whose command was interrupted, or that is held after a restore."""
    if queue and output:
        raise typer.BadParameter("With --queue there is no video to save yet.", param_hint="--output")
    if queue:
        from cutline.core.jobs.record import Dispatch
        from cutline.core.service.jobs import resume_job

        print_job(resume_job(*cli.open(), job_id, Dispatch.QUEUE), as_json=cli.as_json)
        return
    run_in_foreground(
        lambda cutline: cutline.start(job_id), tenant=cli.tenant, output=output, as_json=cli.as_json
    )


@app.command()
def retry(cli: ForTenant, job_id: JobId, limits: options.Budget, output: options.OutputFile = None) -> None:
    """Try a finished job again, as a new job. Whatever it bought is bought again."""
    run_in_foreground(
        lambda cutline: cutline.retry(job_id, budget=limits),
        tenant=cli.tenant,
        output=output,
        as_json=cli.as_json,
    )
