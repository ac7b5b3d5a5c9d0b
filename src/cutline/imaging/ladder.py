"""Choose which level of an encoder to try next, from how the levels tried so far did."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass

from cutline.imaging.encoders import Encoder

_FREE_PROBES = 5  # After this many, the estimates have proved poor, and the search bisects.


@dataclass(frozen=True, kw_only=True)
class Probe:
    """*shortfall* is the logarithm of the distortion over the most allowed: at or under zero, it passed."""

    level: int
    bytes: int
    shortfall: float


def climb(
    encoder: Encoder, probe: Callable[[Encoder, int], Probe], *, tolerance: float, to_beat: float
) -> list[Probe]:
    """Call *probe* at as few levels as it takes to find the lowest that passes."""
    level: int | None = encoder.start
    if encoder.scout:
        scouted = probe(encoder.scout, encoder.scout.start)
        level = min(max(math.ceil(scouted.level + scouted.shortfall / encoder.gain), 0), encoder.levels - 1)
    probes = []
    while level is not None:
        probes.append(probe(encoder, level))
        level = next_level(encoder, probes, tolerance=tolerance, to_beat=to_beat)
    return probes


def next_level(encoder: Encoder, probes: list[Probe], *, tolerance: float, to_beat: float) -> int | None:
    """The level most likely to be the lowest that passes, or None when the search is over.

    It is over when a lower level would save less than the share *tolerance* of the bytes, or when no
    level can pass with fewer than *to_beat* bytes.
    """
    passing = min((probe.level for probe in probes if probe.shortfall <= 0), default=encoder.levels)
    failures = [probe for probe in probes if probe.shortfall > 0 and probe.level < passing]
    failing = max((probe.level for probe in failures), default=-1)
    if passing - failing == 1 or any(probe.bytes >= to_beat for probe in failures):
        return None
    nearest = min(probes, key=lambda probe: abs(probe.shortfall))
    crossing = nearest.level + nearest.shortfall / _gain(encoder, probes, nearest)
    crossing = min(max(crossing, failing), passing)
    if nearest.bytes * math.exp(0.5 * _doubt(encoder, crossing - nearest.level)) > to_beat * 1.1:
        return None
    slack = tolerance / encoder.cost
    if passing < encoder.levels and passing - crossing < max(slack, 1):
        return None
    if len(probes) >= _FREE_PROBES:
        return (failing + passing) // 2
    return min(max(math.ceil(crossing + slack / 2 - 0.5), failing + 1), passing - 1)


def _doubt(encoder: Encoder, levels: float) -> float:
    return encoder.cost * levels * (1 if levels > 0 else 4)


def _gain(encoder: Encoder, probes: list[Probe], nearest: Probe) -> float:
    """The slope between the two most telling probes, kept near what is usual, since scores are noisy."""
    others = [probe for probe in probes if probe is not nearest]
    if not others:
        return encoder.gain
    opposite = [probe for probe in others if (probe.shortfall > 0) != (nearest.shortfall > 0)]
    other = min(opposite or others, key=lambda probe: abs(probe.shortfall))
    measured = (nearest.shortfall - other.shortfall) / (other.level - nearest.level)
    return min(max(measured, encoder.gain / 4), encoder.gain * 4)
