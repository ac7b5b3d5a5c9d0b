"""Find the smallest encoding of a picture that meets a policy."""

from __future__ import annotations

import contextlib
import math
import time
from collections.abc import Collection

from cutline.base.checkpoint import Checkpoint, unchecked
from cutline.base.errors import InvalidInput
from cutline.base.memory import reserved
from cutline.media.imaging.encoders import Encoder
from cutline.media.imaging.formats import ImageFormat
from cutline.media.imaging.ladder import Probe, climb_each
from cutline.media.imaging.legibility import Marks
from cutline.media.imaging.metric import Reference
from cutline.media.imaging.pixels import WHITE, Pixels, decode_output, flatten, has_alpha
from cutline.media.imaging.plans import memory_to_search, plan
from cutline.media.imaging.policy import ContentClass, ImagePolicy
from cutline.media.imaging.reading import DECODER_ERRORS
from cutline.media.imaging.records import Candidate, EncoderSettings, ImageInfo, Selection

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
        source: ImageInfo | None = None,
        checkpoint: Checkpoint = unchecked,
    ) -> None:
        self.pixels = pixels if policy.keep_transparency else flatten(pixels, WHITE)
        self.plan = plan(self.pixels, policy.effort)
        self.reference = Reference(self.pixels, checkpoint=checkpoint)
        self.content_class = content_class
        self._policy = policy
        self._gate = policy.gate(content_class)
        self._marks = Marks(self.pixels) if self._gate.legibility else None
        self._name = name
        self._source = source
        self._checkpoint = checkpoint
        self.candidates: list[Candidate] = []
        self._best: dict[ImageFormat, tuple[bytes, Candidate]] = {}

    def consider(self, data: bytes, image_format: ImageFormat, settings: EncoderSettings) -> None:
        """Let an existing file of the same picture compete, unless it is damaged."""
        with contextlib.suppress(*DECODER_ERRORS):
            self._judge(data, image_format, settings, lossless=False)

    def smallest(self, formats: Collection[ImageFormat]) -> tuple[bytes, Selection]:
        """The smallest file in one of *formats* that meets the policy.

        Raises:
            NothingPasses: There is none; the error names the rule in the way.
        """
        for number, encoders in enumerate(self.plan):
            if number and self._winner(formats):
                break
            allowed = [encoder for encoder in encoders if encoder.format in formats]
            sizes = [len(data) for known, (data, _) in self._best.items() if known in formats]
            per_pixel = max((encoder.memory for encoder in allowed), default=0)
            memory = memory_to_search(per_pixel, self.pixels[..., 0].size, alpha=has_alpha(self.pixels))
            with reserved(memory, name=self._name, pause=lambda: self._checkpoint("before_encode")):
                climb_each(
                    allowed,
                    self.probe,
                    tolerance=TOLERANCE[self._policy.effort],
                    to_beat=min(sizes, default=math.inf),
                )
        tried = tuple(candidate for candidate in self.candidates if candidate.format in formats)
        if not (winner := self._winner(formats)):
            rule, cause = self._obstacle(formats, tried)
            raise NothingPasses(f"{self._name}: {cause}", rule=rule, candidates=tried)
        data, chosen = winner
        version = self._policy.version
        return data, Selection(
            content_class=self.content_class,
            policy_version=version,
            chosen=chosen,
            candidates=tried,
            source=self._source,
        )

    def probe(self, encoder: Encoder, level: int) -> Probe:
        """Encode at one level, score the decoded result, and keep it as a candidate."""
        started = time.thread_time()
        data, settings = encoder.encode(self.pixels, level)
        seconds = time.thread_time() - started
        self._checkpoint("after_encode")
        found = self._judge(data, encoder.format, settings, lossless=encoder.lossless, seconds=seconds)
        shortfall = self._shortfall(found.score, found.worst_tile, found.legibility)
        return Probe(level=level, bytes=found.bytes, shortfall=shortfall)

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
        legibility = None
        if not lossless:
            decoded = decode_output(data)
            score = self.reference.score(decoded)
            overall, worst_tile = _round_down(score.overall), _round_down(score.worst_tile)
            legibility = _round_down(self._marks.legibility(decoded)) if self._marks else None
        candidate = Candidate(
            format=image_format,
            width=self.pixels.shape[1],
            height=self.pixels.shape[0],
            bytes=len(data),
            settings=settings,
            score=overall,
            worst_tile=worst_tile,
            legibility=legibility,
            passed=self._shortfall(overall, worst_tile, legibility) <= 0,
            encode_seconds=round(seconds, 4),
        )
        self.candidates.append(candidate)
        if candidate.passed and (
            image_format not in self._best or len(data) < len(self._best[image_format][0])
        ):
            self._best[image_format] = data, candidate
        return candidate

    def _shortfall(self, score: float, worst_tile: float, legibility: float | None) -> float:
        """The logarithm of the distortion over the most allowed, by the gate's hardest part."""
        gate, limit = self._gate, _PERFECT + 0.01
        parts = ((score, gate.score), (worst_tile, gate.worst_tile), (legibility, gate.legibility))
        return max(math.log((limit - got) / (limit - least)) for got, least in parts if got is not None)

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
            best = min(tried, key=lambda one: self._shortfall(one.score, one.worst_tile, one.legibility))
            missed = " and ".join(
                f"{part.replace('_', ' ')} of {least:g} (the best has {got:g})"
                for part, least in self._gate
                if (got := getattr(best, part)) is not None and got < least
            )
            advice = "allow png or webp, which can be lossless"
            return "quality", f"the {self.content_class} quality gate needs a {missed}; {advice}"
        if ImageFormat.JPEG in formats and has_alpha(self.pixels):
            return "transparency", (
                "transparency must be kept, and jpeg cannot hold it; "
                "allow another format, or turn off keep_transparency (--flatten)"
            )
        size = f"{self.pixels.shape[1]}x{self.pixels.shape[0]}"
        return "dimensions", f"{size} is too large for {' and '.join(formats)}; make it smaller or allow png"


def _round_down(score: float) -> float:
    return math.floor(score * 100) / 100
