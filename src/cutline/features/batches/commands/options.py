"""The options of the batch commands."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from cutline.base.errors import InvalidInput


def _feed(*names: str, **more: Any) -> Any:
    return Option(*names, rich_help_panel="Reading the feed", **more)


def _ceiling(name: str, help_text: str) -> Any:
    return Option(name, help=help_text, rich_help_panel="Budget")


BatchId = Annotated[str, Argument(metavar="ID", help="The batch's id.")]
Feed = Annotated[
    Path, Argument(metavar="FEED", help="A shop's export, or any table, workbook or archive of one.")
]
Folder = Annotated[
    Path | None, Option("--output", "-o", metavar="DIR", help="Save the videos and results here.")
]
DryRun = Annotated[bool, Option("--dry-run", help="List what would be made, and estimate its cost.")]
Preview = Annotated[bool, Option("--preview", help="Only draw contact sheets, of 20 listings by default.")]
Limit = Annotated[int | None, Option("--limit", min=1, help="Take only the first so many listings.")]
Force = Annotated[bool, Option("--force", help="Render unchanged listings too.")]
TrustUrls = Annotated[
    bool, Option("--trust-urls", help="Do not fetch unchanged listings' pictures to compare.")
]
Catalogue = Annotated[str, Option("--catalogue", help="Keeps apart feeds that use the same ids.")]
Queue = Annotated[bool, Option("--queue", help="Leave it to the workers, and return at once.")]
QueueOrHere = Annotated[
    bool | None,
    Option("--queue/--here", help="Leave it to the workers, or run it here.", show_default="as before"),
]
Slots = Annotated[
    int | None, Option("--slots", min=1, max=256, help="Renders at once.", show_default="one a core")
]
MaxImages = Annotated[
    int, Option("--max-images", help="Use a listing's first so many.", rich_help_panel="Look")
]

Currency = Annotated[str | None, _feed("--currency", metavar="CODE", help="For prices that name none.")]
Format = Annotated[
    str | None,
    _feed(
        "--format",
        help="The make of export, such as shopify, etsy or plain.",
        show_default="told from the headings",
    ),
]
Columns = Annotated[
    list[str] | None, _feed("--column", metavar="FIELD=HEADING", help="Where a field is; may be repeated.")
]
IgnoreColumns = Annotated[
    list[str] | None, _feed("--ignore-column", metavar="HEADING", help="Pass a column over; may be repeated.")
]
ImageBase = Annotated[
    str | None,
    _feed("--image-base", metavar="URL", help="The address that pictures named by path are under."),
]
DecimalMark = Annotated[
    str | None, _feed("--decimal-mark", metavar=".|,", help="Settles amounts like 1,299.")
]
DateOrder = Annotated[
    str | None, _feed("--date-order", metavar="dmy|mdy", help="Settles dates like 01/02/2027.")
]
Timezone = Annotated[
    str | None, _feed("--timezone", help="The shop's, for sale dates; such as Europe/Berlin.")
]
Encoding = Annotated[str | None, _feed("--encoding", help="For text in neither Unicode nor Windows-1252.")]
Sheet = Annotated[str | None, _feed("--sheet", help="The workbook's sheet, or the archive's file, to read.")]
ImageRoot = Annotated[
    Path | None,
    _feed("--image-root", metavar="DIR", help="Where image files may be.", show_default="the feed's folder"),
]
NoPrices = Annotated[bool, _feed("--no-prices", help="Show no prices.")]
Unpublished = Annotated[bool, _feed("--include-unpublished", help="Take drafts and archived products too.")]
InStockOnly = Annotated[bool, _feed("--in-stock-only", help="Skip sold-out products.")]

TotalSeconds = Annotated[float | None, _ceiling("--max-total-seconds", "Running time for the whole batch.")]
TotalBytes = Annotated[
    int | None, _ceiling("--max-total-bytes", "Bytes read and written by the whole batch.")
]


def column_mapping(pairs: list[str] | None) -> dict[str, list[str]]:
    mapping: dict[str, list[str]] = {}
    for pair in pairs or ():
        field, _, heading = pair.partition("=")
        if not (field.strip() and heading.strip()):
            raise InvalidInput(f"--column takes FIELD=HEADING, such as price=Brutto; got {pair!r}.")
        mapping.setdefault(field.strip().lower().replace("-", "_"), []).append(heading)
    return mapping
