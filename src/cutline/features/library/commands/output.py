"""Library entries as a person reads them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from cutline.base.units import format_bytes, format_seconds
from cutline.features.library.commands.search import short, span
from cutline.terminal.output import print_json, print_lines, print_table, tell

if TYPE_CHECKING:
    from cutline.features.library.service.entries import EntryView

TAGS_SHOWN = 3

_ADVICE = {
    "pending": "A worker will do what is pending. To do it now: cutline library retag --unfinished --wait",
    "not_installed": "To find labels, on-screen text and speech, install Cutline's `tagging` extra.",
}


def print_entries(entries: Sequence[EntryView], *, with_table: bool) -> None:
    """A line for each, then what went wrong and what is left to do."""
    if with_table:
        rows = (
            (
                entry.id,
                short(entry.name, 40),
                *(status.state for status in entry.analyses.values()),
                ", ".join(list(dict.fromkeys(short(tag.text, 30) for tag in entry.tags))[:TAGS_SHOWN]),
            )
            for entry in entries
        )
        print_table(("ID", "NAME", "LABEL", "TEXT", "SPEECH", "TAGS"), rows, empty="No clips.")
    for entry in entries:
        for source, status in entry.analyses.items():
            if status.state == "failed":
                tell(f"Error: the {source} analysis of {entry.name} failed: {status.error}")
    states = {status.state.value for entry in entries for status in entry.analyses.values()}
    for state in sorted(states & _ADVICE.keys()):
        tell(_ADVICE[state])


def print_entry(entry: EntryView, *, as_json: bool) -> None:
    if as_json:
        print_json(entry)
        return
    facts = entry.facts
    size = f"{facts.width}x{facts.height} ({facts.aspect}), {format_seconds(facts.seconds)}"
    print_lines(
        [
            f"{entry.id}  {entry.name}",
            f"{size}, {facts.container}, {format_bytes(facts.bytes)}; published by {entry.job_id}",
            *(f"Failed check {check.name}: {check.detail}" for check in entry.checks if not check.passed),
            "",
        ]
    )
    analyses = ((source, one.state, one.model, one.error) for source, one in entry.analyses.items())
    print_table(("ANALYSIS", "STATE", "MODEL", "ERROR"), analyses, empty="")
    print_lines([""])
    tags = (
        (span(tag), tag.actor or tag.source, "rejected" if rejected else f"{tag.confidence:.2f}", tag.text)
        for rejected, group in enumerate((entry.tags, entry.rejected))
        for tag in group
    )
    print_table(("WHEN", "SOURCE", "CONFIDENCE", "TAG"), tags, empty="No tags.")
