"""How batches look in a terminal."""

from __future__ import annotations

import os
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import groupby, islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

from cutline.base.units import format_bytes, format_seconds, plural
from cutline.terminal.output import print_lines, print_table, tell, warn

if TYPE_CHECKING:
    from cutline.features.batches.service.dry_run import DryRun
    from cutline.features.batches.service.views import BatchItem, BatchView, FeedFacts

ITEMS_SHOWN = 100
FAULTS_SHOWN = 20
FAULT_STATES = ("invalid", "failed", "timed_out")
PROGRESS_LINES = 20

_NEXT_STEPS = {
    "batch_time_ceiling": "cutline batch resume {id} --max-total-seconds N",
    "batch_byte_ceiling": "cutline batch resume {id} --max-total-bytes N",
    "tenant_time_ceiling": "cutline batch resume {id}, after midnight UTC",
    "tenant_byte_ceiling": "cutline batch resume {id}, after midnight UTC",
    "storage_full": "make room (cutline storage shows what to delete), then cutline batch resume {id}",
    "failing_alike": "mend the cause, then cutline batch retry {id}",
}


def tally(counts: Mapping[Any, int]) -> str:
    return ", ".join(f"{count:,} {state.replace('_', ' ')}" for state, count in counts.items() if count)


def listings_in(total: int, presets: Sequence[str]) -> str:
    if len(presets) < 2:
        return plural(total, "listing")
    return f"{plural(total, 'item')}, one for each listing in each of {', '.join(presets)}"


def price_of(item: BatchItem) -> str:
    parts = [
        "from" if item.price_from else None,
        item.price,
        item.currency,
        item.was_price and f"(was {item.was_price})",
    ]
    return " ".join(filter(None, parts))


def tell_feed(feed: FeedFacts | None) -> None:
    if feed:
        price = f", with the price in {feed.columns['price'][0]!r}" if "price" in feed.columns else ""
        tell(f"Read {feed.name} in the {feed.format} format{price}.")
        warn(feed.warnings)


def tell_faults(items: Iterable[BatchItem], count: int, presets: Sequence[str], *, more: str) -> None:
    """What is wrong with a listing in several presets is said once."""
    faults: dict[str, list[str]] = {}
    for item in islice(items, FAULTS_SHOWN):
        line = ": ".join(filter(None, (item.state, item.reference, item.message or item.reason)))
        faults.setdefault(line, []).append(item.preset or "")
    for line, its_presets in faults.items():
        tell(f"{line} ({', '.join(its_presets)})" if len(presets) > 1 else line)
    if count > FAULTS_SHOWN:
        tell(f"... and {count - FAULTS_SHOWN:,} more: {more}")


def tell_warnings(items: Iterable[BatchItem], *, more: str) -> None:
    """A line for each kind, with its first case."""
    listings: Counter[str] = Counter()
    first: dict[str, str] = {}
    for reference, of_presets in groupby(items, lambda item: item.reference):
        warnings = [warning for item in of_presets for warning in item.warnings]
        listings.update({warning.code for warning in warnings})
        for warning in warnings:
            first.setdefault(warning.code, f"{reference}: {warning.message}")
    for code, count in listings.most_common():
        others = f" Likewise {plural(count - 1, 'other listing')} ({code})." if count > 1 else ""
        tell(f"Warning: {first[code]}{others}")
    if max(listings.values(), default=0) > 1:
        tell(f"To see every warning: {more}")


def tell_outdated(moved: Sequence[Path]) -> None:
    if moved:
        folder = os.path.commonpath([path.parent for path in moved])
        tell(f"Moved {plural(len(moved), 'outdated video')} to {folder}.")


def print_dry_run(plan: DryRun) -> None:
    tell_feed(plan.feed)
    listings = [item for item in plan.items if item.state in ("pending", "unchanged")]
    header = ("ROW", "REFERENCE", "TITLE", "PRICE", "IMAGES", "STATE", "PRESET")[
        : 6 + (len(plan.presets) > 1)
    ]
    rows = (
        (
            one.row,
            one.reference,
            (one.title or "")[:50],
            price_of(one),
            len(one.images),
            one.state,
            one.preset,
        )
        for one in listings[:ITEMS_SHOWN]
    )
    print_table(header, (row[: len(header)] for row in rows), empty="No listings.")
    if len(listings) > ITEMS_SHOWN:
        tell(f"... and {len(listings) - ITEMS_SHOWN:,} more: --json lists them all")
    faults = [item for item in plan.items if item.state == "invalid"]
    tell_faults(faults, len(faults), plan.presets, more="--json lists them all")
    tell_warnings(listings, more="add --json")
    videos = sum(item.state == "pending" for item in listings)
    lines = [f"Would make {plural(videos, 'video')} ({tally(plan.counts)})."]
    if videos and (estimate := plan.estimate):
        lines.append(
            f"Going by {plural(estimate.based_on_jobs, 'earlier job')}: "
            f"{format_seconds(estimate.seconds)} of running time, "
            f"{format_bytes(estimate.source_bytes)} read, {format_bytes(estimate.output_bytes)} written."
        )
        if estimate.reused_frames:
            share = estimate.reused_frames / estimate.frames
            lines.append(f"About {share:.0%} of the frames would be reused from the listings' last videos.")
    elif videos:
        lines.append("There is no earlier job to estimate from; make a few first with --limit 5.")
    print_lines(lines)


def print_batch(batch: BatchView, *, history: bool = False) -> None:
    seconds, size = format_seconds(batch.spent.seconds), format_bytes(batch.spent.bytes)
    if batch.ceiling.max_seconds:
        seconds += f" of {format_seconds(batch.ceiling.max_seconds)}"
    if batch.ceiling.max_bytes:
        size += f" of {format_bytes(batch.ceiling.max_bytes)}"
    lines = [
        f"Batch {batch.id} is {batch.state}" + (f" ({batch.reason})" if batch.reason else ""),
        f"{listings_in(batch.total, batch.presets)}: {tally(batch.counts)}",
        f"Spent {seconds} and {size}",
    ]
    for event in batch.events if history else ():
        lines.append(
            f"{event.at:%Y-%m-%d %H:%M:%S}  {event.type:<16} {event.actor} {event.reason or ''}".rstrip()
        )
    print_lines(lines)
    if batch.state == "paused":
        from cutline.core.jobs.names import tenant_flag

        step = _NEXT_STEPS.get(batch.reason or "", "cutline batch resume {id}")
        named = batch.id + tenant_flag(batch.tenant)
        tell(f"To go on: {step.format(id=named)}; with -o DIR, it saves the videos too.")


@contextmanager
def progress_bar(presets: Sequence[str]) -> Iterator[Callable[[int, int], None]]:
    """Takes how many listings are done, of how many. A bar on a terminal; elsewhere, a few lines."""
    if not sys.stderr.isatty():
        told = {0}

        def print_line(done: int, total: int) -> None:
            if (step := done * PROGRESS_LINES // max(total, 1)) not in told:
                told.add(step)
                tell(f"{done:,} of {total:,} {'items' if len(presets) > 1 else 'listings'} done")

        yield print_line
        return

    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeRemainingColumn

    columns = (BarColumn(), MofNCompleteColumn(), TimeRemainingColumn())
    with Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task("", total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)
