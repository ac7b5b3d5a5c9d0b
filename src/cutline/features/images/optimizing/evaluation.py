"""Evaluate an image policy, compare it with a baseline, and promote it only if it holds up."""

from __future__ import annotations

from pathlib import Path

from cutline.base.checkpoint import Checkpoint, unchecked
from cutline.base.errors import InvalidInput
from cutline.core.service.outputs import check_writable, replace_file
from cutline.media.imaging.evaluation.report import render_report
from cutline.media.imaging.evaluation.results import Baseline, Regression, Result, Rules, Summary
from cutline.media.imaging.evaluation.run import evaluate, find_sources
from cutline.media.imaging.policy import ContentClass, ImagePolicy
from cutline.media.imaging.records import Record

DEFAULT_MAX_SIDE = 1280


class Verdict(Record):
    policy_version: str
    baseline_version: str | None
    regressions: list[Regression]
    promoted: bool
    classes: dict[ContentClass, Summary]
    items: tuple[Result, ...]


def evaluate_policy(
    folder: Path,
    policy: ImagePolicy,
    *,
    max_side: int | None = None,
    report: Path | None = None,
    baseline_file: Path | None = None,
    promote: bool = False,
    checkpoint: Checkpoint = unchecked,
) -> Verdict:
    """Run the pictures under *folder* through *policy*.

    With *promote*, an evaluation without regressions replaces the baseline, whose rules it keeps.

    Raises:
        InvalidInput: The pictures are not the baseline's, or a file cannot be read or written.
    """
    if promote and baseline_file is None:
        raise InvalidInput("--promote needs --baseline FILE, where the result is to be stored.")
    if report and baseline_file and report.resolve() == baseline_file.resolve():
        raise InvalidInput(
            f"The report would overwrite the baseline: give --report another file than {report}."
        )
    for output in filter(None, (report, baseline_file if promote else None)):
        check_writable(output)
    baseline = (
        Baseline.read(baseline_file) if baseline_file and (baseline_file.exists() or not promote) else None
    )
    max_side = max_side or (baseline.evaluation.max_side if baseline else DEFAULT_MAX_SIDE)
    sources = find_sources(folder)
    if baseline:
        baseline.check_comparable({name: source.id for name, source in sources.items()}, max_side)

    evaluation, illustrations = evaluate(
        sources, policy, max_side=max_side, illustrate=bool(report), checkpoint=checkpoint
    )
    regressions = baseline.regressions(evaluation) if baseline else []
    if not any(result.chosen for result in evaluation.results):
        regressions.append(Regression(rule="pass_rate", message="No picture passes"))
    if report:
        replace_file(report, [render_report(evaluation, illustrations, baseline, regressions).encode()])
    promoted = promote and not regressions
    if promoted and baseline_file:
        successor = Baseline(rules=baseline.rules if baseline else Rules(), evaluation=evaluation)
        replace_file(baseline_file, [successor.model_dump_json(indent=2).encode()])
    return Verdict(
        policy_version=policy.version,
        baseline_version=baseline.evaluation.policy_version if baseline else None,
        regressions=regressions,
        promoted=promoted,
        classes=evaluation.summaries(),
        items=evaluation.results,
    )
