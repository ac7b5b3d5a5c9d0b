"""What an evaluation found, and the rules that a later one must meet to replace it as the baseline."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from statistics import fmean, median

from pydantic import Field

from cutline.base.errors import InvalidInput
from cutline.base.validation import validating
from cutline.media.imaging.policy import ContentClass, ImagePolicy
from cutline.media.imaging.records import Candidate, Failure, Record

_NAMES_SHOWN = 5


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


class Rules(Record):
    """How much worse each class may get. Growth is a share; time is judged only if it has a limit."""

    max_byte_growth: float = Field(default=0.02, ge=0, allow_inf_nan=False)
    max_score_drop: float = Field(default=1, ge=0, allow_inf_nan=False)
    max_time_growth: float | None = Field(default=None, ge=0, allow_inf_nan=False)


class Regression(Record):
    rule: str
    message: str


class Baseline(Record):
    rules: Rules = Rules()
    evaluation: Evaluation

    @classmethod
    def read(cls, path: Path) -> Baseline:
        try:
            text = path.read_text("utf-8-sig")
        except FileNotFoundError:
            raise InvalidInput(f"There is no baseline at {path}: add --promote to make the first.") from None
        except (OSError, UnicodeError) as error:
            raise InvalidInput(f"Cannot read the baseline {path}: {error}.") from None
        with validating(f"baseline {path}"):
            return cls.model_validate_json(text)

    def check_comparable(self, source_ids: Mapping[str, str], max_side: int) -> None:
        """Raise `InvalidInput` unless these files, by name and hash, and this size are the baseline's."""
        if max_side != self.evaluation.max_side:
            raise InvalidInput(
                f"The baseline was made with --max-side {self.evaluation.max_side}, not {max_side}."
            )
        pinned = {result.name: result.source_id for result in self.evaluation.results}
        differences = [
            f"{name} is {'new' if name not in pinned else 'changed' if name in source_ids else 'missing'}"
            for name in sorted(pinned.keys() | source_ids.keys())
            if pinned.get(name) != source_ids.get(name)
        ]
        if differences:
            shown = ", ".join(differences[:_NAMES_SHOWN]) + (", ..." if differences[_NAMES_SHOWN:] else "")
            message = f"The baseline pins other pictures: {shown}. Restore them, or start a new baseline."
            raise InvalidInput(message, code="corpus_changed")

    def regressions(self, evaluation: Evaluation) -> list[Regression]:
        """Every rule that *evaluation* breaks. Classes are the baseline's, so that none can be dodged."""
        now = {result.name: result for result in evaluation.results}
        found: list[Regression] = []
        for content_class, results in self.evaluation.by_class().items():
            pairs = [(result, now[result.name]) for result in results if result.chosen]
            found += self._of_pictures(content_class, [after for _, after in pairs])
            found += self._of_class(content_class, [pair for pair in pairs if pair[1].chosen])
        return found

    def _of_pictures(self, content_class: ContentClass, results: list[Result]) -> Iterator[Regression]:
        gate, allowed = self.evaluation.policy.gate(content_class), self.rules.max_score_drop
        for result in results:
            if result.failure:
                yield Regression(rule="pass_rate", message=f"No longer passes: {result.failure.message}")
            elif result.chosen and result.chosen.worst_tile < gate.worst_tile - allowed:
                message = (
                    f"{result.name}: its worst tile scores {result.chosen.worst_tile:.1f}, "
                    f"more than {allowed:g} under the baseline's floor of {gate.worst_tile:g}"
                )
                yield Regression(rule="max_score_drop", message=message)

    def _of_class(
        self, content_class: ContentClass, pairs: list[tuple[Result, Result]]
    ) -> Iterator[Regression]:
        files = [(before.chosen, after.chosen) for before, after in pairs if before.chosen and after.chosen]
        if not files:
            return
        drop = fmean(before.score - after.score for before, after in files)
        if drop > (limit := self.rules.max_score_drop):
            message = f"{content_class}: the mean score fell by {drop:.1f}; {limit:g} is allowed"
            yield Regression(rule="max_score_drop", message=message)
        totals: list[tuple[str, str, list[tuple[float, float]]]] = [
            ("max_byte_growth", "bytes", [(before.bytes, after.bytes) for before, after in files]),
            ("max_time_growth", "seconds", [(before.seconds, after.seconds) for before, after in pairs]),
        ]
        for rule, unit, amounts in totals:
            allowed = getattr(self.rules, rule)
            was, now = sum(before for before, _ in amounts), sum(after for _, after in amounts)
            if allowed is not None and was and now > was * (1 + allowed):
                message = f"{content_class}: {unit} grew by {now / was - 1:.1%}; {allowed:.1%} is allowed"
                yield Regression(rule=rule, message=message)
