"""`cutline search`."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from cutline.base.units import plural
from cutline.terminal.output import print_json, print_table, tell
from cutline.terminal.session import ForTenant

if TYPE_CHECKING:
    from cutline.features.library.records import SceneMatch, Tag
    from cutline.features.library.service.search import Hit

# A query such as `-20%` is text, not an option.
CONTEXT = {"ignore_unknown_options": True}
MATCHES_SHOWN = 5


def search(
    cli: ForTenant,
    query: Annotated[
        list[str] | None, Argument(metavar="QUERY", help='Words, and "phrases in quotes". None lists all.')
    ] = None,
    meaning: Annotated[
        bool, Option("--meaning", help="Take the query as a description, and rank scenes by how they fit it.")
    ] = False,
    tag: Annotated[list[str] | None, Option(help="Only clips with this label or added tag.")] = None,
    source: Annotated[
        list[str] | None,
        Option(help="Look only in: label, text, speech, person, overlay, title, reference, prompt or facts."),
    ] = None,
    missing: Annotated[
        list[str] | None,
        Option(metavar="PHRASE", help="Only analysed clips in which this was neither seen nor heard."),
    ] = None,
    missing_in: Annotated[
        list[str] | None, Option(metavar="SOURCE", help="Where to look for --missing, in place of --source.")
    ] = None,
    not_analysed: Annotated[
        bool,
        Option("--not-analysed", "--not-analyzed", help="List the clips that this search cannot look into."),
    ] = False,
    without: Annotated[
        list[str] | None,
        Option(metavar="MARK", help="Leave out videos that are outdated, pending, rejected or withdrawn."),
    ] = None,
    since: Annotated[str | None, Option(metavar="DAY", help="Added on or after it, in UTC.")] = None,
    until: Annotated[str | None, Option(metavar="DAY", help="Added on or before it, in UTC.")] = None,
    aspect: Annotated[str | None, Option(help="Such as 9:16.")] = None,
    min_seconds: Annotated[float | None, Option(help="At least this long.")] = None,
    max_seconds: Annotated[float | None, Option(help="At most this long.")] = None,
    limit: Annotated[int, Option(min=1, max=10_000, help="How many to show.")] = 50,
    cursor: Annotated[str | None, Option(help="Go on from an earlier page's next_cursor.")] = None,
) -> None:
    """Find clips by what they show and say."""
    from cutline.base.errors import InvalidInput
    from cutline.base.text import storable
    from cutline.base.validation import validating
    from cutline.features.library.query import Query
    from cutline.features.library.service import search as searching

    if len(query or ()) > 1 and (stray := [word for word in query or () if word.startswith("--")]):
        raise InvalidInput(f"No such option: {stray[0]}. To search for it, quote the whole query.")
    with validating("search"):
        wanted = Query.model_validate(
            {
                "q": storable(" ".join(query or ())),
                "meaning": meaning,
                "without": without or [],
                "tag": tag or [],
                "source": source or [],
                "missing": missing or [],
                "missing_in": missing_in or [],
                "not_analysed": not_analysed,
                "since": since,
                "until": until,
                "aspect": aspect,
                "min_seconds": min_seconds,
                "max_seconds": max_seconds,
            }
        )
    results = searching.search(*cli.open(), wanted, cursor=cursor, limit=limit)
    if cli.as_json:
        print_json(results)
        return
    rows = (row for hit in results.items for row in _rows(hit))
    print_table(("ID", "NAME", "WHEN", "SOURCE", "FOUND"), rows, empty="Nothing was found.")
    if results.next_cursor:
        tell(f"There are more: add --cursor {results.next_cursor}")
    if results.unreadable:
        tell(f"The text model is not known to read, and so may have missed: {', '.join(results.unreadable)}")
    if results.not_analysed and not not_analysed:
        gaps = ", ".join(
            f"{name} {count:,}" for name, count in results.not_analysed_by_source.items() if count
        )
        clips = plural(results.not_analysed, "clip")
        tell(f"Not analysed, and so not fully searched: {clips} ({gaps}). --not-analysed lists them.")


def _rows(hit: Hit) -> Iterator[tuple[str, ...]]:
    lines = [(span(match), str(match.source), _found(match)) for match in hit.matches[:MATCHES_SHOWN]]
    if len(hit.matches) > MATCHES_SHOWN:
        lines.append(("", "", f"and {len(hit.matches) - MATCHES_SHOWN} more"))
    marks = [hit.outdated and f"outdated: {hit.outdated}", None if hit.review == "approved" else hit.review]
    name = short(hit.name, 40) + "".join(f" ({mark})" for mark in marks if mark)
    for place, line in enumerate(lines or [("", "", "")]):
        yield (*(("", "") if place else (hit.id, name)), *line)


def _found(match: Tag | SceneMatch) -> str:
    from cutline.features.library.records import SceneMatch

    return f"score {match.score:.1f}" if isinstance(match, SceneMatch) else short(match.text)


def span(tag: Tag | SceneMatch) -> str:
    """Such as `0:03.5-1:10.0`."""
    moments = [round(moment * 10) for moment in (tag.start, tag.end) if moment is not None]
    return "-".join(f"{tenths // 600}:{tenths % 600 / 10:04.1f}" for tenths in moments)


def short(text: str, width: int = 100) -> str:
    line = " ".join(text.split())
    return line if len(line) <= width else f"{line[: width - 3]}..."
