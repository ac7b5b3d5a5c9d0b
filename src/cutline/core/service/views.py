"""A job as callers see it."""

from __future__ import annotations

from collections.abc import Sequence
from datetime import datetime
from typing import Any

from pydantic import BaseModel, ConfigDict, Field

from cutline.base.warning import ResultWarning
from cutline.core.jobs.budget import Budget, Usage
from cutline.core.jobs.kinds import Kind
from cutline.core.jobs.record import Job, JobError, Output
from cutline.core.jobs.states import State
from cutline.core.service.requests import view_request
from cutline.core.store.database import Transaction
from cutline.features.batches.listings import Outdated
from cutline.features.batches.store.listings import fates
from cutline.features.generate.service.provider_views import ProviderView, view_providers


class JobView(BaseModel):
    model_config = ConfigDict(frozen=True, title="Job", json_schema_serialization_defaults_required=True)

    id: str
    kind: Kind
    state: State
    reason: str | None = Field(description="A code for why the job is in its state.")
    held: bool = Field(description="It waits for a person, after a restore or a pause of its batch.")
    tenant: str
    reference: str | None
    request: dict[str, Any] | None = Field(description="What was asked for; null once erased.")
    warnings: list[ResultWarning] = Field(description="What was asked for, but was left out or changed.")
    attempts: int
    stage: str | None = Field(description="The stage that is running, or the last one that ran.")
    progress: float = Field(description="From 0 to 1, within the current attempt.")
    created_at: datetime
    started_at: datetime | None
    finished_at: datetime | None
    expires_at: datetime | None
    erased_at: datetime | None
    retry_of: str | None
    batch_id: str | None
    superseded_by: str | None = Field(None, description="The job that made this listing a newer video.")
    outdated: Outdated | None = Field(None, description="Why a batch's video is no longer the current one.")
    budget: Budget
    usage: Usage
    error: JobError | None = Field(description="The last error, also of an attempt that was retried.")
    output: Output | None
    provider: ProviderView | None = None


def view_jobs(tx: Transaction, jobs: Sequence[Job]) -> list[JobView]:
    batched = [job.id for job in jobs if job.batch_id and job.output]
    known, providers = fates(tx, batched), view_providers(tx, jobs)
    return [
        JobView.model_validate(
            vars(job)
            | vars(known[job.id])
            | {"held": job.held, "request": view_request(job), "provider": providers.get(job.id)}
        )
        for job in jobs
    ]


def view_job(tx: Transaction, job: Job) -> JobView:
    return view_jobs(tx, [job])[0]
