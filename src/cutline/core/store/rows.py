"""Turns rows into job records, and records into column values."""

from __future__ import annotations

from dataclasses import fields
from typing import Any

import sqlalchemy as sa

from cutline.base.warning import ResultWarning
from cutline.core.jobs.budget import Budget, Usage
from cutline.core.jobs.record import Dispatch, Job, JobError, Output, Priority, Progress
from cutline.core.jobs.states import State
from cutline.core.store.tables.jobs import jobs

_PLAIN_FIELDS = tuple(field.name for field in fields(Job) if field.name in jobs.c)


def to_job(row: sa.Row[Any]) -> Job:
    columns = row._mapping
    values = {name: columns[name] for name in _PLAIN_FIELDS}
    values.update(
        state=State(row.state),
        priority=Priority(row.priority),
        dispatch=Dispatch(row.dispatch),
        budget=Budget(**{name: columns[name] for name in Budget.model_fields}),
        usage=Usage(**{name: columns[name] for name in Usage.model_fields}),
        error=JobError(code=row.error_code, message=row.error_message or "") if row.error_code else None,
        warnings=tuple(ResultWarning(**warning) for warning in row.warnings or ()),
        output=Output(**row.output) if row.output else None,
    )
    return Job(**values)


def progress_columns(progress: Progress) -> dict[str, Any]:
    return {
        **progress.usage.model_dump(),
        "stage": progress.stage,
        "progress": progress.share,
        "content_class": progress.content_class,
        "policy_version": progress.policy_version,
    }
