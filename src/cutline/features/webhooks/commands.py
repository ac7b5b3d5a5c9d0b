"""`cutline webhooks`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated

import typer
from typer import Option

from cutline.terminal import options
from cutline.terminal.commands import Commands
from cutline.terminal.output import print_json, print_lines
from cutline.terminal.session import session

if TYPE_CHECKING:
    from cutline.features.webhooks.service import WebhookDelivery, WebhookSecret

app = typer.Typer(help="Signing secrets, and what became of a job's webhook.", no_args_is_help=True)


@app.command()
def secret(tenant: options.Tenant = options.DEFAULT_TENANT, as_json: options.Json = False) -> None:
    """Print the secret that signs a tenant's webhooks."""
    from cutline.features.webhooks.service import webhook_secret

    with session(tenant) as (backend, caller):
        _print_secret(webhook_secret(backend, caller), as_json=as_json)


@app.command()
def rotate(
    overlap_hours: Annotated[
        float | None, Option(help="How long the old secret also signs; 0 ends it at once.", show_default="24")
    ] = None,
    tenant: options.Tenant = options.DEFAULT_TENANT,
    as_json: options.Json = False,
) -> None:
    """Replace a tenant's secret, and print the new one."""
    from cutline.base.validation import validating
    from cutline.features.webhooks.service import Rotation, rotate_webhook_secret

    with validating("rotation"):
        rotation = Rotation() if overlap_hours is None else Rotation(overlap_hours=overlap_hours)
    with session(tenant) as (backend, caller):
        _print_secret(rotate_webhook_secret(backend, caller, rotation), as_json=as_json)


@app.command()
def show(job_id: options.JobId, tenant: options.AnyTenant = None, as_json: options.Json = False) -> None:
    """Show whether a job's webhook was delivered."""
    from cutline.features.webhooks.service import job_webhook

    with session(tenant) as (backend, caller):
        _print_delivery(job_webhook(backend, caller, job_id), as_json=as_json)


@app.command()
def resend(job_id: options.JobId, tenant: options.AnyTenant = None, as_json: options.Json = False) -> None:
    """Have a worker send a job's webhook again."""
    from cutline.features.webhooks.service import resend_webhook

    with session(tenant) as (backend, caller):
        _print_delivery(resend_webhook(backend, caller, job_id), as_json=as_json)


def _print_secret(found: WebhookSecret, *, as_json: bool) -> None:
    if as_json:
        print_json(found)
    else:
        print_lines([found.secret])


def _print_delivery(delivery: WebhookDelivery, *, as_json: bool) -> None:
    if as_json:
        print_json(delivery)
    else:
        fields = delivery.model_dump(mode="json", exclude_none=True)
        print_lines(f"{name:<16}{value}" for name, value in fields.items())


def add_commands(commands: Commands) -> None:
    commands.root.add_typer(app, name="webhooks")
