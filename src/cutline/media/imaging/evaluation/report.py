"""An evaluation as one HTML page that needs no other file and runs no script."""

from __future__ import annotations

import base64
from collections.abc import Sequence

from jinja2 import Environment, PackageLoader, StrictUndefined

from cutline.base.units import format_bytes, format_seconds, plural
from cutline.media.imaging.evaluation import frontier
from cutline.media.imaging.evaluation.results import Baseline, Evaluation, Regression, Result
from cutline.media.imaging.evaluation.run import Illustrations, worst_first


def render_report(
    evaluation: Evaluation,
    illustrations: Illustrations,
    baseline: Baseline | None,
    regressions: Sequence[Regression],
) -> str:
    environment = Environment(
        loader=PackageLoader("cutline.media.imaging.evaluation", "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "bytes": format_bytes,
        "seconds": format_seconds,
        "plural": plural,
        "inline": _inline,
    }
    classes = {known: sorted(results, key=worst_first) for known, results in evaluation.by_class().items()}
    plots = {
        known: frontier.Frontier.of([illustrations.sweeps[result.name] for result in results])
        for known, results in classes.items()
    }
    return environment.get_template("report.html").render(
        evaluation=evaluation,
        classes=classes,
        plots=plots,
        frame=frontier,
        crops=illustrations.crops,
        bytes_now_and_before=_bytes_now_and_before,
        baseline=baseline,
        regressions=regressions,
    )


def _bytes_now_and_before(results: Sequence[Result], baseline: Baseline) -> tuple[int, int]:
    """Over the pictures that passed both times: one that stopped passing is no saving."""
    before = {result.name: result.chosen.bytes for result in baseline.evaluation.results if result.chosen}
    now = {result.name: result.chosen.bytes for result in results if result.chosen and result.name in before}
    return sum(now.values()), sum(before[name] for name in now)


def _inline(webp: bytes) -> str:
    return f"data:image/webp;base64,{base64.b64encode(webp).decode()}"
