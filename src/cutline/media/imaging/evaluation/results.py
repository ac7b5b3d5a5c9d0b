"""What an evaluation found, for each picture and each content class."""

from __future__ import annotations

from collections.abc import Sequence
from statistics import fmean, median

from cutline.media.imaging.policy import ContentClass, ImagePolicy
from cutline.media.imaging.records import Candidate, Failure, Record


class Result(Record):
    """One picture: the *chosen* file or a *failure*. An unreadable one has no class."""

    name: str
    source_id: str
    source_bytes: int
    content_class: ContentClass | None = None
    chosen: Candidate | None = None
    failure: Failure | None = None
    candidates: tuple[Candidate, ...] = ()
    seconds: float = 0


class Summary(Record):
    """The pictures of one class. Bytes and scores count those that passed."""

    pictures: int
    passed: int
    pass_rate: float
    source_bytes: int
    bytes: int
    mean_score: float | None
    lowest_tile: float | None
    median_seconds: float
    encode_seconds: float

    @classmethod
    def of(cls, results: Sequence[Result]) -> Summary:
        chosen = [result.chosen for result in results if result.chosen]
        return cls(
            pictures=len(results),
            passed=len(chosen),
            pass_rate=len(chosen) / len(results),
            source_bytes=sum(result.source_bytes for result in results if result.chosen),
            bytes=sum(candidate.bytes for candidate in chosen),
            mean_score=round(fmean(candidate.score for candidate in chosen), 2) if chosen else None,
            lowest_tile=min((candidate.worst_tile for candidate in chosen), default=None),
            median_seconds=round(median(result.seconds for result in results), 3),
            encode_seconds=round(
                sum(tried.encode_seconds for result in results for tried in result.candidates), 3
            ),
        )


class Evaluation(Record):
    policy: ImagePolicy
    policy_version: str
    max_side: int
    results: tuple[Result, ...]

    def by_class(self) -> dict[ContentClass, list[Result]]:
        groups = {
            known: [result for result in self.results if result.content_class is known]
            for known in ContentClass
        }
        return {known: results for known, results in groups.items() if results}

    def summaries(self) -> dict[ContentClass, Summary]:
        return {known: Summary.of(results) for known, results in self.by_class().items()}
