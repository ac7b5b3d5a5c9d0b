"""The plot of bytes against quality, as coordinates for the report's SVG."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median_high

import numpy as np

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
