"""A policy replay in plain language."""

from __future__ import annotations

from cutline.base.units import format_bytes, format_seconds, plural
from cutline.core.jobs.budget import ATTEMPT_BUDGET, OUTPUT_BYTE_BUDGET, SOURCE_BYTE_BUDGET
from cutline.features.monitoring.measuring.measures import Result
from cutline.features.monitoring.service.replay_report import Example, Replay

_CAUSES = {
    Result.OVER_BUDGET: "by an earlier budget",
    Result.TIMED_OUT: "by an earlier deadline",
    Result.CANCELLED: "by a cancel",
    Result.FAILED: "by a failure",
}


def describe_replay(replay: Replay) -> list[str]:
    """The findings, a sentence each."""
    if not replay.jobs:
        which = "generate jobs" if replay.limits.only_deadline else "jobs"
        return [
            f"No {which} have ended since {replay.since:%Y-%m-%d %H:%M} UTC, so there is nothing to replay."
        ]
    sentences = [f"These limits would have stopped {replay.would_stop:,} of {plural(replay.jobs, 'job')}."]
    if replay.would_stop:
        stages = ", ".join(f"{count:,} at {stage}" for stage, count in replay.by_stage.items())
        sentences.append(f"By stage: {stages}.")
        sentences.append(f"That would have cost {plural(replay.videos_lost, 'finished video')}.")
    if replay.unknown:
        causes = ", ".join(f"{count:,} {_CAUSES[cause]}" for cause, count in replay.unknown_by_cause.items())
        sentences.append(
            f"The answer is unknown for {plural(replay.unknown, 'job')}, cut short within the limits: "
            f"{causes}."
        )
    sentences += [
        f"Class {name} is hit out of proportion: {counts.stop_share:.1%} of its jobs, against "
        f"{counts.others_share:.1%} of the others."
        for name, counts in replay.by_class.items()
        if counts.disproportionate
    ]
    return sentences


def describe_use(example: Example) -> str:
    """What the job used of the limit that would have stopped it."""
    if example.reason == ATTEMPT_BUDGET:
        return plural(round(example.used), "attempt")
    in_bytes = example.reason in (SOURCE_BYTE_BUDGET, OUTPUT_BYTE_BUDGET)
    return format_bytes(example.used) if in_bytes else format_seconds(example.used)
