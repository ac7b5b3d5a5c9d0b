"""`cutline storage`."""

from __future__ import annotations

from typing import Annotated, Literal

import typer
from typer import Argument, Option

from cutline.base.errors import CutlineError
from cutline.base.units import format_bytes
from cutline.terminal.commands import Commands
from cutline.terminal.options import DEFAULT_TENANT, AnyTenant, Json, Tenant
from cutline.terminal.output import print_json, print_lines, print_table, tell
from cutline.terminal.session import session

app = typer.Typer(help="See what tenants store against their quotas, and delete it.")

Kind = Annotated[
    Literal["images", "brand-files", "clips", "feeds", "videos", "cache"],
    Argument(metavar="KIND", help="images, brand-files, clips, feeds, videos or cache."),
]


@app.callback(invoke_without_command=True)
def show(context: typer.Context, tenant: AnyTenant = None, as_json: Json = False) -> None:
    """Show each tenant's use and quotas, largest first."""
    if context.invoked_subcommand:
        if as_json or tenant:
            context.fail(f"Put the options after `{context.invoked_subcommand}`.")
        return
    from cutline.features.quotas.service.storage import storage_use

    with session(tenant) as (backend, caller):
        found = storage_use(backend, caller)
    if as_json:
        print_json(found)
        return
    rows = []
    for use in found.items:
        for name, quota in (("uploads", use.uploads), ("videos and cache", use.videos)):
            count = "" if quota.max_count is None else f"{quota.count:,} of {quota.max_count:,}"
            rows.append((use.tenant, name, str(quota), count))
            rows += [
                ("", f"  {kind}", format_bytes(amount.bytes), f"{amount.count:,}")
                for kind, amount in quota.kinds.items()
            ]
    print_table(("Tenant", "Kind", "Size", "Count"), rows, empty="")


@app.command("list")
def list_stored(
    kind: Kind,
    limit: Annotated[int, Option(min=1, max=100_000, help="The most to list.")] = 50,
    cursor: Annotated[str | None, Option(metavar="ID", help="Go on after this one.")] = None,
    tenant: Tenant = DEFAULT_TENANT,
    as_json: Json = False,
) -> None:
    """List one kind of thing, with the space that deleting each would free."""
    from cutline.features.quotas.records import StoredKind
    from cutline.features.quotas.service import storage

    with session(tenant) as (backend, caller):
        page = storage.list_stored(backend, caller, StoredKind(kind), cursor=cursor, limit=limit)
    if as_json:
        print_json(page)
        return
    rows = ((one.id, format_bytes(one.bytes), f"{one.created_at:%Y-%m-%d}", one.name) for one in page.items)
    print_table(("Id", "Size", "Date", "Name"), rows, empty=f"Tenant {tenant} has no {kind}.")
    if page.next_cursor:
        tell(f"There are more: add --cursor {page.next_cursor}")


@app.command()
def delete(
    kind: Kind,
    ids: Annotated[list[str], Argument(metavar="ID...", help="As `cutline storage list` shows them.")],
    tenant: Tenant = DEFAULT_TENANT,
    as_json: Json = False,
) -> None:
    """Delete things for good. One that is refused does not hold up the others."""
    from cutline.base.text import storable
    from cutline.features.quotas.records import StoredKind
    from cutline.features.quotas.service.storage import delete_stored

    deleted, refused = [], []
    with session(tenant) as (backend, caller):
        for one in dict.fromkeys(map(storable, ids)):
            try:
                delete_stored(backend, caller, StoredKind(kind), one)
                deleted.append(one)
            except CutlineError as error:
                tell(f"Error: {error.message}")
                refused.append({"id": one, "code": error.code, "message": error.message})
    if as_json:
        print_json({"deleted": deleted, "refused": refused})
    else:
        print_lines(f"Deleted {one}." for one in deleted)
    raise typer.Exit(1 if refused else 0)


@app.command()
def clear_cache(tenant: Tenant = DEFAULT_TENANT, as_json: Json = False) -> None:
    """Delete all of a tenant's cached pictures. Jobs make again what they need."""
    from cutline.features.quotas.service import storage

    with session(tenant) as (backend, caller):
        storage.clear_cache(backend, caller)
    if as_json:
        print_json({"tenant": tenant})
    else:
        print_lines([f"Cleared the cache of tenant {tenant}."])


def add_commands(commands: Commands) -> None:
    commands.root.add_typer(app, name="storage")
