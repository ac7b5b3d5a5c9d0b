"""`cutline library`."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer
from typer import Argument, Option

from cutline.base.errors import CutlineError, InvalidInput
from cutline.features.library.commands.output import print_entries, print_entry
from cutline.terminal.foreground import EXIT_CODES, EXIT_INTERRUPTED, SIGNAL_POLL_SECONDS, stop_signals
from cutline.terminal.output import print_json, printable, tell
from cutline.terminal.session import ForTenant, session

if TYPE_CHECKING:
    from cutline.core.access.caller import Caller
    from cutline.features.library.service.entries import EntryView
    from cutline.features.library.service.librarian import Librarian

app = typer.Typer(help="Add clips, see their tags and correct them.", no_args_is_help=True)

ClipId = Annotated[str, Argument(metavar="ID", help="The clip's id, or that of the job that made it.")]
TagText = Annotated[str, Argument(metavar="TEXT", help="The tag's whole text.")]
TagSource = Annotated[str | None, Option(help="Only tags from label, text, speech or person.")]
Wait = Annotated[bool, Option("--wait", help="Run the models now, instead of leaving that to a worker.")]
Labels = Annotated[
    str | None, Option(metavar="A,B,C", help="Choose visual labels from these, instead of the vocabulary.")
]


@app.command()
def add(
    cli: ForTenant,
    files: Annotated[list[Path], Argument(metavar="FILE", help="MP4, MOV or WebM clips.", readable=False)],
    labels: Labels = None,
    wait: Wait = False,
) -> None:
    """Copy existing clips into the library, once each. A broken one does not hold up the others."""
    from cutline.features.library.service.librarian import Interrupted
    from cutline.media.tagging.vocabulary import clean_labels

    own_labels = () if labels is None else clean_labels(labels.split(","))
    refused: list[dict[str, str]] = []

    def add_all(librarian: Librarian, caller: Caller, entries: list[EntryView]) -> None:
        for path in files:
            try:
                entries.append(librarian.add(caller, path, labels=own_labels))
            except Interrupted:
                raise
            except CutlineError as error:
                tell(f"Error: {error.message}")
                refused.append({"file": printable(str(path)), "code": error.code, "message": error.message})

    _gather_and_analyse(add_all, tenant=cli.tenant, wait=wait, as_json=cli.as_json, refused=refused)


@app.command()
def show(cli: ForTenant, clip_id: ClipId) -> None:
    """Show a clip's facts and tags, and what has been analysed."""
    from cutline.features.library.service.entries import get_entry

    print_entry(get_entry(*cli.open(), clip_id), as_json=cli.as_json)


@app.command()
def tag(
    cli: ForTenant,
    clip_id: ClipId,
    text: Annotated[str, Argument(metavar="TEXT", help="The words to find the clip by.")],
    start: Annotated[float | None, Option(help="The second from which it applies.")] = None,
    end: Annotated[float | None, Option(help="The second up to which it applies.")] = None,
) -> None:
    """Add a tag of your own."""
    from cutline.base.validation import validating
    from cutline.features.library.service.entries import NewTag, add_tag

    with validating("tag"):
        new = NewTag(text=text, start=start, end=end)
    print_entry(add_tag(*cli.open(), clip_id, new), as_json=cli.as_json)


@app.command()
def reject(cli: ForTenant, clip_id: ClipId, text: TagText, source: TagSource = None) -> None:
    """Keep a wrong tag out of searches, also after re-tagging."""
    print_entry(_judge(cli.tenant, clip_id, "reject", {"text": text, "source": source}), as_json=cli.as_json)


@app.command()
def restore(cli: ForTenant, clip_id: ClipId, text: TagText, source: TagSource = None) -> None:
    """Take back a rejection."""
    print_entry(_judge(cli.tenant, clip_id, "restore", {"text": text, "source": source}), as_json=cli.as_json)


@app.command()
def retag(
    cli: ForTenant,
    clip_ids: Annotated[list[str] | None, Argument(metavar="ID", help="The clips' ids.")] = None,
    every: Annotated[bool, Option("--all", help="Every clip, as after a change of model.")] = False,
    unfinished: Annotated[
        bool, Option("--unfinished", help="Whatever is pending, failed or was not installed.")
    ] = False,
    only: Annotated[list[str] | None, Option(help="Only this analysis: label, text or speech.")] = None,
    labels: Labels = None,
    wait: Wait = False,
) -> None:
    """Analyse clips with today's models. Added and rejected tags stay."""
    from cutline.base.validation import validating
    from cutline.core.jobs.record import Priority
    from cutline.features.library.service import entries as library
    from cutline.features.library.settings import TAGGING
    from cutline.media.tagging.settings import installed

    if bool(clip_ids) == (every or unfinished):
        raise InvalidInput("Wanted either clip ids, --all or --unfinished.")
    chosen = {"labels": None if labels is None else labels.split(",") if labels else []}
    with validating("request"):
        wanted = library.Retagging.model_validate(
            {**chosen, **({"analyses": only} if only else {}), "only_unfinished": unfinished and not every}
        )

    def ask(librarian: Librarian, caller: Caller, entries: list[EntryView]) -> None:
        backend, settings = librarian.backend, TAGGING.of(librarian.backend.settings)
        on = [source for source in wanted.analyses if source in settings.analyses]
        if not any(settings.on_other_machines or installed(source) for source in on):
            cause = "Cutline's `tagging` extra is not installed" if on else "tagging.analyses turns it off"
            raise CutlineError(f"Nothing can be analysed: {cause}.", code="not_installed")
        for one in clip_ids or library.entry_ids(backend, caller, unfinished_of=None if every else on):
            librarian.checkpoint()
            priority = Priority.SINGLE if clip_ids else Priority.BULK
            entries.append(library.retag(backend, caller, one, wanted, priority=priority))

    _gather_and_analyse(ask, tenant=cli.tenant, wait=wait, as_json=cli.as_json, refused=[])


def _judge(
    tenant: str, clip_id: str, action: Literal["reject", "restore"], name: dict[str, Any]
) -> EntryView:
    from cutline.base.validation import validating
    from cutline.features.library.service.entries import TagName, judge_tag

    with validating("tag"):
        named = TagName.model_validate(name)
    with session(tenant) as (backend, caller):
        return judge_tag(backend, caller, clip_id, action, named)


def _gather_and_analyse(
    gather: Callable[[Librarian, Caller, list[EntryView]], None],
    *,
    tenant: str,
    wait: bool,
    as_json: bool,
    refused: list[dict[str, str]],
) -> None:
    """Report the entries that *gather* lists. Ctrl-C loses nothing: unfinished analyses stay pending."""
    from concurrent import futures

    from cutline.features.library.service.librarian import Interrupted, Librarian

    entries: list[EntryView] = []

    def work() -> None:
        gather(librarian, caller, entries)
        for place, entry in enumerate(entries if wait else ()):
            if any(status.state == "pending" for status in entry.analyses.values()):
                tell(f"Analysing {entry.name} ({place + 1} of {len(entries)})")
                entries[place] = librarian.analyse(caller, entry.id)

    with (
        session(tenant) as (backend, caller),
        Librarian(backend, actor=caller.actor) as librarian,
        stop_signals() as caught,
        futures.ThreadPoolExecutor(1) as threads,
    ):
        running = threads.submit(work)
        while not futures.wait([running], SIGNAL_POLL_SECONDS).done:
            if caught:
                librarian.stop()
    interrupted = isinstance(running.exception(), Interrupted)
    if not interrupted:
        running.result()
    if as_json:
        print_json({"items": entries, "refused": refused})
    print_entries(entries, with_table=not as_json)
    states = {status.state for entry in entries for status in entry.analyses.values()} if wait else set()
    endings = ["failed"] if refused else [state for state in ("failed", "cancelled") if state in states]
    raise typer.Exit(EXIT_INTERRUPTED if interrupted else EXIT_CODES[endings[0]] if endings else 0)
