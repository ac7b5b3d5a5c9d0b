"""`cutline jobs link`, `cutline links` and `cutline batch links`."""

from __future__ import annotations

import sys
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from cutline.base.errors import InvalidInput
from cutline.base.units import plural
from cutline.features.batches.commands import control as batch_commands
from cutline.features.batches.commands.options import BatchId
from cutline.features.batches.commands.output import tally
from cutline.features.links.records import Export
from cutline.terminal.commands import Commands
from cutline.terminal.flags import Fields, FlagsOf
from cutline.terminal.options import JobId
from cutline.terminal.output import print_json, printable, tell, warn
from cutline.terminal.session import ForAnyTenant, ForTenant

app = typer.Typer(help="List and revoke public links. `jobs link` makes one.", no_args_is_help=True)


def link(
    cli: ForTenant,
    job_id: JobId,
    fields: Annotated[Fields, FlagsOf("cutline.features.links.service.managing:LinkRequest")],
) -> None:
    """Make a job's video public, and print an address that needs no key."""
    from cutline.core.jobs.names import tenant_flag
    from cutline.core.service.local import take_all
    from cutline.features.links.service.managing import LinkRequest, create_link
    from cutline.features.links.service.views import Address

    backend, caller = cli.open()
    made = create_link(backend, caller, job_id, take_all(fields, LinkRequest), Address.of(backend.settings))
    warn(warning.message for warning in made.warnings)
    cli.answer(made, made.url)
    if cli.as_json:
        return
    for name, url in (("Poster", made.poster_url), ("Captions", made.captions_url)):
        if url:
            tell(f"{name}: {url}")
    if made.status != "serving":
        tell(f"For now it answers 410: {made.status}.")
    tell(f"To end it: cutline links revoke {made.id}{tenant_flag(cli.tenant)}")


@app.command("list")
def list_links(
    cli: ForTenant,
    job: Annotated[str | None, Option(metavar="ID", help="Only those of this job and its listing.")] = None,
    limit: Annotated[int, Option(min=1, max=10_000, help="How many to show.")] = 50,
    cursor: Annotated[str | None, Option(help="Go on from an earlier page's next_cursor.")] = None,
) -> None:
    """List links, newest first, with what each serves now."""
    from cutline.features.links.service import managing
    from cutline.features.links.service.views import Address

    backend, caller = cli.open()
    address = Address.of(backend.settings)
    page = managing.list_links(backend, caller, address, job_id=job, cursor=cursor, limit=limit)
    rows = (
        (
            one.id,
            "follow" if one.follow else "plain",
            one.status,
            one.reference,
            one.preset,
            one.job_id,
            one.url,
        )
        for one in page.items
    )
    cli.table(page, ("ID", "KIND", "STATUS", "REFERENCE", "PRESET", "JOB", "URL"), rows, empty="No links.")


@app.command()
def revoke(
    cli: ForTenant,
    link_id: Annotated[str, Argument(metavar="ID", help="The link's id, or any of its addresses.")],
) -> None:
    """Stop a link for good."""
    from cutline.features.links.service.managing import id_of_link, revoke_link
    from cutline.features.links.service.views import Address
    from cutline.features.links.settings import LINKS

    backend, caller = cli.open()
    view = revoke_link(backend, caller, id_of_link(backend, link_id), Address.of(backend.settings))
    lag = LINKS.of(backend.settings).cache_seconds
    cli.answer(view, f"Revoked {view.id}. Caches may serve it for {lag:,} s more.")


@app.command()
def reinstate(cli: ForAnyTenant) -> None:
    """After a restore, let the links that it suspended serve again."""
    from cutline.features.links.service.managing import reinstate_links

    count = reinstate_links(*cli.open(rescue=False))
    cli.answer({"reinstated": count}, f"Reinstated {plural(count, 'link')}.")


@batch_commands.app.command("links")
def link_batch(
    cli: ForTenant,
    batch_id: BatchId,
    form: Annotated[
        Export, Option("--format", help="The results with their links, or a supplemental feed.")
    ] = Export.RESULTS,
    preset: Annotated[str | None, Option(metavar="NAME", help="Print only this preset's links.")] = None,
    output: Annotated[Path | None, Option("--output", "-o", metavar="FILE", help="Save it here.")] = None,
) -> None:
    """Make each listing's video public, through a link that follows it, and print the links."""
    from cutline.core.service.outputs import check_writable, replace_file
    from cutline.features.links.service import catalogues
    from cutline.features.links.service.views import Address

    if cli.as_json and not output and form is not Export.RESULTS:
        raise InvalidInput(f"The {form} feed is not JSON: leave out --json, or save it with -o FILE.")
    if output:
        check_writable(output)
    backend, caller = cli.open()
    address = Address.of(backend.settings)
    lines = catalogues.export(backend, caller, batch_id, address, form, preset)
    made = catalogues.link_batch(backend, caller, batch_id, address)
    if output:
        replace_file(output, (line.encode() for line in lines))
        cli.answer({"path": str(output)}, f"Saved {output}")
    elif cli.as_json:
        items = catalogues.each_linked_item(backend, caller, batch_id, address)
        print_json({"items": [item for item in items if preset in (None, item.preset)]})
    else:
        for line in lines:
            sys.stdout.buffer.write(printable(line.removesuffix("\r\n")).encode() + b"\r\n")
    doubts = catalogues.doubts(backend, caller, batch_id, form, preset)
    warn(warning.message for warning in (*made.warnings, *doubts))
    tell(f"{plural(made.linked, 'link')}, of which {made.made:,} new.")
    if empty := {status: count for status, count in made.statuses.items() if status != "serving"}:
        tell(f"Some answer 410 for now: {tally(empty)}.")
    if made.waiting:
        tell(f"{made.waiting:,} more have no job yet: run this again when the batch has finished.")


def add_commands(commands: Commands) -> None:
    commands.jobs.command()(link)
    commands.root.add_typer(app, name="links")
