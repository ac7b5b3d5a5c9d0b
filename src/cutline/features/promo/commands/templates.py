"""`cutline templates`."""

from __future__ import annotations

import sys
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from cutline.terminal.options import DEFAULT_TENANT, Json, Tenant
from cutline.terminal.output import print_json, print_lines, print_table, printable
from cutline.terminal.session import session

app = typer.Typer(help="List, write and store the designs of videos.", no_args_is_help=True)

Reference = Annotated[str, Argument(metavar="NAME", help="A template, or one version of it as NAME@3.")]
File = Annotated[Path, Argument(metavar="FILE", help="A template, in YAML.")]


@app.command("list")
def list_templates(
    name: Annotated[
        str | None, Argument(metavar="NAME", help="List this stored template's versions.")
    ] = None,
    tenant: Tenant = DEFAULT_TENANT,
    as_json: Json = False,
) -> None:
    """List the built-in templates and the tenant's own, with their fields."""
    from cutline.features.promo.service import templates

    with session(tenant, rescue=False) as (backend, caller):
        found = (
            templates.list_versions(backend, caller, name)
            if name
            else templates.list_templates(backend, caller)
        )
    if as_json:
        print_json(found)
        return
    rows = (
        (one.name, one.version or "built in", ", ".join(one.fields), one.description) for one in found.items
    )
    print_table(("NAME", "VERSION", "FIELDS", "DESCRIPTION"), rows, empty="")


@app.command()
def show(name: Reference, tenant: Tenant = DEFAULT_TENANT, as_json: Json = False) -> None:
    """Print a template's YAML, ready to edit."""
    from cutline.features.promo.service.templates import get_template

    with session(tenant, rescue=False) as (backend, caller):
        document = get_template(backend, caller, name)
    if as_json:
        print_json(document)
    else:
        print_yaml(document.yaml)


@app.command()
def check(file: File, tenant: Tenant = DEFAULT_TENANT, as_json: Json = False) -> None:
    """Find a template's mistakes, each with its line. Stores nothing."""
    from cutline.features.promo.service.files import read_template
    from cutline.features.promo.service.templates import check_template

    checked = check_template(read_template(file))
    if as_json:
        print_json(checked)
    else:
        fields = f"the fields {', '.join(checked.fields)}" if checked.fields else "no fields"
        print_lines([f"{file} has no mistakes. It is the template {checked.name}, with {fields}."])


@app.command()
def add(
    file: File,
    name: Annotated[str | None, Option(help="Store it under this name.", show_default="its own")] = None,
    tenant: Tenant = DEFAULT_TENANT,
    as_json: Json = False,
) -> None:
    """Store a template for the tenant, as the next version of its name."""
    from cutline.features.promo.service.files import read_template
    from cutline.features.promo.service.templates import add_template

    with session(tenant, rescue=False) as (backend, caller):
        added = add_template(backend, caller, read_template(file), name=name)
    if as_json:
        print_json(added)
    else:
        print_lines(
            [f"Stored as version {added.version} of {added.name}. To use it: --template {added.name}"]
        )


@app.command()
def delete(name: Reference, tenant: Tenant = DEFAULT_TENANT, as_json: Json = False) -> None:
    """Delete a stored template, or one old version of it. Jobs keep their own copies."""
    from cutline.features.promo.service.templates import delete_template

    with session(tenant, rescue=False) as (backend, caller):
        delete_template(backend, caller, name)
    if as_json:
        print_json({"deleted": [name]})
    else:
        print_lines([f"Deleted {name}."])


@app.command()
def schema(tenant: Tenant = DEFAULT_TENANT, as_json: Json = False) -> None:
    """Print the JSON schema of a template, with which an editor completes and checks one."""
    from cutline.media.rendering.templates.reading import template_schema

    print_json(template_schema())


def print_yaml(text: str) -> None:
    """In UTF-8 whatever the locale, since it is read back as that."""
    sys.stdout.buffer.write(printable(text.replace("\r\n", "\n")).encode())
