"""Policy replay: recorded jobs under proposed limits. It writes nothing."""

from __future__ import annotations

import heapq
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator
from datetime import UTC, datetime, timedelta
from functools import lru_cache
from operator import itemgetter
from typing import Annotated

from pydantic import AfterValidator, Field

from cutline.base.errors import InvalidInput
from cutline.base.parts import in_parts
from cutline.base.spreadsheet import csv_lines
from cutline.core.access.caller import Caller
from cutline.core.backend import Backend
from cutline.core.jobs.states import State
from cutline.core.kinds import listed_kinds
from cutline.core.service.pages import Page, page_of
from cutline.core.store.database import Transaction
from cutline.core.store.jobs import get_jobs
from cutline.features.generate import GENERATE
from cutline.features.monitoring.measuring.measures import input_class, result_of
from cutline.features.monitoring.measuring.replay import Judge, Limits, Recorded, Stop
from cutline.features.monitoring.service import replay_report as report
from cutline.features.monitoring.service.replay_report import Example, Replay, Verdict
from cutline.features.monitoring.service.window import Kinds
from cutline.features.monitoring.store import replay
from cutline.features.monitoring.store.tallying import read_marks

DEFAULT_DAYS = 30
EXAMPLES_OF_EACH = 3
TRAILS_PER_QUERY = 500

_Candidate = tuple[bool, str, str, Stop]
"""Whether the job succeeded, its id, its class and its stop. The best examples sort last."""
_job_id = itemgetter(1)


def _in_utc(moment: datetime) -> datetime:
    if not 2000 <= moment.year < 3000:
        raise ValueError(f"wanted a time such as 2027-01-31T09:00Z, got one in the year {moment.year}")
    return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)


Moment = Annotated[datetime, AfterValidator(_in_utc)]


class Proposal(Limits):
    days: float = Field(
        default=DEFAULT_DAYS, gt=0, le=36_500, allow_inf_nan=False, description="How far back to look."
    )
    kind: Kinds = Field(default=listed_kinds())
    since: Moment | None = Field(default=None, description="In place of `days`. UTC, unless it names a zone.")
    until: Moment | None = Field(default=None, description="Now, by default.")

    @property
    def kinds(self) -> list[str]:
        """A deadline that is proposed alone is tried on `generate` jobs only, since no others have one."""
        return [kind for kind in self.kind if kind == GENERATE or not self.only_deadline]

    def window(self, now: datetime) -> tuple[datetime, datetime]:
        until = min(self.until or now, now)
        since = self.since or until - timedelta(days=self.days)
        if since > until:
            raise InvalidInput(f"The period starts at {since:%Y-%m-%d %H:%M} UTC, which is after its end.")
        return since, until


def replay_policy(backend: Backend, caller: Caller, proposal: Proposal) -> Replay:
    found: Counter[tuple[object, ...]] = Counter()
    best: defaultdict[tuple[str, str], list[_Candidate]] = defaultdict(list)
    result = lru_cache(maxsize=1024)(result_of)
    with backend.database.read() as tx:
        since, until = proposal.window(tx.now)
        for job, stop in _judged(tx, proposal, caller.scope):
            name = _class_of(job)
            ended = result(job.state, job.reason, job.cancel_actor)
            found[job.tenant, name, ended, stop and stop.reason, stop and stop.stage] += 1
            if stop:
                kept = best[name, stop.reason]
                keep = heapq.heappush if len(kept) < EXAMPLES_OF_EACH else heapq.heappushpop
                keep(kept, (job.state == State.SUCCEEDED, job.id, name, stop))
        examples = _examples(tx, [each for key in sorted(best) for each in sorted(best[key], reverse=True)])
        unfinished = replay.count_unfinished(tx, caller.scope, proposal.kinds)
    verdicts = {Verdict._make(key): jobs for key, jobs in found.items()}
    return Replay(
        **dict(report.count(verdicts)),
        limits=Limits(**proposal.model_dump(include=set(Limits.model_fields))),
        since=since,
        until=until,
        unfinished=unfinished,
        by_class=report.compare_classes(report.count_by(verdicts, "content_class")),
        by_tenant=report.count_by(verdicts, "tenant"),
        by_stage=report.stops_by(verdicts, "stage"),
        by_reason=report.stops_by(verdicts, "reason"),
        unknown_by_cause=report.unknown_by_cause(verdicts),
        examples=examples,
    )


def stopped_jobs(
    backend: Backend,
    caller: Caller,
    proposal: Proposal,
    *,
    cursor: str | None = None,
    limit: int | None = None,
) -> Page[Example]:
    """The jobs that *proposal* would have stopped, newest first. Without a *limit*, all of them."""
    with backend.database.read() as tx:
        stops = (
            (job.state == State.SUCCEEDED, job.id, _class_of(job), stop)
            for job, stop in _judged(tx, proposal, caller.scope)
            if stop and (cursor is None or job.id < cursor)
        )
        found = heapq.nlargest(limit + 1, stops, key=_job_id) if limit else sorted(stops, key=_job_id)[::-1]
        jobs = [job for part in in_parts(found, TRAILS_PER_QUERY) for job in _examples(tx, part)]
    return page_of(jobs, limit or len(jobs), lambda job: job.job_id)


def stopped_csv(jobs: Iterable[Example]) -> Iterator[str]:
    return csv_lines(list(Example.model_fields), (list(vars(job).values()) for job in jobs))


def _class_of(job: Recorded) -> str:
    return input_class(job.content_class, bought_from_text=job.deadline_seconds is not None)


def _judged(
    tx: Transaction, proposal: Proposal, tenant: str | None
) -> Iterator[tuple[Recorded, Stop | None]]:
    judge, interrupted = Judge(proposal), replay.interrupted_jobs(tx)
    need_trails: list[Recorded] = []
    for job in replay.finished_jobs(tx, tenant, proposal.kinds, *proposal.window(tx.now)):
        repeated = job.id in interrupted
        if not judge.may_stop(job, repeated=repeated):
            yield job, None
        elif not repeated:
            yield job, judge.stop(job)
        else:
            need_trails.append(job)
            if len(need_trails) == TRAILS_PER_QUERY:
                yield from _judged_by_trail(tx, judge, need_trails)
                need_trails = []
    yield from _judged_by_trail(tx, judge, need_trails)


def _judged_by_trail(
    tx: Transaction, judge: Judge, jobs: Collection[Recorded]
) -> Iterator[tuple[Recorded, Stop | None]]:
    trails = read_marks(tx, [job.id for job in jobs], with_stages=True)
    return ((job, judge.stop(job, trails[job.id])) for job in jobs)


def _examples(tx: Transaction, candidates: Collection[_Candidate]) -> list[Example]:
    jobs = get_jobs(tx, [job_id for _, job_id, _, _ in candidates])
    return [
        Example(
            job_id=job.id,
            reference=job.reference,
            title=(job.spec or {}).get("promo", {}).get("title"),
            tenant=job.tenant,
            finished_at=job.finished_at,
            content_class=name,
            state=job.state,
            **stop._asdict(),
        )
        for _, job_id, name, stop in candidates
        if (job := jobs.get(job_id))
    ]
