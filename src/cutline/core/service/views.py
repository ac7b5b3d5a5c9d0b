"""A job as callers see it."""

from __future__ import annotations

from collections.abc import Sequence
from datetime import datetime
from typing import TYPE_CHECKING, Any

from pydantic import BaseModel, ConfigDict, Field, GetJsonSchemaHandler
from pydantic.json_schema import JsonSchemaValue
from pydantic_core import CoreSchema

from cutline.base.warning import ResultWarning
from cutline.core.access.caller import Caller
from cutline.core.hooks import all_hooks
from cutline.core.jobs.budget import Budget, Usage
from cutline.core.jobs.record import Job, JobError, Output
from cutline.core.jobs.states import State
from cutline.core.kinds import KindName
from cutline.core.service.requests import view_request
from cutline.core.settings import Settings
from cutline.core.store.database import Transaction
from cutline.core.store.visibility import withheld


class JobView(BaseModel):
    """The features add further fields, such as `provider`."""

    model_config = ConfigDict(
        frozen=True, title="Job", extra="allow", json_schema_serialization_defaults_required=True
    )

    id: str
    kind: KindName
    state: State
    reason: str | None = Field(description="A code for why the job is in its state.")
    held: bool = Field(description="It waits for a person, after a restore or a pause of its batch.")
    waits_for: str | None = Field(description="The job whose video it needs, while that has not ended.")
    tenant: str
    reference: str | None
    metadata: dict[str, Any] = Field(description="The caller's own, as it was given; empty once erased.")
    request: dict[str, Any] | None = Field(
        description="What was asked for; null once erased, or while review holds it back."
    )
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
    budget: Budget
    usage: Usage
    error: JobError | None = Field(description="The last error, also of an attempt that was retried.")
    output: Output | None

    if TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any: ...

    @classmethod
    def __get_pydantic_json_schema__(
        cls, core_schema: CoreSchema, handler: GetJsonSchemaHandler
    ) -> JsonSchemaValue:
        schema = handler.resolve_ref_schema(whole := handler(core_schema))
        schema.pop("additionalProperties", None)
        for fields in filter(None, (hooks.job_fields for hooks in all_hooks())):
            added = handler.resolve_ref_schema(handler(fields.__pydantic_core_schema__))["properties"]
            schema["properties"] |= added
            schema["required"] = list(dict.fromkeys([*schema["required"], *added]))
        return whole


def view_jobs(tx: Transaction, jobs: Sequence[Job]) -> list[JobView]:
    added = [(hooks.job_fields, hooks.view_jobs(tx, jobs)) for hooks in all_hooks() if hooks.job_fields]
    views = []
    for job in jobs:
        values = {name: value for name, value in vars(job).items() if name in JobView.model_fields}
        values["metadata"] = job.metadata or {}
        for fields, found in added:
            values.update(fields(**found.get(job.id, {})))
        views.append(JobView(**values, held=job.held, waits_for=job.waits_for, request=view_request(job)))
    return views


def wordless(job: Job | JobView) -> dict[str, Any]:
    """What changes, beside the request, for a caller who may not read that. These quote it."""
    return {"warnings": [], "error": job.error and JobError(code=job.error.code, message="")}


def without_request(view: JobView) -> JobView:
    return view.model_copy(update={"request": None, **wordless(view)})


def view_jobs_for(tx: Transaction, settings: Settings, caller: Caller, jobs: Sequence[Job]) -> list[JobView]:
    """For a *caller* who need not be their maker or an operator."""
    hidden = withheld(tx, settings, caller, jobs)
    return [without_request(view) if view.id in hidden else view for view in view_jobs(tx, jobs)]


def view_job(tx: Transaction, job: Job) -> JobView:
    return view_jobs(tx, [job])[0]
