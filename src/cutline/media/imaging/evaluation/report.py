"""An evaluation as one HTML page that needs no other file and runs no script, with its plot as SVG."""

from __future__ import annotations

import base64
import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median_high

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined

from cutline.base.units import format_bytes, format_seconds, plural
from cutline.media.imaging.evaluation.results import Baseline, Evaluation, Regression, Result
from cutline.media.imaging.evaluation.run import Illustrations, worst_first
from cutline.media.imaging.formats import ImageFormat
from cutline.media.imaging.records import Candidate

LEFT, TOP, RIGHT, BOTTOM = 52, 12, 880, 330
LOWEST_SCORE = 50
_CURVE_SCORES = range(LOWEST_SCORE, 101)


@dataclass(frozen=True, kw_only=True)
class Frontier:
    """Bits per pixel run along a logarithmic axis from 2 ** *low* to 2 ** *high*."""

    low: int
    high: int
    pictures: Sequence[Sequence[Candidate]]

    @classmethod
    def of(cls, pictures: Sequence[Sequence[Candidate]]) -> Frontier:
        sizes = [_log_size(candidate) for candidates in pictures for candidate in candidates] or [0]
        return cls(low=math.floor(min(sizes)), high=math.floor(max(sizes)) + 1, pictures=pictures)

    def x(self, log_size: float) -> float:
        return round(LEFT + (RIGHT - LEFT) * (log_size - self.low) / (self.high - self.low), 1)

    def y(self, score: float) -> float:
        return round(
            BOTTOM - (BOTTOM - TOP) * (max(score, LOWEST_SCORE) - LOWEST_SCORE) / (100 - LOWEST_SCORE), 1
        )

    def at(self, candidate: Candidate) -> tuple[float, float]:
        return self.x(_log_size(candidate)), self.y(candidate.score)

    def dots(self, image_format: ImageFormat) -> list[tuple[float, float]]:
        tried = (candidate for candidates in self.pictures for candidate in candidates)
        return [self.at(one) for one in tried if one.format is image_format and one.score >= LOWEST_SCORE]

    def curve(self, image_format: ImageFormat) -> list[tuple[float, float]]:
        """The median picture's least size at each score, as far as that was measured."""
        fronts = [_pareto([one for one in tried if one.format is image_format]) for tried in self.pictures]
        sizes = [
            np.interp(
                _CURVE_SCORES, [one.score for one in front], list(map(_log_size, front)), -math.inf, math.inf
            )
            for front in fronts
            if len(front) > 1
        ]
        if 2 * len(sizes) < len(self.pictures):
            return []
        points = []
        for score, at_score in zip(_CURVE_SCORES, zip(*sizes, strict=True), strict=False):
            if np.isfinite(at_score).mean() >= 0.75:  # With fewer, the median says more of who is missing.
                points.append((self.x(float(median_high(at_score))), self.y(score)))
        return points


def _log_size(candidate: Candidate) -> float:
    return math.log2(8 * candidate.bytes / (candidate.width * candidate.height))


def _pareto(candidates: Sequence[Candidate]) -> list[Candidate]:
    """Those that no smaller one equals, smallest first."""
    front: list[Candidate] = []
    for candidate in sorted(candidates, key=lambda one: (one.bytes, -one.score)):
        if not front or candidate.score > front[-1].score:
            front.append(candidate)
    return front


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
        known: Frontier.of([illustrations.sweeps[result.name] for result in results])
        for known, results in classes.items()
    }
    return environment.get_template("report.html").render(
        evaluation=evaluation,
        classes=classes,
        plots=plots,
        frame={"LEFT": LEFT, "TOP": TOP, "RIGHT": RIGHT, "BOTTOM": BOTTOM, "LOWEST_SCORE": LOWEST_SCORE},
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
