"""`cutline import-home`."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

from typer import Argument

from cutline.base.units import plural
from cutline.terminal.options import Json
from cutline.terminal.output import print_json, print_lines
from cutline.terminal.session import session


def import_home(
    home: Annotated[Path, Argument(help="The home of a stopped installation.")], as_json: Json = False
) -> None:
    """Copy an installation into the configured database and storage."""
    from cutline.core.service import moving

    with session(None) as (backend, _):
        imported = moving.import_home(backend, home)
    if as_json:
        print_json(imported)
    else:
        print_lines([f"Copied {plural(imported.records, 'record')} and {plural(imported.files, 'file')}."])
