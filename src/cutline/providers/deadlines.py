"""How long to wait for a clip. Pure functions of the settings and of earlier runs."""

from __future__ import annotations

import hashlib
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from cutline.providers.request import ClipRequest
from cutline.providers.settings import DeadlineSettings, ProviderSettings

HISTORY_RUNS = 500
MAX_GROWTH = 2.0

Arm = Literal["baseline", "canary"]


@dataclass(frozen=True, kw_only=True)
class Duration:
    """Seconds from a submit to its clip or, if we stopped waiting before it *finished*, a lower bound."""

    seconds: float
    finished: bool


@dataclass(frozen=True, kw_only=True)
class Deadline:
    """A job's own deadline has the *policy* `fixed`. Only one that left the choice to us has an *arm*."""

    seconds: float
    policy: str
    arm: Arm | None = None
    min_poll_seconds: float = 0


def choose_deadline(
    request: ClipRequest, settings: ProviderSettings, history: Sequence[Duration], *, job_id: str
) -> Deadline:
    """The deadline of a job, given the *history* of runs with its provider, model and `clip_class`."""
    if request.deadline_seconds is not None:
        return Deadline(seconds=request.deadline_seconds, policy="fixed")
    rules = settings.deadline
    arm: Arm | None = None if request.deadline_policy else "baseline"
    if arm and settings.canary and in_canary(job_id, settings.canary.share):
        arm = "canary"
        rules = rules.model_copy(update=settings.canary.model_dump(exclude_unset=True, exclude={"share"}))
    match policy := request.deadline_policy or rules.policy:
        case "interactive":
            return Deadline(seconds=rules.interactive_seconds, policy=policy, arm=arm)
        case "batch":
            return Deadline(
                seconds=rules.batch_seconds, policy=policy, arm=arm, min_poll_seconds=rules.batch_poll_seconds
            )
        case "adaptive":
            return Deadline(seconds=adaptive_seconds(history, rules), policy=policy, arm=arm)


def clip_class(request: ClipRequest, *, from_image: bool) -> str:
    """Names the clips of one model that should take about as long as each other."""
    length = f"{math.ceil(request.seconds)}s" if request.seconds else "any length"
    parts = (
        length,
        request.aspect or "any shape",
        "from image" if from_image else "",
        "audio" if request.audio else "",
    )
    return ", ".join(filter(None, parts))


def in_canary(job_id: str, share: float) -> bool:
    """A fair draw that gives a job the same answer on every attempt and machine."""
    return int.from_bytes(hashlib.sha256(job_id.encode()).digest()[:8]) / 2**64 < share


def adaptive_seconds(history: Sequence[Duration], rules: DeadlineSettings) -> float:
    """The percentile of *history* between the floor and the maximum, once there are enough runs."""
    enough = len(history) >= rules.min_samples
    seconds = percentile(history, rules.percentile) if enough else rules.initial_seconds
    return min(max(seconds, rules.floor_seconds), rules.max_seconds)


def percentile(history: Sequence[Duration], percent: float) -> float:
    """The Kaplan-Meier estimate, in which an unfinished run counts as "at least this long".

    Dropping such runs, or counting them as finished, would pull each deadline below the last. Where so many
    are unfinished that the percentile lies beyond all that was seen, the tail is taken to be exponential.
    """
    runs = sorted(history, key=lambda run: (run.seconds, not run.finished))
    if not any(run.finished for run in runs):
        return runs[-1].seconds * MAX_GROWTH
    target, unfinished_share = 1 - percent / 100, 1.0
    for index, run in enumerate(runs):
        if run.finished:
            unfinished_share *= 1 - 1 / (len(runs) - index)
            if unfinished_share <= target + 1e-12:
                return run.seconds
    return runs[-1].seconds * min(MAX_GROWTH, math.log(target) / math.log(unfinished_share))
