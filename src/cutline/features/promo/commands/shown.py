"""`cutline jobs storyboard` and `cutline jobs template`."""

from __future__ import annotations

from cutline.features.promo.commands.templates import print_yaml
from cutline.terminal.options import DEFAULT_TENANT, JobId, Json, Tenant
from cutline.terminal.output import print_json, print_table
from cutline.terminal.session import session


def storyboard(job_id: JobId, tenant: Tenant = DEFAULT_TENANT, as_json: Json = False) -> None:
    """Show every text of a job's video as it was drawn, with its box, times and contrast."""
    from cutline.features.promo.service.shown import job_storyboard

    with session(tenant) as (backend, caller):
        board = job_storyboard(backend, caller, job_id)
    if as_json:
        print_json(board)
        return
    rows: list[tuple[object, ...]] = []
    for scene in board.scenes:
        rows.append((f"{scene.start:.2f}-{scene.end:.2f}", "scene", scene.source, None, None))
        for text in scene.texts:
            box = ",".join(f"{edge:.0f}" for edge in text.box)
            rows.append(
                (f"{text.start:.2f}-{text.end:.2f}", f"  {text.role}", text.text, box, f"{text.contrast:.1f}")
            )
    print_table(("SECONDS", "WHAT", "PICTURE OR TEXT", "BOX", "CONTRAST"), rows, empty="")


def template(job_id: JobId, tenant: Tenant = DEFAULT_TENANT, as_json: Json = False) -> None:
    """Print the template that a job used, as it was then."""
    from cutline.features.promo.service.shown import job_template

    with session(tenant) as (backend, caller):
        used = job_template(backend, caller, job_id)
    if as_json:
        print_json(used)
    else:
        print_yaml(used.yaml)
