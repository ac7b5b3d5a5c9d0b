"""`cutline brands`."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from cutline.terminal.options import DEFAULT_TENANT, Json, Tenant
from cutline.terminal.output import print_json, print_lines, print_table
from cutline.terminal.session import session

app = typer.Typer(help="Store brand kits, which requests then give by name.", no_args_is_help=True)

Name = Annotated[str, Argument(metavar="NAME", help="The stored kit's name.")]


@app.command("list")
def list_kits(tenant: Tenant = DEFAULT_TENANT, as_json: Json = False) -> None:
    """List the tenant's brand kits."""
    from cutline.features.promo.service import brand_kits

    with session(tenant, rescue=False) as (backend, caller):
        found = brand_kits.list_kits(backend, caller)
    if as_json:
        print_json(found)
        return
    rows = (
        (kit.name, kit.brand.name, ", ".join(kit.brand.file_ids()), f"{kit.updated_at:%Y-%m-%d %H:%M}")
        for kit in found.items
    )
    print_table(("NAME", "SHOP", "FILES", "CHANGED (UTC)"), rows, empty="No brand kits.")


@app.command()
def show(name: Name, tenant: Tenant = DEFAULT_TENANT, as_json: Json = False) -> None:
    """Show what a brand kit sets."""
    from cutline.features.promo.service.brand_kits import get_kit

    with session(tenant, rescue=False) as (backend, caller):
        kit = get_kit(backend, caller, name)
    if as_json:
        print_json(kit)
    else:
        print_lines(f"{field:<15} {value}" for field, value in kit.brand if value is not None)


@app.command()
def add(
    file: Annotated[Path, Argument(metavar="FILE", help="A brand kit, in TOML.")],
    name: Annotated[str | None, Option(help="Store it under this name.", show_default="the file's")] = None,
    tenant: Tenant = DEFAULT_TENANT,
    as_json: Json = False,
) -> None:
    """Store a brand kit with its logo, font and music, in place of any kit of that name."""
    from cutline.features.promo.service.local import add_kit

    with session(tenant, rescue=False) as (backend, caller):
        kit = add_kit(backend, caller, file, name)
    if as_json:
        print_json(kit)
    else:
        print_lines([f"Stored as {kit.name}. To use it: --brand {kit.name}"])


@app.command()
def delete(name: Name, tenant: Tenant = DEFAULT_TENANT, as_json: Json = False) -> None:
    """Delete a brand kit. Its files stay, and jobs keep their own copies of it."""
    from cutline.features.promo.service.brand_kits import delete_kit

    with session(tenant, rescue=False) as (backend, caller):
        delete_kit(backend, caller, name)
    if as_json:
        print_json({"deleted": [name]})
    else:
        print_lines([f"Deleted {name}."])
