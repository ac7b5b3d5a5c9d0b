"""`cutline render`."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, BadParameter, Option

from cutline.features.promo import MEDIA_MODULES, PROMO
from cutline.terminal import options
from cutline.terminal.flags import Fields, FlagsOf
from cutline.terminal.foreground import run_in_foreground, run_side_by_side, started_early
from cutline.terminal.output import print_json, print_lines, warn
from cutline.terminal.session import ForTenant

if TYPE_CHECKING:
    from cutline.core.service.local import LocalJobs
    from cutline.core.service.views import JobView

DEFAULT_PREVIEW = Path("preview.jpg")
PREVIEW_SUFFIXES = (".jpg", ".jpeg", ".png")


def render(
    cli: ForTenant,
    promo: Annotated[Fields, FlagsOf("cutline.media.rendering.promo:Promo", without=("preset",))],
    job: options.JobFields,
    sources: Annotated[
        list[str] | None,
        Argument(
            metavar="SOURCE",
            help="Pictures and clips: files, folders, URLs, or job:ID for a stored video. Or use --scenes.",
        ),
    ] = None,
    output: Annotated[
        Path | None,
        Option(
            "--output",
            "-o",
            metavar="PATH",
            help="Save the video here; with several presets, in this folder.",
        ),
    ] = None,
    presets: Annotated[
        list[str] | None,
        Option(
            "--preset",
            help="The frame and its rules: vertical, square, landscape, or a destination such as etsy. "
            "Repeat it to make a video for each.",
            show_default="vertical",
            rich_help_panel="Look",
        ),
    ] = None,
    overlay: Annotated[
        str | None,
        Option(metavar="SOURCE", help="A transparent clip to lay over the video.", rich_help_panel="Look"),
    ] = None,
    preview: Annotated[bool, Option("--preview", help="Only draw a contact sheet of the scenes.")] = False,
    at: Annotated[
        float | None, Option(metavar="SECONDS", help="Only draw the frame at this time, as a preview.")
    ] = None,
    key: options.Key = None,
) -> None:
    """Turn a listing's photos and clips into a promo video."""
    if not (sources or promo.get("scenes")):
        raise BadParameter("Give files, folders, URLs or job:ID, or --scenes FILE.", param_hint="SOURCE...")
    promo["overlay"] = overlay
    if presets and presets[1:]:
        if preview or at is not None:
            raise BadParameter("A preview is of one preset.", param_hint="--preset")
        _render_each(cli, sources or [], promo | job, list(dict.fromkeys(presets)), output, key)
        return
    promo |= {"preset": presets[0]} if presets else {}
    if preview or at is not None:
        _draw_preview(
            sources or [], output or DEFAULT_PREVIEW, promo, at, tenant=cli.tenant, as_json=cli.as_json
        )
        return

    def start(local: LocalJobs) -> JobView:
        from cutline.features.promo.service.local import start_promo

        return start_promo(local, sources or (), promo | job, key=key)

    run_in_foreground(
        start, tenant=cli.tenant, output=output, as_json=cli.as_json, preload={PROMO: MEDIA_MODULES}
    )


def _render_each(
    cli: ForTenant,
    sources: list[str],
    fields: Fields,
    presets: list[str],
    folder: Path | None,
    key: str | None,
) -> None:
    def start(local: LocalJobs) -> list[JobView]:
        from cutline.features.promo.service.several_presets import start_promos

        return start_promos(local, sources, fields, presets, key=key)

    try:
        if folder:
            folder.mkdir(exist_ok=True)
    except OSError as error:
        problem = f"With several presets, wanted a folder; {folder} cannot be one ({error.strerror})."
        raise BadParameter(problem, param_hint="--output") from None
    outputs = [folder and folder / f"{name}.mp4" for name in presets]
    run_side_by_side(
        start, tenant=cli.tenant, outputs=outputs, as_json=cli.as_json, preload={PROMO: MEDIA_MODULES}
    )


def _draw_preview(
    sources: list[str], sheet: Path, look: Fields, at: float | None, *, tenant: str, as_json: bool
) -> None:
    if sheet.suffix.lower() not in PREVIEW_SUFFIXES:  # With -o left as it was, a video would be overwritten.
        sheet = sheet.with_suffix(".preview.jpg")
    with started_early({PROMO: MEDIA_MODULES}) as media:
        from cutline.core.service.local import LocalJobs
        from cutline.features.promo.service.local import preview_promo

        with LocalJobs(tenant=tenant, media=media) as local:
            warnings = preview_promo(local, sources, look, sheet, at=at)
    warn(warning.message for warning in warnings)
    if as_json:
        print_json({"path": str(sheet), "warnings": warnings})
    else:
        print_lines([f"Saved {sheet}"])
