"""Choose which level of an encoder to try next, from how the levels tried so far did."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from cutline.media.imaging.encoders import Encoder

_GUIDED_PROBES = 5  # After this many, the estimates have proved poor, and the search bisects.
_SURE = 0.7  # Scores are noisy: a level is ruled out only if its neighbour passed by less than this share.
_LOSING = 1.1


@dataclass(frozen=True, kw_only=True)
class Probe:
    """*shortfall* is the logarithm of the distortion over the most allowed: at or under zero, it passed."""

    level: int
    bytes: int
    shortfall: float

    @property
    def passed(self) -> bool:
        return self.shortfall <= 0


Prober = Callable[[Encoder, int], Probe]


def climb_each(encoders: Iterable[Encoder], probe: Prober, *, tolerance: float, to_beat: float) -> None:
    """Search the levels of each encoder that may still beat *to_beat* bytes and the encoders before it."""
    settled = set()
    for encoder in encoders:
        if encoder.format in settled and not encoder.lossless:
            continue
        for found in climb(encoder, probe, tolerance=tolerance, to_beat=to_beat):
            if found.passed:
                to_beat = min(to_beat, found.bytes)
                if found.level < encoder.unrivalled_below:
                    settled.add(encoder.format)


def climb(encoder: Encoder, probe: Prober, *, tolerance: float, to_beat: float) -> list[Probe]:
    """Call *probe* at as few levels as it takes to find the lowest that passes.

    It stops when a lower level would save less than the share *tolerance* of the bytes, or when no level
    can pass with fewer than *to_beat* bytes.
    """
    level: int | None = encoder.start
    if encoder.scout:
        scouted = probe(encoder.scout, encoder.scout.start)
        level = min(max(round(scouted.level + scouted.shortfall / encoder.gain), 0), encoder.levels - 1)
    probes = []
    while level is not None:
        probes.append(probe(encoder, level))
        level = _next_level(encoder, probes, tolerance / encoder.cost, to_beat)
    return probes


def _next_level(encoder: Encoder, probes: list[Probe], slack: float, to_beat: float) -> int | None:
    best = min((probe for probe in probes if probe.passed), key=lambda probe: probe.level, default=None)
    passing = best.level if best else encoder.levels
    failures = [probe for probe in probes if probe.level < passing]
    failing = max((probe.level for probe in failures), default=-1)
    if passing - failing <= 1 + slack / 2 and (best or failing == encoder.levels - 1):
        return None
    nearest = min(probes, key=lambda probe: abs(probe.shortfall))
    gain = _gain(encoder, probes, nearest)
    crossing = min(max(nearest.level + nearest.shortfall / gain, failing), passing)
    if _least_bytes(encoder, nearest, crossing) > to_beat * _LOSING or any(
        probe.bytes >= to_beat for probe in failures
    ):
        return None
    if best and -best.shortfall < min(gain, encoder.gain) * max(slack, _SURE):
        return None
    if len(probes) >= _GUIDED_PROBES:
        return (failing + passing) // 2
    return min(max(round(crossing + slack / 2), failing + 1), passing - 1)


def _least_bytes(encoder: Encoder, nearest: Probe, crossing: float) -> float:
    """A hopeful guess at the size where the scores cross the gate."""
    levels = crossing - nearest.level
    return nearest.bytes * math.exp(encoder.cost * levels * (0.5 if levels > 0 else 2))


def _gain(encoder: Encoder, probes: list[Probe], nearest: Probe) -> float:
    """The slope between the two most telling probes, kept near what is usual."""
    others = [probe for probe in probes if probe is not nearest]
    if not others:
        return encoder.gain
    opposite = [probe for probe in others if probe.passed != nearest.passed]
    other = min(opposite or others, key=lambda probe: abs(probe.shortfall))
    measured = (nearest.shortfall - other.shortfall) / (other.level - nearest.level)
    return min(max(measured, encoder.gain / 3), encoder.gain * 4)
