"""The warnings on a job's record. They hold users' text, so they are erased with it."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

from cutline.base.text import storable
from cutline.base.warning import ResultWarning
from cutline.core.jobs.record import Job
from cutline.core.store.database import Transaction
from cutline.core.store.trail import update_job

MAX_WARNINGS = 200
MAX_WARNING_CHARACTERS = 1000

_TOO_MANY = ResultWarning(code="more_warnings", message=f"There were more than {MAX_WARNINGS} warnings.")


def warnings_of_request(spec: Mapping[str, Any] | None) -> list[dict[str, str]]:
    """The column's value for a job that has not yet run."""
    return _column(map(ResultWarning.model_validate, (spec or {}).get("warnings", ())))


def add_warnings(tx: Transaction, job: Job, warnings: Iterable[ResultWarning]) -> Job:
    """Add to a locked *job* those that it does not have yet."""
    return job if job.erased_at else update_job(tx, job, warnings=_column([*job.warnings, *warnings]))


def reset_warnings(tx: Transaction, job: Job) -> Job:
    """Drop what an earlier attempt of a locked *job* found, since this one may fare differently."""
    return update_job(tx, job, warnings=warnings_of_request(job.spec)) if job.warnings else job


def _column(warnings: Iterable[ResultWarning]) -> list[dict[str, str]]:
    kept = list(dict.fromkeys((w.code, storable(w.message[:MAX_WARNING_CHARACTERS])) for w in warnings))
    if len(kept) > MAX_WARNINGS:
        kept[MAX_WARNINGS:] = [(_TOO_MANY.code, _TOO_MANY.message)]
    return [{"code": code, "message": message} for code, message in kept]
