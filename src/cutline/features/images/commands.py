"""`cutline images`: optimize files for the web, and judge a policy before using it."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from cutline.base.checkpoint import Checkpoint, unchecked
from cutline.base.units import format_bytes, format_seconds, plural
from cutline.terminal.commands import Commands
from cutline.terminal.options import JobId
from cutline.terminal.output import print_json, print_table, tell, warn
from cutline.terminal.session import ForTenant

if TYPE_CHECKING:
    from cutline.core.settings import Settings
    from cutline.features.images.optimizing.evaluation import Verdict
    from cutline.features.images.optimizing.files import OptimizedFiles
    from cutline.media.imaging.policy import ImagePolicy

app = typer.Typer(help="Find the smallest image files that pass the quality gate.", no_args_is_help=True)

MaxSide = Annotated[
    int | None, Option("--max-side", min=1, metavar="N", help="Scale down to at most N px a side; never up.")
]
_flag = partial(Option, rich_help_panel="Policy (over the settings file's)")


@dataclass(frozen=True, kw_only=True)
class WithPolicy(ForTenant):
    formats: Annotated[str | None, _flag(metavar="LIST", help="Any of avif,webp,jpeg,png.")] = None
    max_bytes: Annotated[int | None, _flag(min=1, metavar="N", help="The largest file allowed.")] = None
    content_class: Annotated[
        str | None, _flag("--class", metavar="CLASS", help="photo, logo or text, in place of detection.")
    ] = None
    flatten: Annotated[bool, _flag("--flatten", help="Lay transparent pictures on white.")] = False

    def policy(self, settings: Settings) -> ImagePolicy:
        from cutline.base.validation import validating
        from cutline.features.images.settings import IMAGES

        flags = {
            "formats": self.formats,
            "max_bytes": self.max_bytes,
            "content_class": self.content_class and self.content_class.lower(),
            "keep_transparency": False if self.flatten else None,
        }
        policy = IMAGES.of(settings)
        with validating("option"):
            return policy.replace(**{name: value for name, value in flags.items() if value is not None})


@app.command()
def optimize(
    cli: WithPolicy,
    sources: Annotated[list[str], Argument(metavar="SOURCE", help="Image files, folders or URLs.")],
    output: Annotated[Path, Option("--output", "-o", metavar="DIR", help="The folder for the results.")],
    max_side: MaxSide = None,
) -> None:
    """Write each image as the smallest file that passes. Exits with 1 if any has no output."""
    from cutline.core.settings import load_settings
    from cutline.features.images.optimizing.files import optimize_into

    settings = load_settings()
    policy = cli.policy(settings)
    with _progress("Optimizing") as checkpoint:
        done = optimize_into(
            output, sources, settings=settings, policy=policy, max_side=max_side, checkpoint=checkpoint
        )
    if cli.as_json:
        print_json(done)
    elif done.items:
        _print_optimized(done)
    warn(warning.message for warning in done.warnings)
    for error in done.errors:
        tell(f"Error: {error.message}")
    raise typer.Exit(1 if done.errors else 0)


@app.command("eval")
def evaluate(
    cli: WithPolicy,
    folder: Annotated[Path, Argument(metavar="DIR", help="Sample pictures; subfolders count.")],
    report: Annotated[
        Path | None, Option("--report", metavar="FILE.html", help="Write a report here.")
    ] = None,
    baseline: Annotated[
        Path | None, Option("--baseline", metavar="FILE.json", help="Compare with this, under its rules.")
    ] = None,
    promote: Annotated[
        bool, Option("--promote", help="Become the baseline, unless something regressed.")
    ] = False,
    max_side: MaxSide = None,
) -> None:
    """Run sample pictures through the policy, at 1280 px by default. Exits with 1 on a regression."""
    from cutline.core.settings import load_settings
    from cutline.features.images.optimizing.evaluation import evaluate_policy

    policy = cli.policy(load_settings())
    with _progress("Evaluating") as checkpoint:
        verdict = evaluate_policy(
            folder,
            policy,
            max_side=max_side,
            report=report,
            baseline_file=baseline,
            promote=promote,
            checkpoint=checkpoint,
        )
    cli.answer(verdict, lambda: _print_classes(verdict))
    _tell_verdict(verdict, report)
    raise typer.Exit(1 if verdict.regressions else 0)


@contextmanager
def _progress(label: str) -> Iterator[Checkpoint]:
    if not sys.stderr.isatty():
        yield unchecked
        return
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task(label, total=1)

        def advance(name: str, *, progress: float | None = None, written: int | None = None) -> None:
            bar.update(task, completed=progress)

        yield advance


def _print_optimized(done: OptimizedFiles) -> None:
    rows = [
        (
            item.path.name,
            item.content_class,
            f"{item.width}x{item.height}",
            format_bytes(item.source_bytes),
            format_bytes(item.bytes),
            f"{item.score:.1f}",
            f"{item.worst_tile:.1f}",
        )
        for item in done.items
    ]
    print_table(("File", "Class", "Size", "Before", "After", "Score", "Worst tile"), rows, empty="")
    before, after = sum(item.source_bytes for item in done.items), sum(item.bytes for item in done.items)
    written = f"{plural(len(rows), 'image')} in {done.items[0].path.parent}"
    tell(f"{written}: {format_bytes(before)} became {format_bytes(after)}.")


def _print_classes(verdict: Verdict) -> None:
    rows = [
        (
            known,
            f"{summary.passed} of {summary.pictures}",
            format_bytes(summary.source_bytes),
            format_bytes(summary.bytes),
            summary.mean_score,
            summary.lowest_tile,
            format_seconds(summary.median_seconds),
        )
        for known, summary in verdict.classes.items()
    ]
    header = ("Class", "Passed", "Before", "After", "Mean score", "Lowest tile", "Median time")
    print_table(header, rows, empty="No picture could be read.")


def _tell_verdict(verdict: Verdict, report: Path | None) -> None:
    for item in verdict.items:
        if item.failure:
            tell(f"Failed: {item.failure.message}")
    for regression in verdict.regressions:
        tell(f"Regression: {regression.message}")
    if verdict.baseline_version and not verdict.regressions:
        tell(f"Policy {verdict.policy_version} has no regression against {verdict.baseline_version}.")
    if verdict.promoted:
        tell(f"Policy {verdict.policy_version} is now the baseline.")
    if report:
        tell(f"Report: {report}")


def manifest(cli: ForTenant, job_id: JobId) -> None:
    """Show the asset that was selected for each of a job's pictures."""
    from cutline.features.images.service.images import job_manifest

    found = job_manifest(*cli.open(), job_id)
    rows = (
        (
            asset.name,
            asset.content_class,
            f"{asset.width}x{asset.height}",
            asset.format,
            f"{format_bytes(asset.source_bytes)} -> {format_bytes(asset.bytes)}",
            f"{asset.score:.1f}",
        )
        for asset in found.assets
    )
    cli.table(found, ("SOURCE", "CLASS", "SIZE", "FORMAT", "BYTES", "SCORE"), rows, empty="No assets.")


def add_commands(commands: Commands) -> None:
    commands.root.add_typer(app, name="images")
    commands.jobs.command()(manifest)
