"""`cutline keys`."""

from __future__ import annotations

from typing import Annotated, Literal

import typer
from typer import Argument, Option

from cutline.terminal import options
from cutline.terminal.output import print_json, print_lines, print_table, tell
from cutline.terminal.session import session

app = typer.Typer(help="Make, list and revoke keys for the HTTP API.", no_args_is_help=True)


@app.command()
def create(
    name: Annotated[str, Argument(metavar="NAME", help="What the key is for. Trails show it.")],
    role: Annotated[
        Literal["viewer", "submitter", "operator", "admin"],
        Option(help="Each may do all that the ones before it may."),
    ],
    tenant: Annotated[
        str | None, Option(metavar="NAME", help="The key's tenant.", show_default="the whole installation")
    ] = None,
    as_json: options.Json = False,
) -> None:
    """Make a key, and print it. It is stored only as a hash, so it cannot be shown again."""
    from cutline.base.validation import validating
    from cutline.core.access.service import KeyRequest, create_key

    with validating("key"):
        request = KeyRequest.model_validate({"name": name, "role": role})
    with session(tenant) as (backend, caller):
        key = create_key(backend, caller, request)
    if as_json:
        print_json(key)
    else:
        reach = f"tenant {key.tenant}" if key.tenant else "the whole installation"
        tell(f"Made {key.id}: {key.role} for {reach}. The key is shown only this once.")
        print_lines([key.key])


@app.command("list")
def list_(tenant: options.AnyTenant = None, as_json: options.Json = False) -> None:
    """List keys, newest first."""
    from cutline.core.access.service import list_keys

    with session(tenant) as (backend, caller):
        pages = [list_keys(backend, caller)]
        while cursor := pages[-1].next_cursor:
            pages.append(list_keys(backend, caller, cursor=cursor))
    keys = [key for page in pages for key in page.items]
    if as_json:
        print_json({"items": keys})
        return
    rows = (
        (
            key.id,
            key.name,
            key.role,
            key.tenant or "(all)",
            key.hint,
            key.created_at.date(),
            key.revoked_at and key.revoked_at.date(),
        )
        for key in keys
    )
    print_table(("ID", "Name", "Role", "Tenant", "Ends in", "Made", "Revoked"), rows, empty="No keys.")


@app.command()
def revoke(
    key_id: Annotated[str, Argument(metavar="ID", help="The key's id, or the key itself.")],
    tenant: options.AnyTenant = None,
    as_json: options.Json = False,
) -> None:
    """Revoke a key, at once and on every server. Its jobs go on."""
    from cutline.core.access.service import KEY_PREFIX, recognise, revoke_key

    with session(tenant) as (backend, caller):
        if key_id.startswith(KEY_PREFIX):  # Whoever finds a leaked key does not know its id.
            key_id = recognise(backend, key_id).id
        key = revoke_key(backend, caller, key_id)
    if as_json:
        print_json(key)
    else:
        print_lines([f"Revoked {key.id} ({key.name})."])
