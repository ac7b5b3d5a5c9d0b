"""`cutline storage`."""

from __future__ import annotations

from typing import Annotated, Literal

import typer
from typer import Argument, Option

from cutline.base.errors import CutlineError
from cutline.base.units import format_bytes
from cutline.terminal.commands import Commands
from cutline.terminal.output import tell
from cutline.terminal.session import ForAnyTenant, ForTenant

app = typer.Typer(help="See what tenants store against their quotas, and delete it.")

Kind = Annotated[
    Literal["images", "brand-files", "clips", "feeds", "videos", "cache"],
    Argument(metavar="KIND", help="images, brand-files, clips, feeds, videos or cache."),
]


@app.callback(invoke_without_command=True)
def show(cli: ForAnyTenant) -> None:
    """Show each tenant's use and quotas, largest first."""
    from cutline.features.quotas.service.storage import storage_use

    found = storage_use(*cli.open())
    rows = []
    for use in found.items:
        for name, quota in (("uploads", use.uploads), ("videos and cache", use.videos)):
            count = "" if quota.max_count is None else f"{quota.count:,} of {quota.max_count:,}"
            rows.append((use.tenant, name, str(quota), count))
            rows += [
                ("", f"  {kind}", format_bytes(amount.bytes), f"{amount.count:,}")
                for kind, amount in quota.kinds.items()
            ]
    cli.table(found, ("Tenant", "Kind", "Size", "Count"), rows, empty="")


@app.command("list")
def list_stored(
    cli: ForTenant,
    kind: Kind,
    limit: Annotated[int, Option(min=1, max=100_000, help="The most to list.")] = 50,
    cursor: Annotated[str | None, Option(metavar="ID", help="Go on after this one.")] = None,
) -> None:
    """List one kind of thing, with the space that deleting each would free."""
    from cutline.features.quotas.records import StoredKind
    from cutline.features.quotas.service import storage

    page = storage.list_stored(*cli.open(), StoredKind(kind), cursor=cursor, limit=limit)
    rows = ((one.id, format_bytes(one.bytes), f"{one.created_at:%Y-%m-%d}", one.name) for one in page.items)
    cli.table(page, ("Id", "Size", "Date", "Name"), rows, empty=f"Tenant {cli.tenant} has no {kind}.")


@app.command()
def delete(
    cli: ForTenant,
    kind: Kind,
    ids: Annotated[list[str], Argument(metavar="ID", help="As `cutline storage list` shows them.")],
) -> None:
    """Delete things for good. One that is refused does not hold up the others."""
    from cutline.base.text import storable
    from cutline.features.quotas.records import StoredKind
    from cutline.features.quotas.service.storage import delete_stored

    deleted, refused = [], []
    backend, caller = cli.open()
    for one in dict.fromkeys(map(storable, ids)):
        try:
            delete_stored(backend, caller, StoredKind(kind), one)
            deleted.append(one)
        except CutlineError as error:
            tell(f"Error: {error.message}")
            refused.append({"id": one, "code": error.code, "message": error.message})
    cli.answer({"deleted": deleted, "refused": refused}, (f"Deleted {one}." for one in deleted))
    raise typer.Exit(1 if refused else 0)


@app.command()
def clear_cache(cli: ForTenant) -> None:
    """Delete all of a tenant's cached pictures. Jobs make again what they need."""
    from cutline.features.quotas.service import storage

    storage.clear_cache(*cli.open())
    cli.answer({"tenant": cli.tenant}, f"Cleared the cache of tenant {cli.tenant}.")


def add_commands(commands: Commands) -> None:
    commands.root.add_typer(app, name="storage")
