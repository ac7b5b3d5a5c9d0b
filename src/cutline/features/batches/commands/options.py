"""The options of the batch commands."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

BatchId = Annotated[str, Argument(metavar="ID", help="The batch's id.")]
Feed = Annotated[
    Path, Argument(metavar="FEED", help="A shop's export, or any table, workbook or archive of one.")
]
Folder = Annotated[
    Path | None, Option("--output", "-o", metavar="DIR", help="Save the videos and results here.")
]
DryRun = Annotated[bool, Option("--dry-run", help="List what would be made, and estimate its cost.")]
Preview = Annotated[bool, Option("--preview", help="Only draw contact sheets, of 20 listings by default.")]
Queue = Annotated[bool, Option("--queue", help="Leave it to the workers, and return at once.")]
QueueOrHere = Annotated[
    bool | None,
    Option("--queue/--here", help="Leave it to the workers, or run it here.", show_default="as before"),
]
Slots = Annotated[
    int | None, Option("--slots", min=1, max=256, help="Renders at once.", show_default="one a core")
]
ImageRoot = Annotated[
    Path | None,
    Option(
        metavar="DIR",
        help="Where image files may be.",
        show_default="the feed's folder",
        rich_help_panel="Reading the feed",
    ),
]
