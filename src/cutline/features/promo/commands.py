"""`cutline render`."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from cutline.features.promo import MEDIA_MODULES, PROMO
from cutline.terminal import options
from cutline.terminal.commands import Commands
from cutline.terminal.foreground import run_in_foreground, started_early
from cutline.terminal.output import print_json, print_lines, tell

if TYPE_CHECKING:
    from cutline.core.service.local import LocalJobs
    from cutline.core.service.views import JobView

DEFAULT_PREVIEW = Path("preview.jpg")
PREVIEW_SUFFIXES = (".jpg", ".jpeg", ".png")


def render(
    sources: Annotated[list[str], Argument(metavar="SOURCE...", help="Image files, folders or URLs.")],
    output: options.OutputFile = None,
    title: Annotated[str | None, Option(help="The product's name.")] = None,
    price: Annotated[str | None, Option(metavar="AMOUNT", help="The price, such as 49.90.")] = None,
    currency: Annotated[str, Option(metavar="CODE", help="The price's currency.")] = "USD",
    was_price: Annotated[str | None, Option(metavar="AMOUNT", help="The price before a sale.")] = None,
    price_from: Annotated[bool, Option("--price-from", help="The price is the lowest of several.")] = False,
    features: Annotated[
        list[str] | None, Option("--feature", help="A selling point; may be repeated.")
    ] = None,
    locale: options.Locale = "en_US",
    preset: options.Preset = "vertical",
    template: options.Template = "showcase",
    seconds: options.Seconds = 12,
    brand: options.BrandKit = None,
    preview: Annotated[bool, Option("--preview", help="Only draw a contact sheet of the scenes.")] = False,
    key: options.Key = None,
    reference: options.Reference = None,
    expires_at: options.ExpiresAt = None,
    max_source_bytes: options.MaxSourceBytes = None,
    max_output_bytes: options.MaxOutputBytes = None,
    max_seconds: options.MaxSeconds = None,
    max_attempts: options.MaxAttempts = None,
    tenant: options.Tenant = options.DEFAULT_TENANT,
    as_json: options.Json = False,
) -> None:
    """Turn a listing's photos into a promo video."""
    look: dict[str, Any] = {
        "title": title,
        "price": price,
        "currency": currency,
        "was_price": was_price,
        "price_from": price_from,
        "features": features or (),
        "locale": locale,
        "preset": preset,
        "template": template,
        "seconds": seconds,
        "brand": brand,
    }
    if preview:
        _draw_preview(sources, output or DEFAULT_PREVIEW, look, tenant=tenant, as_json=as_json)
        return
    budget = options.budget_limits(max_source_bytes, max_output_bytes, max_seconds, max_attempts)

    def start(local: LocalJobs) -> JobView:
        from cutline.core.service.local import job_options
        from cutline.features.promo.service.local import start_promo

        return start_promo(local, sources, look, job_options(budget, reference, expires_at), key=key)

    run_in_foreground(start, tenant=tenant, output=output, as_json=as_json, preload={PROMO: MEDIA_MODULES})


def _draw_preview(
    sources: list[str], sheet: Path, look: dict[str, Any], *, tenant: str, as_json: bool
) -> None:
    if sheet.suffix.lower() not in PREVIEW_SUFFIXES:  # With -o left as it was, a video would be overwritten.
        sheet = sheet.with_suffix(".preview.jpg")
    with started_early({PROMO: MEDIA_MODULES}) as media:
        from cutline.core.service.local import LocalJobs
        from cutline.features.promo.service.local import preview_promo

        with LocalJobs(tenant=tenant, media=media) as local:
            warnings = preview_promo(local, sources, look, sheet)
    for warning in warnings:
        tell(f"Warning: {warning.message}")
    if as_json:
        print_json({"path": str(sheet), "warnings": warnings})
    else:
        print_lines([f"Saved {sheet}"])


def add_commands(commands: Commands) -> None:
    commands.root.command()(render)
