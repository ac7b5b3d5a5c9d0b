"""Find the smallest encoding of a picture that meets a policy."""

from __future__ import annotations

import math
import time
from collections.abc import Collection

from cutline.checkpoint import Checkpoint, unchecked
from cutline.errors import InvalidInput
from cutline.imaging.encoders import Encoder
from cutline.imaging.formats import ImageFormat
from cutline.imaging.ladder import Probe, climb
from cutline.imaging.metric import Reference
from cutline.imaging.pixels import WHITE, Pixels, decode_output, flatten, has_alpha
from cutline.imaging.plans import plan
from cutline.imaging.policy import ContentClass, ImagePolicy
from cutline.imaging.records import Candidate, EncoderSettings, Selection

TOLERANCE = {"fast": 0.2, "thorough": 0.025}  # The share of bytes not worth another probe.
_PERFECT = 100.0


class NothingPasses(InvalidInput):
    """No encoding meets the policy. *rule* is `quality`, `max_bytes`, `transparency` or `dimensions`."""

    code = "nothing_passes"

    def __init__(
        self, message: str, *, rule: str = "quality", candidates: tuple[Candidate, ...] = ()
    ) -> None:
        super().__init__(message)
        self.rule = rule
        self.candidates = candidates


class Search:
    """The candidates tried for one picture, which errors call *name*, and the best file of each format."""

    def __init__(
        self,
        pixels: Pixels,
        content_class: ContentClass,
        policy: ImagePolicy,
        *,
        name: str,
        checkpoint: Checkpoint = unchecked,
    ) -> None:
        self.pixels = pixels if policy.keep_transparency else flatten(pixels, WHITE)
        self.plan = plan(self.pixels, policy.effort)
        self.reference = Reference(self.pixels, checkpoint=checkpoint)
        self.content_class = content_class
        self._policy = policy
        self._gate = policy.gate(content_class)
        self._name = name
        self._checkpoint = checkpoint
        self.candidates: list[Candidate] = []
        self._best: dict[ImageFormat, tuple[bytes, Candidate]] = {}

    def offer(self, data: bytes, image_format: ImageFormat, settings: EncoderSettings) -> None:
        """Let an existing file of the same picture compete."""
        self._judge(data, image_format, settings, lossless=False)

    def smallest(self, formats: Collection[ImageFormat]) -> tuple[bytes, Selection]:
        """The smallest file in one of *formats* that meets the policy.

        Raises:
            NothingPasses: There is none; the error names the rule in the way.
        """
        for number, encoders in enumerate(self.plan):
            if number and self._winner(formats):
                break
            for encoder in encoders:
                if encoder.format in formats:
                    self._climb(encoder, formats)
        tried = tuple(candidate for candidate in self.candidates if candidate.format in formats)
        if not (winner := self._winner(formats)):
            rule, cause = self._obstacle(formats, tried)
            raise NothingPasses(f"{self._name}: {cause}", rule=rule, candidates=tried)
        data, chosen = winner
        version = self._policy.version
        return data, Selection(
            content_class=self.content_class, policy_version=version, chosen=chosen, candidates=tried
        )

    def probe(self, encoder: Encoder, level: int) -> Probe:
        """Encode at one level, score the decoded result, and keep it as a candidate."""
        started = time.thread_time()
        data, settings = encoder.encode(self.pixels, level)
        seconds = time.thread_time() - started
        self._checkpoint("after_encode")
        found = self._judge(data, encoder.format, settings, lossless=encoder.lossless, seconds=seconds)
        shortfall = max(
            _shortfall(found.score, self._gate.score), _shortfall(found.worst_tile, self._gate.worst_tile)
        )
        return Probe(level=level, bytes=found.bytes, shortfall=shortfall)

    def _climb(self, encoder: Encoder, formats: Collection[ImageFormat]) -> None:
        to_beat = min(
            (len(self._best[known][0]) for known in formats if known in self._best), default=math.inf
        )
        climb(encoder, self.probe, tolerance=TOLERANCE[self._policy.effort], to_beat=to_beat)

    def _judge(
        self,
        data: bytes,
        image_format: ImageFormat,
        settings: EncoderSettings,
        *,
        lossless: bool,
        seconds: float = 0,
    ) -> Candidate:
        overall = worst_tile = _PERFECT
        if not lossless:
            score = self.reference.score(decode_output(data))
            overall, worst_tile = _round_down(score.overall), _round_down(score.worst_tile)
        candidate = Candidate(
            format=image_format,
            width=self.pixels.shape[1],
            height=self.pixels.shape[0],
            bytes=len(data),
            settings=settings,
            score=overall,
            worst_tile=worst_tile,
            passed=overall >= self._gate.score and worst_tile >= self._gate.worst_tile,
            encode_seconds=round(seconds, 4),
        )
        self.candidates.append(candidate)
        if candidate.passed and (
            image_format not in self._best or len(data) < len(self._best[image_format][0])
        ):
            self._best[image_format] = data, candidate
        return candidate

    def _winner(self, formats: Collection[ImageFormat]) -> tuple[bytes, Candidate] | None:
        cap = self._policy.max_bytes or math.inf
        fitting = [best for known, best in self._best.items() if known in formats and len(best[0]) <= cap]
        return min(fitting, key=lambda best: len(best[0]), default=None)

    def _obstacle(self, formats: Collection[ImageFormat], tried: tuple[Candidate, ...]) -> tuple[str, str]:
        if passing := [candidate for candidate in tried if candidate.passed]:
            least = min(passing, key=lambda candidate: candidate.bytes)
            return "max_bytes", (
                f"the byte cap is {self._policy.max_bytes:,}, but the smallest file that passes the quality "
                f"gate has {least.bytes:,} bytes ({least.format}); raise the cap or make the picture smaller"
            )
        if tried:
            best = max(tried, key=lambda candidate: candidate.worst_tile)
            return "quality", (
                f"the {self.content_class} quality gate needs a score of {self._gate.score:g} and a worst "
                f"tile of {self._gate.worst_tile:g}, but the best reached {best.score:.1f} and "
                f"{best.worst_tile:.1f}; allow png or webp, which can be lossless"
            )
        if ImageFormat.JPEG in formats and has_alpha(self.pixels):
            return "transparency", (
                "transparency must be kept, and jpeg cannot hold it; "
                "allow another format, or turn off keep_transparency (--flatten)"
            )
        size = f"{self.pixels.shape[1]}x{self.pixels.shape[0]}"
        return "dimensions", f"{size} is too large for {' and '.join(formats)}; make it smaller or allow png"


def _round_down(score: float) -> float:
    return math.floor(score * 100) / 100


def _shortfall(score: float, least: float) -> float:
    return math.log((_PERFECT + 0.01 - score) / (_PERFECT + 0.01 - least))
