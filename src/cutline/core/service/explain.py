"""What happened to a job, in plain sentences, worked out from its record and its trail."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import datetime

from pydantic import BaseModel, Field

from cutline.base.units import format_bytes, format_seconds, plural
from cutline.core.access.caller import Caller
from cutline.core.backend import Backend
from cutline.core.hooks import all_hooks
from cutline.core.jobs import budget
from cutline.core.jobs.endings import Outcome
from cutline.core.jobs.events import Event
from cutline.core.jobs.names import POLICY_ACTOR, tenant_flag
from cutline.core.jobs.record import Dispatch, Job, Purpose
from cutline.core.jobs.states import State
from cutline.core.kinds import kinds
from cutline.core.service.requests import request_lines, view_request
from cutline.core.service.views import wordless
from cutline.core.store.jobs import get_job
from cutline.core.store.objects import find_object
from cutline.core.store.trail import read_events
from cutline.core.store.visibility import may_see, withheld

_INTERRUPTIONS = {
    Outcome.LEASE_LOST: "was lost: its process died or stopped renewing its lease",
    Outcome.SHUTDOWN: "was handed back by a worker that was shutting down, and does not count",
    Outcome.LEFT_TO_OTHERS: "ran in a process that lacks a setting it needs, and does not count",
    Outcome.RESTORED: "was running when the backup was made, and does not count",
    Outcome.RETRYABLE_ERROR: "hit a retryable error",
}


class Explanation(BaseModel):
    job_id: str
    state: State
    sentences: list[str]
    story: list[str] = Field(description="The sentences without the request, the warnings and the usage.")
    text: str = Field(description="The sentences as one paragraph.")


def explain_job(backend: Backend, caller: Caller, job_id: str) -> Explanation:
    with backend.database.read() as tx:
        job = get_job(tx, job_id, tenant=caller.scope)
        if withheld(tx, backend.settings, caller, [job]):
            job = replace(job, spec=None, **wordless(job))
        events = read_events(tx, job.id)
        is_stored = find_object(tx, job.id, Purpose.VIDEO) is not None
        of_features = [sentence for hooks in all_hooks() for sentence in hooks.explain(tx, job, events)]
        if job.output and may_see(tx, caller, job.id):
            of_features += [sentence for hooks in all_hooks() for sentence in hooks.explain_video(tx, job)]
    request, usage = list(_request(job)), list(_usage(job, events))
    warnings = [f"Warning: {warning.message}" for warning in job.warnings]
    sentences = [
        *_standing(job, events),
        *request,
        *([f"It may not publish after {_clock(job.expires_at)}."] if job.expires_at else []),
        *_cancellation(job, events),
        *of_features,
        *_publication(job, events, is_stored=is_stored),
        *warnings,
        *_attempts(job, events),
        *usage,
    ]
    story = [sentence for sentence in sentences if sentence not in (*request, *warnings, *usage)]
    text = " ".join(sentences)
    return Explanation(job_id=job.id, state=job.state, sentences=sentences, story=story, text=text)


def _standing(job: Job, events: Sequence[Event]) -> Iterator[str]:
    ended = f"at {_clock(job.finished_at)}" if job.finished_at else ""
    in_stage = f" in the {job.stage} stage" if job.stage else ""
    if job.state is State.QUEUED:
        yield f"Job {job.id} is queued. " + _waiting_for(job)
    elif not job.state.is_terminal:
        winding_down = ", and has been asked to stop" if job.state is State.CANCEL_REQUESTED else ""
        yield f"Job {job.id} is running{in_stage}{winding_down}."
    elif job.state is State.FAILED and job.error:
        yield f"Job {job.id} failed{in_stage} {ended}: {job.error.message or job.error.code}"
    elif job.state is State.TIMED_OUT:
        limit = "expiry time" if job.reason == "expired" else "deadline"
        was_running = any(e.to_state is State.TIMED_OUT and e.from_state is State.RUNNING for e in events)
        where = f"while it was running{in_stage}" if was_running else "while it waited"
        yield f"Job {job.id} timed out {ended}: its {limit} passed {where}."
    else:
        yield f"Job {job.id} {'succeeded' if job.state is State.SUCCEEDED else 'was cancelled'} {ended}."


def _waiting_for(job: Job) -> str:
    if job.waits_for:
        return f"It waits for the video of job {job.waits_for}."
    resume = f"`cutline jobs resume {job.id}{tenant_flag(job.tenant)}`"
    if job.dispatch is Dispatch.FOREGROUND:
        return f"No worker will take it: if its command was interrupted, run {resume}."
    if job.held:
        if any(hooks.controls(job) for hooks in all_hooks()):
            return "It is held."
        return f"It is held after a restore: run {resume}, or cancel it."
    return "It waits for a worker."


def _request(job: Job) -> Iterator[str]:
    if fields := [f"{name} {text}" for name, text in request_lines(job.kind, view_request(job))]:
        yield f"It asked for: {'; '.join(fields)}."


def _cancellation(job: Job, events: Sequence[Event]) -> Iterator[str]:
    request = next((e for e in events if e.to_state in (State.CANCEL_REQUESTED, State.CANCELLED)), None)
    if request:
        yield _who_asked(job, request)
        ending = next((e for e in events if e.to_state and e.to_state.is_terminal), None)
        if ending and job.reason != budget.ATTEMPT_BUDGET:
            yield _what_came_of_it(job, ending)
    if repeats := [event for event in events if event.type == "cancel.noop"]:
        actors = ", ".join(dict.fromkeys(event.actor for event in repeats))
        yield f"{plural(len(repeats), 'later cancel request')}, from {actors}, changed nothing."


def _who_asked(job: Job, request: Event) -> str:
    limits, used = job.budget, job.usage
    breaches = {
        budget.SOURCE_BYTE_BUDGET: f"it read {used.source_bytes:,} bytes of sources, "
        f"and the limit is {limits.max_source_bytes:,}",
        budget.OUTPUT_BYTE_BUDGET: f"it wrote {used.output_bytes:,} bytes of output, "
        f"and the limit is {limits.max_output_bytes:,}",
        budget.ELAPSED_TIME_BUDGET: f"it ran for {used.seconds:g} s, "
        f"and the limit is {limits.max_seconds:g} s",
        budget.ATTEMPT_BUDGET: f"the limit is {plural(limits.max_attempts, 'attempt')}, and none succeeded",
    }
    if request.actor == POLICY_ACTOR and request.reason in breaches:
        name = request.reason.replace("_", " ")
        return f"Its {name} tripped ({request.reason}), so policy cancelled it: {breaches[request.reason]}."
    note = f' The note says: "{job.cancel_note}".' if job.cancel_note else ""
    return f"{request.actor} asked to cancel it at {_clock(request.at)}, with reason {request.reason}.{note}"


def _what_came_of_it(job: Job, ending: Event) -> str:
    detail = ending.detail
    after = f"{format_seconds(detail.get('cancel_seconds', 0))} after the request"
    if ending.from_state is State.QUEUED:
        return "It was in the queue then, so " + (
            "it did not run again." if job.started_at else "it never ran."
        )
    if ending.to_state is State.SUCCEEDED:
        return f"The request landed after the last checkpoint, so publishing won the race, {after}."
    if ending.to_state is State.FAILED:
        return "It failed before any checkpoint saw the request."
    if detail.get("stopped") == "killed":
        return (
            f"The {detail['stage']} stage reached no checkpoint within {detail['grace_seconds']:g} s, "
            f"so its process was killed, {after}."
        )
    if detail.get("stopped") == "checkpoint":
        return f"The checkpoint {detail['checkpoint']} saw that, in the {detail['stage']} stage, {after}."
    return f"No checkpoint saw the request: the attempt {_INTERRUPTIONS[detail['outcome']]}."


def _publication(job: Job, events: Sequence[Event], *, is_stored: bool) -> Iterator[str]:
    if output := job.output:
        yield (
            f"It published a {output.width}x{output.height} video of {format_seconds(output.seconds)} "
            f"and {format_bytes(output.bytes)}."
        )
        if not is_stored and not job.erased_at:
            by = [e.actor for e in events if (e.type, e.reason) == ("object.expired", "deleted")]
            how = f"deleted by {by[0]}" if by else "removed at the end of its retention period"
            yield f"The video was {how}."
    elif job.state is not State.SUCCEEDED:
        yield "Nothing was published." if job.state.is_terminal else "Nothing has been published yet."
    if job.erased_at:
        yield f"Its media and text were erased at {_clock(job.erased_at)}."


def _attempts(job: Job, events: Sequence[Event]) -> Iterator[str]:
    yield f"{plural(job.attempts, 'attempt')} ran, of {job.budget.max_attempts} allowed."
    if job.retry_of:
        yield f"It is a new try of job {job.retry_of}."
    numbers = {e.execution_id: e.detail["attempt"] for e in events if e.to_state is State.RUNNING}
    for event in events:
        attempt = f"Attempt {numbers.get(event.execution_id)}"
        if event.type == "execution.fenced":
            yield f"{attempt} came back after it had lost the job, and its writes were refused."
        elif event.type == "job.held":
            yield f"{event.actor} held it at {_clock(event.at)}, after the database was restored."
        elif event.type == "job.resumed":
            yield f"{event.actor} resumed it at {_clock(event.at)}."
        elif what := _INTERRUPTIONS.get(event.detail.get("outcome", "")):
            code = f" ({event.detail['error']})" if "error" in event.detail else ""
            yield f"{attempt} {what}{code}."
    if job.error and job.error.message and job.state is not State.FAILED:
        yield f"The last error was: {job.error.message}"


def _usage(job: Job, events: Sequence[Event]) -> Iterator[str]:
    usage, limits = job.usage, job.budget
    if not usage.stage_seconds:
        return
    queued = sum(event.detail["queue_seconds"] for event in events if event.to_state is State.RUNNING)
    yield (
        f"It waited {format_seconds(queued)} in the queue, and used {format_seconds(usage.seconds)} of its "
        f"{format_seconds(limits.max_seconds)} of running time, {format_bytes(usage.source_bytes)} of its "
        f"{format_bytes(limits.max_source_bytes)} of sources and {format_bytes(usage.output_bytes)} of its "
        f"{format_bytes(limits.max_output_bytes)} of output."
    )
    stages = []
    for stage, seconds in usage.stage_seconds.items():
        count = usage.stage_bytes.get(stage)
        moved = (
            f" ({format_bytes(count)} {kinds()[job.kind].stage_bytes.get(stage, 'handled')})" if count else ""
        )
        stages.append(f"{stage} {format_seconds(seconds)}{moved}")
    yield f"By stage, without any waiting: {', '.join(stages)}."


def _clock(moment: datetime) -> str:
    return f"{moment:%Y-%m-%d %H:%M:%S} UTC"
