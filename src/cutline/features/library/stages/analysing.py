"""Runs the models over a library entry. Each analysis commits by itself, so a retry does only the rest."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from cutline.base.errors import CutlineError, NotFound, TooLarge, Unavailable, presentable
from cutline.core.execution.run import Run, Stage
from cutline.core.jobs.record import Job, Purpose
from cutline.core.settings import Settings
from cutline.core.store import objects
from cutline.core.store.database import Transaction
from cutline.features.library.records import AnalysisState, Entry
from cutline.features.library.settings import TAGGING
from cutline.features.library.store import analyses, entries
from cutline.media.processes.tasks import TaskModule
from cutline.media.tagging.records import Analysis, Findings
from cutline.media.tagging.settings import installed

if TYPE_CHECKING:
    from cutline.media.tagging import tasks as tagging
else:
    tagging = TaskModule("cutline.media.tagging.tasks")

# About an hour of speech. PostgreSQL limits what one row may put in its index.
MAX_FOUND_CHARACTERS = 60_000


@dataclass(kw_only=True)
class Work:
    entry_id: str
    clip: Path
    errors: list[CutlineError] = field(default_factory=list)


def require_set_up(settings: Settings, job: Job) -> None:
    """Raise Unavailable if *job* must be left for a process that has the `tagging` extra."""
    if not all(map(installed, (job.spec or {}).get("analyses", ()))):
        message = "This process lacks the tagging extra: pip install 'cutline[tagging]'."
        raise Unavailable(message, code="extra_not_installed")


def run_analysis(run: Run, entry_id: str) -> None:
    run.perform(STAGES, Work(entry_id=entry_id, clip=run.scratch / "clip"))


def fetch(run: Run, work: Work) -> None:
    """The models get the published file itself: another compression would cost small print."""

    def locate(tx: Transaction, job: Job) -> str:
        entry = entries.get_entry(tx, work.entry_id, tenant=job.tenant, lock=True, wait=False)
        if job.retry_of:
            analyses.take_over(tx, entry.id, earlier_job=job.retry_of, job=job.id)
        if (video := objects.find_object(tx, entry.job_id, Purpose.VIDEO)) is None:
            raise NotFound(f"The video of clip {entry.id} was removed.", code="output_removed")
        return video.key

    chunks = run.storage.read(run.write(locate))
    with work.clip.open("wb") as file:
        for chunk in chunks:
            run.meter.count(source=len(chunk))
            run.checkpoint("download")
            file.write(chunk)


def read_text(run: Run, work: Work) -> Mapping[str, Any]:
    return _analyse(run, work, "text")


def label(run: Run, work: Work) -> Mapping[str, Any]:
    return _analyse(run, work, "label")


def transcribe(run: Run, work: Work) -> Mapping[str, Any]:
    return _analyse(run, work, "speech")


def conclude(run: Run, work: Work) -> None:
    if work.errors:
        raise max(work.errors, key=lambda error: error.retryable)
    run.commit(None, lambda tx, job: None)


def _analyse(run: Run, work: Work, source: Analysis) -> Mapping[str, Any]:
    """One analysis's failure waits for the end of the job, so that the others still run."""

    def while_ours(change: Callable[[Transaction, Entry], object]) -> Entry | None:
        def attempt(tx: Transaction, job: Job) -> Entry | None:
            entry = entries.get_entry(tx, work.entry_id, tenant=job.tenant, lock=True, wait=False)
            status = entry.analyses[source]
            if (status.job_id, status.state) != (job.id, AnalysisState.PENDING):
                return None
            change(tx, entry)
            return entry

        return run.write(attempt)

    if (entry := while_ours(lambda tx, entry: None)) is None:
        return {"skipped": True}
    try:
        findings = _findings(run, work, entry, source)
    except Exception as raised:
        error = presentable(raised)
        state = AnalysisState.PENDING if error.retryable else AnalysisState.FAILED
        state = AnalysisState.NOT_INSTALLED if error.code == state.NOT_INSTALLED else state
        while_ours(lambda tx, entry: analyses.record_setback(tx, entry, source, state, error.message))
        work.errors.append(error)
        return {"error": error.code}
    while_ours(lambda tx, entry: analyses.record_findings(tx, entry, findings))
    if findings.left_out:
        work.errors.append(CutlineError(f"{entry.id}: {findings.left_out}", code="partly_analysed"))
    return {"tags": len(findings.found)}


def _findings(run: Run, work: Work, entry: Entry, source: Analysis) -> Findings:
    if not installed(source):
        message = "The machine that ran the job does not have Cutline's `tagging` extra."
        raise CutlineError(message, code=AnalysisState.NOT_INSTALLED)
    findings = run.in_child(
        tagging.analyse,
        source,
        work.clip,
        TAGGING.of(run.settings),
        name=entry.id,
        labels=entry.labels,
        checkpoint=run.checkpoint,
    )
    if (size := sum(map(len, {found.text for found in findings.found}))) > MAX_FOUND_CHARACTERS:
        raise TooLarge(
            f"{entry.id}: wanted at most {MAX_FOUND_CHARACTERS:,} characters to index, got {size:,}"
        )
    return findings


STAGES: dict[Stage[Work], float] = {fetch: 2, read_text: 45, label: 25, transcribe: 27, conclude: 1}
