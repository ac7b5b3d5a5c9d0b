"""Find the smallest encoding of a picture that meets a policy."""

from __future__ import annotations

import math

from cutline.checkpoint import Checkpoint
from cutline.errors import InvalidInput
from cutline.imaging.encoders import Encoder
from cutline.imaging.formats import ImageFormat
from cutline.imaging.ladder import Probe, next_level
from cutline.imaging.metric import Reference
from cutline.imaging.pixels import Pixels, decode_output
from cutline.imaging.plans import plan
from cutline.imaging.policy import ContentClass, ImagePolicy
from cutline.imaging.records import Candidate, Selection

_TOLERANCE = {"fast": 0.15, "thorough": 0.02}


def select(
    pixels: Pixels, content_class: ContentClass, policy: ImagePolicy, *, checkpoint: Checkpoint
) -> tuple[bytes, Selection]:
    gate = policy.gate(content_class)
    reference = Reference(pixels, checkpoint=checkpoint)
    candidates = []
    best = None
    for encoders in plan(pixels, content_class, policy):
        for encoder in encoders:
            probes = []
            while (
                level := next_level(encoder, probes, tolerance=_TOLERANCE[policy.effort], to_beat=math.inf)
            ) is not None:
                data, settings = encoder.encode(pixels, level)
                checkpoint("after_encode")
                score = reference.score(decode_output(data))
                shortfall = math.log(
                    max(
                        (100.001 - score.overall) / (100.001 - gate.score),
                        (100.001 - score.worst_tile) / (100.001 - gate.worst_tile),
                    )
                )
                probes.append(Probe(level=level, bytes=len(data), shortfall=shortfall))
                candidate = Candidate(
                    format=encoder.format,
                    width=pixels.shape[1],
                    height=pixels.shape[0],
                    bytes=len(data),
                    settings=settings,
                    score=score.overall,
                    worst_tile=score.worst_tile,
                    passed=shortfall <= 0,
                )
                candidates.append(candidate)
                if candidate.passed and (best is None or len(data) < len(best[0])):
                    best = data, candidate
        if best:
            return best[0], Selection(
                content_class=content_class,
                policy_version=policy.version,
                chosen=best[1],
                candidates=tuple(candidates),
            )
    raise InvalidInput("Nothing passed")
